#!/usr/bin/env bash
# portable.sh BUILD CONDA DESTINATION: packs a finished build, made with that conda environment,
# into an archive that runs wherever it is unpacked. The last line of output is its path.
set -euo pipefail
build=$1 conda=$2 destination=$3
here=$(dirname "$(realpath "$0")")
name=$("$build/prof-sample" --version | tr ' ' -)-linux-$(uname -m)
root=$build/stage/$name helpers=$build/stage/$name/lib/prof-sample

# copy_licences RECORD DIRECTORY: most stay in the package cache, and GCC installs its own.
copy_licences() {
    local cached file
    cached=$(jq -r '.extracted_package_dir // .link.source' "$1")/info/licenses
    mkdir "$2"
    [[ ! -d $cached ]] || cp -r "$cached"/. "$2"
    jq -r '.files[] | select(startswith("share/licenses/"))' "$1" | while read -r file; do
        cp "$conda/$file" "$2"
    done
    # Some old packages have none, and only a user who asks for one gets it.
    [[ $(ls "$2") || ${PROF_SAMPLE_CONDA_SPECS:-} ]] || {
        echo "The licence of ${2##*/} is no longer in conda's cache. Remove $build, and run again." >&2
        return 1
    }
}

# Each package that owns one of the files gives its licences, and a line in the list.
add_licences() {
    local file record licences=$root/share/licenses
    mkdir -p "$licences/prof-sample"
    cp "$here/../LICENSE" "$licences/prof-sample"
    for file; do
        grep -lF "\"$(realpath --relative-to="$conda" "$file")\"" "$conda"/conda-meta/*.json
    done | sort -u >"$build/records"
    while read -r record; do
        copy_licences "$record" "$licences/$(jq -r .name "$record")"
        jq -r '"\(.name) \(.version) (conda-forge build \(.build)): \(.license)"' "$record"
    done <"$build/records" >"$licences/PACKAGES"
}

rm -rf "$build/stage"
make -s -C "$build" install-strip DESTDIR="$build/stage"
mv "$build/stage/prof-sample" "$root"
rm "$root"/lib/*.{a,la} "$helpers"/*.la
sed -i /^Libs.private/d "$root/lib/pkgconfig/prof-sample.pc"

# Not beside the sampler, whose directory a target's loader may be told to search.
cmake -DPROGRAM="$root/bin/prof-sample" -DPLUGIN="$helpers/libprof-sample-papi.so" \
    -DFROM="$conda/lib" -DTO="$helpers/bundled" -P "$here/bundle.cmake"
# shellcheck disable=SC2016 # The loader expands it.
{
    patchelf --force-rpath --set-rpath '$ORIGIN/../lib/prof-sample/bundled' "$root/bin/prof-sample"
    patchelf --force-rpath --set-rpath '$ORIGIN/bundled' "$helpers/libprof-sample-papi.so"
    patchelf --force-rpath --set-rpath '$ORIGIN' "$helpers"/bundled/*
}
patchelf --remove-rpath "$helpers"/{libprof-sample-preload.so,prof-sample-workload} \
    "$root"/lib/libprof-sample.so.0.*
strip --strip-debug "$helpers"/bundled/*

bundled=("$helpers"/bundled/*)
add_licences "${bundled[@]/#"$helpers/bundled"/$conda/lib}" "$(gcc -print-file-name=libiberty.a)"
cp "$here"/../{README.md,NEWS} "$root"
chmod -R u+w,a+rX,go-w "$root"
tar -C "$build/stage" --owner=0 --group=0 --numeric-owner -cJf "$destination/$name.tar.xz" "$name"
echo "$destination/$name.tar.xz"
