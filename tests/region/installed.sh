#!/bin/bash
# The examples build against the installed library through pkg-config, and work.
# shellcheck source=tests/support/lib.sh
source "$SOURCE_DIR/tests/support/lib.sh"
need jq pkg-config "${CXX%% *}"
examples=$SOURCE_DIR/examples/regions
read -ra cc <<<"$CC"
read -ra cxx <<<"$CXX"
read -ra fc <<<"$FC"
strict=(-O2 -Wall -Wextra -Wpedantic -Wconversion -Wshadow -Wredundant-decls -Wvla -Werror)

MAKEFLAGS='' make -s -C "$BUILD_DIR" install DESTDIR="$SCRATCH/root" >install.log 2>&1 ||
    fail "make install: $(cat install.log)"
PKG_CONFIG_LIBDIR=$(dirname "$(find root -name prof-sample.pc)")
LD_LIBRARY_PATH=$(dirname "$(find "$SCRATCH/root" -name libprof-sample.so)")
export PKG_CONFIG_LIBDIR LD_LIBRARY_PATH
read -ra flags < <(pkg-config --cflags --libs prof-sample)

"${cc[@]}" -std=c99 "${strict[@]}" "$examples/heat.c" -o heat "${flags[@]}"
expect_status 0 ./heat
expect_match stdout ' 200  diffuse$'
expect_equal complaints "$(cat stderr)" ""

"${cxx[@]}" -std=c++11 "${strict[@]}" -pthread "$examples/sort.cpp" -o sort "${flags[@]}"
./sort
prof-sample trace sort.prof >trace.txt
expect_equal snapshots "$(wc -l <trace.txt)" 16
expect_match trace.txt $'\tend\tsort\tsize 10000/sort\talgorithm=std::sort$'
expect_equal "JSON trace" \
    "$(prof-sample trace --json sort.prof | jq -c 'select(.name == "sort") | [.kinds, .attributes]' | uniq)" \
    '[["region","phase"],{"algorithm":"std::sort"}]'
expect_equal "a flushed recording's regions" \
    "$(prof-sample report --json sort.prof | jq -r '[.regions[] | "\(.name):\(.visits)"] | sort | join(",")')" \
    "generate:1,generate:1,size 100000:1,size 10000:1,sort:1,sort:1"
head -c -5 sort.prof >cut.prof
expect_status 125 prof-sample trace cut.prof
expect_match stderr 'cut.prof is incomplete'
cmp stdout trace.txt

read -ra include < <(pkg-config --cflags prof-sample)
"${cc[@]}" "${strict[@]}" -O0 -DPROF_DISABLE "${include[@]}" "$examples/heat.c" -o heat-plain
"${cxx[@]}" "${strict[@]}" -DPROF_DISABLE "${include[@]}" -c "$examples/sort.cpp"
expect_equal "compiled out" "$(./heat-plain | wc -l) $(nm sort.o | grep -c prof_)" "1 0"

read -ra static < <(pkg-config --static --libs prof-sample | sed -E 's/-l(dl|pthread)/-Wl,-Bdynamic &/g')
echo 'int control, say, this_thread, buffer_free;' >clash.c
"${cc[@]}" "${include[@]}" "$examples/heat.c" clash.c -o heat-static \
    -Wl,-Bstatic "${static[@]}" -Wl,-Bdynamic
LD_LIBRARY_PATH='' prof-sample -q -o static.prof ./heat-static >stdout
expect_match stdout ' 200  diffuse$'
expect_equal "visits with the static library" \
    "$(prof-sample report --json static.prof | jq '.regions[] | select(.name == "diffuse") | .visits')" 200

cat >jump.c <<'END'
#include <prof-sample.h>
int work(int is_bad)
{
#ifdef PAST
    if (is_bad)
        goto out;
#endif
    PROF_FUNCTION();
    if (is_bad)
        goto out;
    is_bad = 2;
out:
    return is_bad;
}
END
"${cc[@]}" "${strict[@]}" "${include[@]}" -c jump.c
expect_status 1 "${cc[@]}" "${include[@]}" -DPAST -c jump.c
expect_match stderr 'error: .*jump'

cat >mixed.cpp <<'END'
#include <prof-sample.h>
#ifdef PROF_DISABLE
void plain() { PROF_FUNCTION(); }
#else
int main()
{
    prof_channel *channel = prof_channel_create(PROF_TRACE);
    prof_channel_start(channel);
    { PROF_SCOPE("marked"); }
    return static_cast<int>(prof_channel_flush(channel, 0, 0));
}
#endif
END
"${cxx[@]}" -O0 -DPROF_DISABLE "${include[@]}" -c mixed.cpp -o plain.o
"${cxx[@]}" -O0 plain.o mixed.cpp -o mixed "${flags[@]}"
expect_status 2 ./mixed

pkg-config --exists prof-sample-fortran || skip "C and C++ passed, but there is no Fortran compiler"
read -ra flags < <(pkg-config --cflags --libs prof-sample-fortran)
"${fc[@]}" -O2 -fopenmp "$examples/pi.f90" -o pi "${flags[@]}"
OMP_NUM_THREADS=4 expect_status 0 ./pi
expect_match stdout '^pi is 3.14159265, from 16 blocks$'
expect_match stdout ' 4  blocks$'
expect_equal complaints "$(cat stderr)" ""

"${fc[@]}" "$SOURCE_DIR/tests/region/module.f90" -o module "${flags[@]}"
./module
expect_equal "Fortran trace" "$(prof-sample trace module.prof | cut -f 3- | sed -n 5p)" \
    $'attribute-begin\tbig\tsolve/step\tmethod=cg small=-1 big=5000000000'
expect_equal "Fortran metadata" "$(prof-sample report --json module.prof | jq -c .metadata)" \
    '{"mesh":"fine"}'
