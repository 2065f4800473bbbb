#!/usr/bin/env bash
# A program takes the sampler or is sampled from outside, and the loader says nothing: wherever we
# are installed, and whichever C library the program has.
# shellcheck source=tests/support/lib.sh
. "$SOURCE_DIR/tests/support/lib.sh"

compile split examples/split.c

# expect_sampled WHAT COMMAND...: the command runs `split 0.3`.
expect_sampled() {
    expect_status 0 prof-sample -q -e cpu-time -o run.prof "${@:2}"
    expect_equal "stderr, $1" "$(cat stderr)" ""
    prof-sample fold run.prof >folded
    expect_between "milliseconds, $1" "$(folded_count folded ';main;')" 240 330
}

mkdir "my tools"
cp "$BUILD_DIR"/prof-sample{,-workload} "$BUILD_DIR"/.libs/libprof-sample-*.so "my tools"
PATH="$SCRATCH/my tools:$PATH" expect_sampled "a space in our path" --source timer sh -c './split 0.3; :'
for setting in A=b LD_LIBRARY_PATH= LD_LIBRARY_PATH=/a:/b LD_PRELOAD=libm.so.6; do
    expect_equal "the environment with $setting" \
        "$(env -i $setting "my tools/prof-sample" -q -o /dev/null /usr/bin/env /usr/bin/env 2>&1)" $setting
done
# To the loader, an empty entry in a search path is the working directory.
echo "no library" >libc.so.6
LD_LIBRARY_PATH='' expect_status 0 "my tools/prof-sample" -q -o /dev/null true
rm libc.so.6

need_perf
# The same paths lead to other files there, and our library is in reach, as in a container.
mkdir root
{ ldd split | grep -o '/[^ ]*' && echo "$BUILD_DIR"/.libs/libprof-sample-preload.so; } |
    xargs cp -L --parents -t root
cp split root
loader=$(cd root && find . -name 'ld-*')
compile own-loader examples/split.c -Wl,--dynamic-linker="$SCRATCH/root/$loader"
PATH="$SCRATCH/my tools:$PATH" expect_sampled "the loader as a program" "/$loader" --library-path /none ./split 0.3
expect_sampled "another loader" ./own-loader 0.3
expect_equal "its source" "$(json run.prof .source)" outside
expect_sampled "a child with another loader" sh -c './own-loader 0.3; :'

unshare --user --map-root-user --ipc --pid --fork true || skip "the rest needs namespaces"
expect_sampled "another IPC namespace" unshare --user --map-root-user --ipc ./split 0.3
expect_sampled "a chroot" unshare --user --map-root-user --root=root /split 0.3
expect_sampled "a container" unshare --user --map-root-user --ipc --pid --fork --root=root /split 0.3
