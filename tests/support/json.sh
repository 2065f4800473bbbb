# shellcheck shell=bash
# shellcheck source=tests/support/lib.sh
. "$SOURCE_DIR/tests/support/lib.sh"
need jq

# expect_true FILE FILTER
expect_true() {
    jq -e "$2" "$1" >/dev/null || fail "$1: not $2: $(head -c 3000 "$1")"
}

# refuses REGEX ARGUMENT...: prof-sample fails with such a message.
refuses() {
    expect_status 125 prof-sample "${@:2}"
    expect_match stderr "$1"
}
