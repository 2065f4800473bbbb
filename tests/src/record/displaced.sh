#!/bin/bash
# A recording survives the loss of its directory, and a target is found in namespaces of its own.
# shellcheck source=tests/support/json.sh
. "$SOURCE_DIR/tests/support/json.sh"
compile touch tests/src/record/programs/touch.c

mkdir doomed
TMPDIR=$PWD expect_status 125 prof-sample -q -o doomed/run.prof sh -c './touch 20000; rm -r doomed'
expect_match stderr 'doomed/run.prof'
saved=$(find . -name '*.prof')
expect_match stderr "$(basename "$saved")"
expect_true <(prof-sample report --json "$saved") '.complete and .samples > 0'

need_perf
need unshare
unshare -Urpf true || skip "namespaces are forbidden here"
compile static tests/src/record/programs/touch.c -static
prof-sample -q -o static.prof unshare -Urpf ./static 100000
prof-sample fold static.prof >folded
expect_match folded '^static;.*;touch'
