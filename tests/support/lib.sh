# shellcheck shell=bash
# Sourced by every test script: strict mode, a scratch directory as the working directory, the
# built command on PATH, and assertions.

set -euo pipefail
: "${SOURCE_DIR:?run this through make check}" "${BUILD_DIR:?}"
export PATH="$BUILD_DIR:$PATH" LC_ALL=C.UTF-8 G_DEBUG=fatal-criticals
unset DEBUGINFOD_URLS
exec </dev/null

SCRATCH=$(mktemp -d)
trap 'rm -rf "$SCRATCH"' EXIT
cd "$SCRATCH"

fail() {
    echo "FAIL: $*" >&2
    exit 1
}

skip() {
    echo "SKIP: $*" >&2
    exit 77
}

# need PROGRAM...: skips the test unless all are installed.
need() {
    local program
    for program; do
        type -P "$program" >/dev/null || skip "$program is not installed"
    done
}

# expect_equal WHAT ACTUAL EXPECTED
expect_equal() {
    [[ $2 == "$3" ]] || fail "$1: got '$2', expected '$3'"
}

# expect_between WHAT ACTUAL LOW HIGH
expect_between() {
    awk -v x="$2" -v low="$3" -v high="$4" 'BEGIN { exit !(x != "" && x >= low && x <= high) }' ||
        fail "$1: got '$2', expected $3 to $4"
    echo "$1: $2"
}

# expect_match FILE REGEX
expect_match() {
    grep -Eq -- "$2" "$1" || fail "no '$2' in $1: $(head -c 2000 "$1")"
}

# expect_status STATUS COMMAND...: leaves the command's output in ./stdout and ./stderr.
expect_status() {
    local expected=$1 status=0
    shift
    "$@" >stdout 2>stderr || status=$?
    ((status == expected)) || fail "$*: exit status $status, expected $expected: $(cat stderr)"
}

# folded_count FILE [REGEX]: the sum of the counts of the stacks that match.
folded_count() {
    PATTERN=${2:-} awk '{ count = $NF; sub(/ [^ ]*$/, "") }
        $0 ~ ENVIRON["PATTERN"] { sum += count } END { print sum + 0 }' "$1"
}

# folded_percent FILE REGEX [OF_REGEX]: that sum as a percentage of all stacks, or of OF_REGEX.
folded_percent() {
    awk -v part="$(folded_count "$1" "$2")" -v whole="$(folded_count "$1" "${3:-}")" \
        'BEGIN { printf "%.2f\n", whole ? 100 * part / whole : 0 }'
}

# jq 1.7 prints 2.0 as it was written, and earlier versions as 2.
jq() {
    command jq "$@" | sed -E 's/([0-9])\.0([],} "]|$)/\1\2/g'
}

# json RECORDING FILTER: a value from `report --json`.
json() {
    prof-sample report --json "$1" | jq -r "$2"
}

# compile OUTPUT SOURCE [FLAG...]: SOURCE is relative to the top of the source tree.
compile() {
    # shellcheck disable=SC2086 # CC may hold a wrapper or flags.
    $CC -D_GNU_SOURCE -I"$SOURCE_DIR" -O2 -g -pthread -o "$1" "$SOURCE_DIR/$2" "${@:3}"
}

# unprivileged COMMAND...: as nobody if we are root. That user may not reach the build tree, so it
# gets a copy of the command.
unprivileged() {
    if ((EUID != 0)); then
        "$@"
        return
    fi
    if [[ ! -d $SCRATCH/bin ]]; then
        mkdir "$SCRATCH/bin"
        cp "$BUILD_DIR"/prof-sample{,-workload} "$BUILD_DIR"/.libs/libprof-sample-*.so "$SCRATCH/bin"
        chmod a+rwx "$SCRATCH"
    fi
    PATH="$SCRATCH/bin:/usr/bin:/bin" HOME=$SCRATCH \
        setpriv --reuid nobody --regid nogroup --clear-groups "$@"
}

# need_perf [unprivileged]: skips the test unless perf events are allowed.
# shellcheck disable=SC2120
need_perf() {
    "$@" prof-sample -q --source perf -o /dev/null true 2>why && return
    expect_match why 'forbid'
    skip "$(cat why)"
}
