# shellcheck shell=bash
# What the tests share that name the code of a real run.

# shellcheck source=tests/support/lib.sh
. "$SOURCE_DIR/tests/support/lib.sh"

SOURCES=(timer)
if prof-sample -q --source outside -o /dev/null true 2>/dev/null; then
    SOURCES+=(outside)
fi

# build OUTPUT [FLAG...]
build() {
    compile "$1" tests/src/record/programs/generated.c "${@:2}"
}

# record SOURCE COMMAND...: leaves ./summary, and ./folded and ./warnings from a later view.
record() {
    prof-sample --source "$1" -o r.prof -- "${@:2}" 2>summary || fail "${*:2}: $(cat summary)"
    prof-sample fold r.prof >folded 2>warnings
}

# expect_leaf WHAT REGEX: the function that has the most time of its own.
expect_leaf() {
    local leaf
    leaf=$(awk '{ count = $NF; sub(/ [^ ]*$/, ""); sub(/.*;/, ""); sum[$0] += count }
        END { for (name in sum) if (sum[name] > sum[most]) most = name; print most }' folded)
    [[ $leaf =~ ^($2)$ ]] || fail "$1: the time is in '$leaf', expected '$2'"
}

# expect_reason REGEX: given after the run, and by every view.
expect_reason() {
    tr -s ' \n' ' ' <summary >one-line
    expect_match one-line "$1"
    expect_match warnings "$1"
}
