#!/usr/bin/env bash
# A static program, alone and as a child; kernel frames; what is refused.
# shellcheck source=tests/support/lib.sh
. "$SOURCE_DIR/tests/support/lib.sh"
# shellcheck source=tests/src/record/outside/expect_split.sh
. "$SOURCE_DIR/tests/src/record/outside/expect_split.sh"

need_perf
compile static examples/split.c -static
compile dynamic examples/split.c
compile deny_perf tests/src/record/programs/deny_perf.c

prof-sample -q -o static.prof ./static >/dev/null
expect_equal source "$(json static.prof .source)" outside
expect_split static.prof '^static;_start;.*;main;'
expect_between milliseconds "$(folded_count folded ';main;')" 950 1050

prof-sample -q -o child.prof -e cpu-time sh -c './static 1; ./dynamic 0.2' >/dev/null
prof-sample fold child.prof >folded
expect_between "a static child" "$(folded_count folded '^static;_start;.*;main;')" 900 1050
expect_between "its dynamic sibling" "$(folded_count folded '^dynamic;_start;.*;main;')" 185 215

prof-sample -q -o inside.prof -e cpu-time ./dynamic 0.5 >/dev/null
prof-sample -q -o outside.prof --source outside ./dynamic 0.5 >/dev/null
expect_between "size against in-process" $((100 * $(stat -c %s outside.prof) / $(stat -c %s inside.prof))) 0 150

# Pages that were never touched end the kernel's copy of the stack.
compile shapes tests/unwind/shapes.c -static
prof-sample -q -o huge.prof ./shapes huge
prof-sample fold huge.prof >folded
[[ $(uname -m) != x86_64 ]] ||
    expect_between "beyond a large buffer" "$(folded_percent folded '^shapes;_start;.*;main;huge_frame;spin' spin)" 80 100

contain=(unshare --user --map-root-user --pid --fork)
if "${contain[@]}" true 2>/dev/null; then
    prof-sample -q -o nested.prof -e cpu-time "${contain[@]}" ./static 0.3 >/dev/null
    prof-sample fold nested.prof >folded
    expect_between "in a pid namespace" "$(folded_count folded '^static;_start;.*;main;')" 250 315
fi

compile faults tests/src/record/programs/faults.c -static
prof-sample -q -o faults.prof -e page-faults@1k ./faults
expect_between "samples of page faults" "$(json faults.prof '.samples + .lost_samples')" 98 102
expect_between "page faults" "$(json faults.prof '.events[0].total')" 98000 102000

expect_status 125 prof-sample --source timer ./static
expect_match stderr 'linked statically'
expect_status 125 ./deny_perf errno prof-sample ./static
expect_match stderr 'linked statically.*perf_event_open is forbidden'

if [[ $(json static.prof '.events[0].includes_kernel') == true ]] && ! grep -q -m1 '^0* T _stext' /proc/kallsyms; then
    prof-sample -q --kernel -o kernel.prof dd if=/dev/urandom of=/dev/null bs=1M count=100 status=none
    prof-sample fold kernel.prof >folded
    expect_between "kernel frames under read" "$(folded_percent folded '^dd;.*read;.*;vfs_read;')" 70 100
fi

need_perf unprivileged
unprivileged prof-sample -q -o user.prof ./static >/dev/null
expect_split user.prof '^static;_start;.*;main;'
if [[ $(json user.prof '.events[0].includes_kernel') == false ]]; then
    expect_status 125 unprivileged prof-sample --kernel ./static
    expect_match stderr 'may not sample the kernel'
fi
