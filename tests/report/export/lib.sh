# shellcheck shell=bash
# A recording with known answers, in milliseconds of cpu-time and in page faults:
#
#     main;hidden;middle;inner    60 ms    7 faults
#     main;hidden                 20 ms
#     main;hidden;hidden          15 ms                in the second thread
#     main                         5 ms    3 faults

# shellcheck source=tests/symbols/lib.sh
. "$SOURCE_DIR/tests/symbols/lib.sh"
PATH=$BUILD_DIR/tests/report/export:$PATH

HOSTILE=$'a;b </script> "q" \\ \n\e[31m\xff 3'
# As every output but the folded one must show it.
export SHOWN='a;b </script> "q" \ \x0a\x1b[31m\xff 3'

# address_of SYMBOL LINE: an address in ./app whose innermost frame is on that line.
address_of() {
    addresses app "$1" >candidates
    paste candidates <(lookup app <candidates) |
        awk -F'|' -v line="$2" '$(NF - 1) == line && !found++' | cut -f1
}

# record_known RECORDING MODULE [LABEL]: MODULE is ./app or a variant of it.
record_known() {
    local main hidden inner
    main=$(address_of main 27) hidden=$(address_of hidden 21) inner=$(address_of hidden 9)
    synthesize "$1" "$PWD/$2" "${3:-second}" <<END
0 0 20000000 $main $hidden
0 0 20000000 $main $inner
0 1 7 $main $inner
0 0 40000000 $main $inner
0 0 5000000 $main
0 1 3 $main
1 0 15000000 $main $hidden $hidden
END
}

expect_line() {
    grep -qF -- "$2" "$1" || fail "no '$2' in $1: $(head -c 2000 "$1")"
}

expect_plain_text() {
    ! grep -aq '[[:cntrl:]]' "$1" || fail "control characters in $1"
    iconv -f UTF-8 -t UTF-16 "$1" >/dev/null || fail "invalid UTF-8 in $1"
}

cp "$HERE/sample.c" .
"${cc[@]}" -O2 -g -Wl,--build-id sample.c -o app
record_known prof-sample.prof app
objcopy --redefine-sym "main=$HOSTILE" app hostile
record_known hostile.prof hostile "$HOSTILE"
printf 'a;b 1.5\na 0.25\n' >fractions.folded
