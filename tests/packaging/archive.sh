# shellcheck shell=bash
# Sourced: what the portable archive must do wherever it is unpacked.

# expect_profiles COMMAND PROGRAM [RUNNER...]: examples/split.c, through each source. RUNNER runs a
# command in a directory that it may write to, which must be the working directory here.
expect_profiles() {
    local source
    for source in perf papi timer; do
        rm -f split.prof
        if ! "${@:3}" "$1" -q --source $source -e cpu-time -o split.prof "$2" 1 >/dev/null 2>stderr; then
            expect_match stderr forbid
            echo "not through $source: $(cat stderr)"
            continue
        fi
        expect_equal "stderr under $source" "$(cat stderr)" ""
        "${@:3}" "$1" report --json split.prof >report.json
        expect_equal source "$(jq -r .source report.json)" $source
        "${@:3}" "$1" fold split.prof >folded
        expect_between "solve, $source" "$(folded_percent folded ';main;solve' ';main;')" 46 54
    done
}

# expect_self_contained ROOT: by its files alone.
expect_self_contained() {
    local file newest
    while read -r -d '' file; do
        readelf -dVW "$file" >headers 2>/dev/null || continue
        newest=$(sed -n '/^Version needs/,$ s/.*Name: GLIBC_\([0-9.]*\).*/\1/p' headers | sort -V | tail -1)
        expect_equal "the glibc that $file needs" "$(sort -V <<<"$newest"$'\n'2.28 | tail -1)" 2.28
        ! grep -E 'R(UN)?PATH.*(\[|:)/' headers || fail "$file looks outside the archive"
    done < <(find "$1" -type f \( -perm -u+x -o -name '*.so*' \) -print0)
    for file in "$1"/lib/{libprof-sample.so,prof-sample/libprof-sample-preload.so}; do
        expect_equal "what $file brings into a target" \
            "$(readelf -d "$file" | grep NEEDED | grep -Ev '\[(ld-linux|lib(c|m|dl|pthread)\.so)')" ""
    done
    expect_equal "zstd's names in the region library" "$(nm -D --defined-only "$1/lib/libprof-sample.so" | grep -c ZSTD)" 0
    for file in papi elfutils jansson zstd; do
        expect_match "$1/share/licenses/PACKAGES" "^$file "
        [[ $(ls "$1/share/licenses/$file") ]] || fail "no licence for $file"
    done
}

# expect_regions_build ROOT: through pkg-config and through CMake, to run with no variable set.
expect_regions_build() {
    local heat=$SOURCE_DIR/examples/regions/heat.c program
    # The flags are quoted for a shell, as in a makefile.
    sh -c "$CC -o heat '$heat' $(PKG_CONFIG_PATH=$1/lib/pkgconfig pkg-config --cflags --libs prof-sample)"
    mkdir project
    cat >project/CMakeLists.txt <<END
cmake_minimum_required(VERSION 3.10)
project(heat C)
find_package(prof-sample 0.2 REQUIRED)
add_executable(heat "$heat")
target_link_libraries(heat prof-sample::regions)
END
    { cmake -S project -B project -DCMAKE_PREFIX_PATH="$1" && cmake --build project; } >log 2>&1 ||
        fail "$(tail -20 log)"
    for program in ./heat project/heat; do
        "$1/bin/prof-sample" -q -o heat.prof $program >/dev/null
        expect_equal "visits in $program" \
            "$("$1/bin/prof-sample" report --json heat.prof | jq '.regions[] | select(.name == "diffuse") | .visits')" 200
    done
}
