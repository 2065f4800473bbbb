# shellcheck shell=bash
# For the tests of libraries whose hand-written code has no unwind rules, or wrong ones.

# shellcheck source=tests/support/lib.sh
. "$SOURCE_DIR/tests/support/lib.sh"

# build WHAT COMPILER ARGUMENT... <SOURCE: makes ./app, or skips the test for want of WHAT.
build() {
    $2 -O2 -o app "${@:3}" 2>why || skip "$1 is not installed: $(head -n 1 why)"
}

# expect_whole WHAT REGEX COMMAND...: 99.5% of its stacks are unmarked and match.
expect_whole() {
    prof-sample -q -e cpu-time -o real.prof -- "${@:3}" >output 2>&1 || fail "$1: $(cat output)"
    prof-sample fold real.prof |
        grep -Ev '\[(start-up|unprofiled|thread tail|kernel time|profiler|lost samples)\] ' >folded
    expect_between "$1: samples" "$(folded_count folded)" 200 1000000
    expect_between "$1" "$(folded_percent folded "^[^;]*;[^[]$2")" 99.5 100
}
