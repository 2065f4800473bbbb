#!/usr/bin/env bash
# -e wall: waits have their length and their callers, and none is cut short.
# shellcheck source=tests/support/lib.sh
. "$SOURCE_DIR/tests/support/lib.sh"

compile waits tests/src/record/outside/programs/waits.c
compile unoptimised tests/src/record/outside/programs/waits.c -O0
if ! unprivileged prof-sample -q -e wall -o /dev/null true 2>why; then
    expect_match why 'schedstat|ptrace_scope'
    skip "$(cat why)"
fi

# wall SCENARIO PROGRAM COMMAND...: the command is prof-sample with its options.
wall() {
    echo "== $*"
    rm -f wall.prof
    "${@:3}" -q -e wall -o wall.prof "./$2" "$1"
    prof-sample fold wall.prof >folded
}

expect_sleep_and_compute() {
    wall sleep "$@"
    expect_between sleeping "$(folded_count folded ';_start;.*;main;doze;.*;\[waiting\]$')" 570 630
    expect_between computing "$(folded_count folded ';_start;.*;main;compute|kernel time')" 285 315
}

expect_sleep_and_compute waits prof-sample
prof-sample fold --running wall.prof >folded
expect_equal "waits among the running" "$(folded_count folded waiting)" 0
expect_sleep_and_compute waits unprivileged prof-sample
expect_sleep_and_compute unoptimised prof-sample --source timer

for program in waits unoptimised; do
    wall threads $program prof-sample
    for routine in take_lock read_pipe poll_nothing never_wake; do
        expect_between $routine "$(folded_count folded "^$program;[^[]*;$routine;.*\[waiting\]$")" 450 600
    done
done

compile framed tests/src/record/outside/programs/waits.c -fno-omit-frame-pointer -fstack-clash-protection
wall remains framed prof-sample
expect_between "over dead frames" "$(folded_count folded '__libc_start_main;([^;]*;)?main;wait_over_remains;poll_nothing;.*waiting')" 280 330

prof-sample -q -e wall --delay 1 --duration 0.2 -o wall.prof ./waits idle 100 2
expect_between "100 threads for 0.2 s" "$(json wall.prof '.events[0].waiting')" 18 24

wall exec waits prof-sample
expect_between "after an exec by another thread" "$(folded_count folded ';main;doze;.*waiting')" 550 630

wall alternate waits prof-sample
expect_between "all short waits" "$(folded_count folded '\[waiting\]$')" 560 660
expect_between "the longer kind's share" "$(folded_percent folded ';doze;.*waiting' '\[waiting\]$')" 58 75

need_perf
compile static tests/src/record/outside/programs/waits.c -static
expect_sleep_and_compute static prof-sample
