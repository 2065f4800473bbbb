#!/usr/bin/env bash
# Rules that are derived from instructions give the stacks that the unwind tables give.
# shellcheck source=tests/support/lib.sh
. "$SOURCE_DIR/tests/support/lib.sh"

# check COMPILER FLAG...
check() {
    MAKEFLAGS='' make -s -C "$BUILD_DIR" unwind-workload WORKLOAD="$SCRATCH/workload.so" WORKLOAD_CC="$*"
    timeout 30 "$BUILD_DIR/tests/unwind/walk_twice" ./workload.so 0.8 >result 2>misses
    sort misses | uniq -c | sort -rn | head -n 5
    local count right unmarked
    read -r count right unmarked <result
    expect_between "stacks, $*" "$count" 1000 20000
    expect_between "right" "$right" 99 100
    expect_between "wrong, yet unmarked" "$unmarked" 0 0.099
}

check "$CC" -O2 -fstack-protector-strong
# With no symbols at all, not even exported ones.
echo '{ global: run_workload; local: *; };' >exports
check "$CC" -Os -s "-Wl,--version-script=$SCRATCH/exports"
need clang
check clang -O2 -s "-Wl,--version-script=$SCRATCH/exports"
