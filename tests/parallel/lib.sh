# shellcheck shell=bash
# shellcheck source=tests/support/lib.sh
. "$SOURCE_DIR/tests/support/lib.sh"
need jq

# expect_near WHAT ACTUAL EXPECTED MARGIN
expect_near() {
    expect_between "$1 (truly $3)" "$2" "$(jq -n "$3 - $4")" "$(jq -n "$3 + $4")"
}

# activity RECORDING NAME [OPTION...]: its share in percent.
activity() {
    prof-sample report --json --by activity "${@:3}" "$1" |
        jq --arg name "$2" '[.activities[] | select(.name == $name).self_percent] | add // 0'
}

# expect_efficiency RECORDING TRUTH: against the figures that uneven.c has printed into TRUTH.
expect_efficiency() {
    local balance communication
    read -r balance communication <"$2"
    expect_near "load balance" "$(json "$1" .efficiency.load_balance_percent)" "$balance" 3
    expect_near "communication" "$(json "$1" .efficiency.communication_percent)" "$communication" 3
    expect_near "their product" "$(json "$1" .efficiency.parallel_percent)" \
        "$(jq -n "$balance * $communication / 100")" 3
    expect_equal "blamed most" "$(prof-sample report --json --blame "$1" | jq -r '.functions[0].name')" serial
}
