# shellcheck shell=bash
# Sourced by the tests that sample a 50/30/20 split from outside.

# expect_split RECORDING WHOLE_STACK: the pattern leads from the root to the three functions.
expect_split() {
    prof-sample fold "$1" >folded
    expect_between solve "$(folded_percent folded "${2}solve" '(solve|assemble|check)')" 48 52
    expect_between assemble "$(folded_percent folded "${2}assemble" '(solve|assemble|check)')" 28 32
    expect_between check "$(folded_percent folded "${2}check" '(solve|assemble|check)')" 18 22
    expect_between "whole stacks" "$(json "$1" '100 - 100 * .stacks_cut_short / .samples')" 99.5 100
}
