#!/usr/bin/env bash
# Attaching to a server, leaving it as it was, and what is refused.
# shellcheck source=tests/support/lib.sh
. "$SOURCE_DIR/tests/support/lib.sh"
# shellcheck source=tests/src/record/outside/expect_split.sh
. "$SOURCE_DIR/tests/src/record/outside/expect_split.sh"

need_perf
need_perf unprivileged
compile server tests/src/record/outside/programs/server.c
mkfifo -m 666 requests
unprivileged sh -c 'echo $$ >pid; exec ./server <requests >answer' &
starter=$!
exec 3>requests
until [[ $(readlink "/proc/$(cat pid)/exe") == */server ]]; do sleep 0.05; done
pid=$(cat pid)

state() {
    grep -E '^(Sig(Blk|Ign|Cgt)|TracerPid)' "/proc/$pid/status"
    ls "/proc/$pid/fd"
}
sleep 0.1
before=$(state)

unprivileged prof-sample -q -o server.prof --pid "$pid" --duration 3 3>&-
expect_split server.prof '^server;[^[]*;'
expect_between "threads that started later" "$(json server.prof .thread_count)" 7 100
expect_between "samples over CPU time" "$(json server.prof '(.events[0] | .total - .not_sampled) / .cpu_seconds')" 0.9 1.1

expect_status 0 timeout --preserve-status -s INT 0.7 prof-sample -o stopped.prof -e wall -p "$pid"
expect_equal "complete after Ctrl-C" "$(json stopped.prof .complete)" true
prof-sample fold stopped.prof >folded
expect_between "the main thread's wait" "$(folded_count folded '^server;_start;.*;main;.*waiting')" 200 800

expect_status 137 timeout -s KILL 0.3 prof-sample -q -o killed.prof --pid "$pid"
expect_equal "the server's state" "$(state)" "$before"
exec 3>&-
wait "$starter"
expect_equal "the server's answer" "$(cat answer)" served

expect_status 125 prof-sample --pid "$pid"
expect_match stderr 'there is no process'
expect_status 125 prof-sample --pid 12x
expect_match stderr 'one process id'
if ((EUID == 0)); then
    expect_status 125 unprivileged prof-sample -o refused.prof --pid $$
    expect_match stderr "another user's"
    [[ ! -e refused.prof ]] || fail "a refused attach left a recording"
fi
