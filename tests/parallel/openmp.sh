#!/usr/bin/env bash
# A worker's stack stands under the call that opened its parallel region.
# shellcheck source=tests/parallel/lib.sh
. "$SOURCE_DIR/tests/parallel/lib.sh"

# check WHAT COMMAND...: leaves ./folded.
check() {
    prof-sample -q -e cpu-time -o run.prof "${@:2}" >output 2>taken
    local truth
    truth=$(awk '{ heavy += $1; all += $1 + $2 } END { print 100 * heavy / all }' taken)
    prof-sample fold run.prof >folded
    expect_equal "$1: work under neither phase" "$(folded_percent folded '[;:](heavy|light);.*;work' ';work')" 100.00
    expect_near "$1" "$(folded_percent folded '[;:]heavy;.*;work' '[;:](heavy|light);.*;work')" "$truth" 2
    expect_equal "$1: the runtime's frames" "$(folded_count folded 'omp[^;]*\+0x|GOMP_|__kmp')" 0
}

check_constructs() {
    compile phases tests/parallel/phases.c -fopenmp
    for construct in loop dynamic sections tasks reduction nested arguments; do
        check "$CC, $construct" ./phases $construct
        expect_equal "its result" "$(cat output)" "$(./phases $construct)"
    done
}

export OMP_WAIT_POLICY=passive KMP_BLOCKTIME=0
echo 'int main(void) { return 0; }' >empty.c
# shellcheck disable=SC2086 # CC may hold a wrapper or flags.
$CC -fopenmp empty.c || skip "the compiler has no OpenMP"
check_constructs
prof-sample fold --runtime-frames run.prof >folded
expect_equal "with its frames" "$(folded_percent folded ';(heavy|light);arguments;(GOMP_parallel|[^;]*omp[^;]*);(.*;)?work' ';work')" 100.00

compile phases tests/parallel/phases.c -fopenmp -fno-plt -Wl,-z,now,-z,relro -DWITH_REGIONS \
    -I"$SOURCE_DIR/region" -L"$BUILD_DIR/.libs" -lprof-sample -Wl,-rpath,"$BUILD_DIR/.libs"
check "bound at start" ./phases nested
prof-sample fold --regions run.prof >folded
expect_between "under the opener's regions" "$(folded_percent folded '^phases;heavy;work;.*;heavy;nested;.*;work' ';heavy;nested;.*;work')" 99 100

# As Python's wheels do: two copies of the runtime, of which the later one is global.
compile first.so tests/parallel/phases.c -fopenmp -shared -fPIC
runtime=$(ldd first.so | awk '/libgomp.so.1/ { print $3 }')
LC_ALL=C sed 's/libgomp\.so\.1/libgomp-a.so/g' "$runtime" >libgomp-a.so
LC_ALL=C sed 's/libgomp\.so\.1/libgomp-a.so/g' first.so >second.so
cat >host.c <<'END'
#include <dlfcn.h>

int main(int argc, char **argv)
{
    void *first = dlopen("./first.so", RTLD_NOW), *second = dlopen("./second.so", RTLD_LAZY | RTLD_GLOBAL);
    return ((int (*)(int, char **))dlsym(first, "main"))(argc, argv) +
           ((int (*)(int, char **))dlsym(second, "main"))(argc, argv);
}
END
# shellcheck disable=SC2086
$CC -o host host.c -ldl
check "two runtimes" env LD_LIBRARY_PATH=. ./host loop
expect_equal "their results" "$(cat output)" "$(LD_LIBRARY_PATH=. ./host loop)"

need gfortran
cat >work.c <<'END'
#include <stdio.h>

#include "tests/parallel/burn.h"

static _Atomic long taken_us[2];

void work(long us)
{
    taken_us[us == 10000] += BURN(us);
}

__attribute__((destructor)) static void print_times(void)
{
    fprintf(stderr, "%ld %ld\n", taken_us[0], taken_us[1]);
}
END
gfortran -O2 -g -fopenmp -fno-inline -fno-optimize-sibling-calls -fno-ipa-cp -I"$SOURCE_DIR" -o fortran \
    "$SOURCE_DIR/tests/parallel/phases.f90" work.c
check gfortran ./fortran

need clang
clang -fopenmp empty.c || skip "LLVM's OpenMP runtime is not installed"
CC=clang check_constructs

cat >tool.c <<'END'
#include <omp-tools.h>
#include <stdio.h>

static void begin(void)
{
    puts("a region");
}

static int initialise(ompt_function_lookup_t look_up, int device, ompt_data_t *data)
{
    return ((ompt_set_callback_t)look_up("ompt_set_callback"))(ompt_callback_parallel_begin, begin);
}

static void finalise(ompt_data_t *data)
{
}

ompt_start_tool_result_t *ompt_start_tool(unsigned version, const char *runtime)
{
    static ompt_start_tool_result_t tool = {initialise, finalise};
    return &tool;
}
END
clang -shared -fPIC -o tool.so tool.c
OMP_TOOL_LIBRARIES=./tool.so check "beside an OMPT tool" ./phases loop
expect_equal "what the tool saw" "$(grep -c 'a region' output)" 6
