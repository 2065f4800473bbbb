# shellcheck shell=bash
# What the tests of names share.

# shellcheck source=tests/support/lib.sh
. "$SOURCE_DIR/tests/support/lib.sh"
HERE=$SOURCE_DIR/tests/symbols
PATH=$BUILD_DIR/tests/symbols:$PATH
read -ra cc <<<"$CC"

# addresses MODULE SYMBOL_REGEX: every address of the symbols that match.
addresses() {
    nm -S --defined-only "$1" | PATTERN="^($2)\$" awk 'NF == 4 && $4 ~ ENVIRON["PATTERN"]' |
        while read -r start size _; do
            seq $((0x$start)) $((0x$start + 0x$size - 1))
        done | xargs printf '%x\n'
}

# chains MODULE [DEBUG_PATH...]: the distinct chains of names at the addresses on stdin.
chains() {
    lookup "$@" | sed 's/|[^\t]*//g; s/\t/;/g' | sort -u | paste -sd ' '
}

# build_sample OUTPUT [FLAG...]
build_sample() {
    "${cc[@]}" -O2 -g "$HERE/sample.c" -o "$@"
}

# agree MODULE: compares 1,000 addresses with llvm-symbolizer.
agree() {
    python3 "$HERE/agree.py" lookup "$1" 1000 || fail "$1 differs from llvm-symbolizer"
}
