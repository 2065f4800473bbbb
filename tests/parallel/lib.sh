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

    # One always waits for serial(). The two wait for each other in together(), which takes more CPU
    # time, only as far as the machine is busy and has made the run longer than its 1 s.
    prof-sample report --json --blame "$1" | jq '[.functions[] | {(.name): .total}] | add' >blamed
    expect_near "blame of the serial section" "$(jq .serial blamed)" 0.4 0.06
    expect_between "blame of the even one" "$(jq '.together // 0' blamed)" 0 \
        "$(jq -n "2 * (88.5 / $communication - 1) + 0.08")"
}
