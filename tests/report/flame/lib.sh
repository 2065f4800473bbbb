# shellcheck shell=bash
# Makes recordings with known contents.

# shellcheck source=tests/support/lib.sh
. "$SOURCE_DIR/tests/support/lib.sh"

export HOSTILE=$'a;b </script><!-- ]]> <img src=x onerror=alert(1)> "q\' &amp; \n\e[31m\xff\xef\xbf\xbf'
export SHOWN=$'a;b </script><!-- ]]> <img src=x onerror=alert(1)> "q\' &amp; \\x0a\\x1b[31m\\xff\xef\xbf\xbf'

for name in start parse solve dot report lock old new; do
    echo "int $name(int x) { return x + ${#name}; }"
done >names.c
# shellcheck disable=SC2086 # CC may hold a wrapper or flags.
{
    $CC -c -fPIC names.c
    objcopy --redefine-sym "solve=$HOSTILE" names.o hostile.o
    $CC -shared -o libnames.so names.o
    $CC -shared -o libhostile.so hostile.o
}

# compose RECORDING LIBRARY LABEL [RANK]: reads lines "COUNT EVENT THREAD REGION STACK", and spaces
# the samples of each event one millisecond apart.
compose() {
    awk '{ for (i = 0; i < $1; i++) print $2, $3, now[$2]++, 1, $4, $5 }' |
        "$BUILD_DIR/tests/report/flame/compose" "$1" "$PWD/$2" "${@:3}"
}

# known RECORDING LIBRARY LABEL: one second of CPU time, and two more events.
known() {
    compose "$@" <<END
200 0 0 - start;parse
100 0 0 step start;solve
300 0 0 step/LABEL start;solve;dot
200 0 1 step start;solve;solve;dot
150 0 1 - start;report;dot
50 0 1 - start;report
30 1 0 - start;parse
10 1 1 - start;report
100 2 0 - start;solve
300 2 1 - start;lock;[waiting]
END
}
