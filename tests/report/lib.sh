# shellcheck shell=bash
# For the tests of views, which run on recordings with known contents.
# shellcheck source=tests/support/lib.sh
source "$SOURCE_DIR/tests/support/lib.sh"
need python3 jq
exec </dev/null

# describe FILE <JSON
describe() {
    python3 -B "$SOURCE_DIR/tests/format/write_recording.py" "$1"
}

# expect_json EXPECTED FILTER REPORT_ARGUMENT...
expect_json() {
    expect_equal "report ${*:3}: $2" "$(prof-sample report --json "${@:3}" | jq -c "$2")" "$1"
}

# expect_fold EXPECTED FOLD_ARGUMENT...: EXPECTED has commas between its lines.
expect_fold() {
    expect_equal "fold ${*:2}" "$(prof-sample fold "${@:2}" | paste -sd,)" "$1"
}

# expect_refusal REGEX ARGUMENT...
expect_refusal() {
    expect_status 125 prof-sample "${@:2}"
    expect_match stderr "$1"
}
