#!/usr/bin/env bash
# Unmodified programs without frame pointers: their stacks reach the entry point.
# shellcheck source=tests/support/lib.sh
. "$SOURCE_DIR/tests/support/lib.sh"

need g++ sqlite3 /usr/bin/python3
programs=$SOURCE_DIR/tests/src/record/programs

# check_whole NAME STACK_THAT_MUST_SHOW COMMAND...
check_whole() {
    prof-sample -q -e cpu-time -o "$1.prof" "${@:3}" >/dev/null
    prof-sample fold "$1.prof" >"$1.folded"
    expect_between "$1: samples" "$(json "$1.prof" .samples)" 50 1e9
    expect_between "$1: whole stacks" "$(json "$1.prof" '100 - 100 * .stacks_cut_short / .samples')" 99.5 100
    expect_between "$1: share under $2" "$(folded_percent "$1.folded" "$2" ';[^[]')" 80 100
}

check_whole compiler '^cc1plus;_start;.*;main;' g++ -std=gnu++17 -O2 -c "$programs/templates.cpp"
check_whole python ';_start;.*;_PyEval_EvalFrameDefault' /usr/bin/python3 "$programs/mixed.py" 20000
# Some systems link it into its shell, which is stripped.
step=';__libc_start_main;'
[[ $(ldd "$(type -P sqlite3)") != *libsqlite3* ]] || step=';sqlite3_step;'
check_whole sqlite "$step" sqlite3 :memory: ".read $programs/queries.sql"

flamegraph=/usr/share/perl5/Devel/NYTProf/flamegraph.pl
[[ -f $flamegraph ]] || flamegraph=$(command -v flamegraph.pl) || skip "flamegraph.pl is not installed"
for name in compiler python sqlite; do
    perl "$flamegraph" "$name.folded" >graph.svg 2>complaints
    expect_equal "flamegraph.pl's complaints" "$(cat complaints)" ""
    expect_equal "flamegraph.pl's total" "$(sed -n 's/.*<title>all (\([0-9,]*\) samples.*/\1/p' graph.svg | tr -d ,)" \
        "$(folded_count "$name.folded")"
done
