#!/usr/bin/env bash
# The target's streams and status are its own; bad input is explained before it starts.
# shellcheck source=tests/support/lib.sh
. "$SOURCE_DIR/tests/support/lib.sh"

expect_status 7 prof-sample sh -c 'cat; echo oops >&2; exit 7' <<<hello
expect_equal stdout "$(cat stdout)" hello
expect_equal "first line of stderr" "$(head -1 stderr)" oops
for line in event samples overhead 'next .*prof-sample report'; do
    expect_match stderr "^$line"
done
expect_status 143 prof-sample -q sh -c 'kill -TERM $$'
expect_equal "signal" "$(json prof-sample.prof .signal)" 15
expect_equal "the earlier recording" "$(json prof-sample.prof.old .exit_status)" 7
expect_status 0 prof-sample -q -o /dev/null echo -q --help
expect_equal "options after the command" "$(cat stdout)" "-q --help"
expect_status 0 prof-sample -q -- fold -w 2 <<<abc
expect_equal "a command named like a subcommand" "$(head -1 stdout)" ab

# refused STATUS MESSAGE OPTION...
refused() {
    expect_status "$1" prof-sample "${@:3}" touch started
    expect_match stderr "$2"
    [[ ! -e started ]] || fail "the target started despite: $*"
}

refused 125 'Did you mean page-faults\?' -e page-fault
refused 125 'Did you mean cycles' -e cycels
refused 125 'no threshold' -e cpu-time@0
refused 125 'no threshold' -e cpu-time@fast
refused 125 'no threshold' -e page-faults@1ms
refused 125 'no threshold' -e page-faults@-5
refused 125 'no threshold' -e page-faults@1e30
refused 125 'PAPI takes 2147483647 at most' -e page-faults@3G --source papi
refused 125 'only cpu-time' -e page-faults --source timer
refused 125 'named twice' -e cpu-time,task-clock
refused 125 'takes auto, papi' --source magic
refused 125 'takes samples a second' -F 0
refused 125 'missing/x.prof' -o missing/x.prof
echo precious >notes.txt
refused 125 'notes.txt' -o notes.txt
expect_equal "another file" "$(cat notes.txt)" precious
mkdir -m 555 closed
expect_status 125 unprivileged prof-sample -o closed/x.prof true
expect_match stderr 'Permission denied'

cp prof-sample.prof before
expect_status 127 prof-sample no-such-program
expect_match stderr 'command not found'
expect_status 127 prof-sample ./no-such-program
expect_status 126 prof-sample ./notes.txt
expect_match stderr 'chmod'
printf '#!/bin/sh\r\ntrue\r\n' >crlf && chmod +x crlf
expect_status 127 prof-sample ./crlf
expect_match stderr 'CRLF'
cmp before prof-sample.prof || fail "a command that did not start replaced the recording"

need_perf
refused 125 'Did you mean PAPI_TOT_CYC' -e PAPI_TOT_CYCL
if ! prof-sample -q -o /dev/null -e cycles true 2>/dev/null; then
    refused 125 'PAPI_TOT_CYC is not available.*no hardware counters' -e papi_tot_cyc@2M
    expect_match stderr 'Use -e cpu-time'
fi
