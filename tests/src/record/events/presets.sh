#!/bin/bash
# What PAPI's names open on x86 processors, in the launcher and in the target. Each code is a unit
# mask and an event number, as in Intel's and AMD's lists of events.
# shellcheck source=tests/src/record/events/fake_pmu.sh
. "$SOURCE_DIR/tests/src/record/events/fake_pmu.sh"
[[ $(uname -m) == x86_64 ]] || skip "libpfm4 has x86's events only on x86"
compile split examples/split.c
fake_cpu
FORMAT='\(.type):\(.config):\(.modes)'

# expect_counted EVENT CODE...: the codes are sorted as text.
expect_counted() {
    local codes=("${@:2}")
    codes=("${codes[@]/#/4:}")
    faked prof-sample stat --json -e "$1" true >counts.json
    expect_equal "$LIBPFM_FORCE_PMU: why $1 is not counted" "$(jq -r '.events[0].reason' counts.json)" null
    expect_equal "$LIBPFM_FORCE_PMU: counting $1" "$(opened '.type == 4 and .period == 0' "$FORMAT")" \
        "${codes[*]/%/:u}"
}

# expect_sampled EVENT CODE: by the launcher's probe, by its trial and in the target, through PAPI.
expect_sampled() {
    local program codes
    expect_counted "$@"
    faked prof-sample -q -o run.prof -e "$1@1M" ./split 0.05 >/dev/null
    for program in prof-sample prof-sample-workload split; do
        codes=$(opened ".program == \"$program\" and .type == 4 and .period != 0" "$FORMAT")
        # The launcher also asks whether it could count the kernel from outside.
        [[ $program != prof-sample ]] || codes=${codes% "4:$2:uk"}
        expect_equal "$LIBPFM_FORCE_PMU: $1 in $program" "$codes" "4:$2:u"
    done
    expect_equal source "$(json run.prof .source)" papi
    expect_between "samples of $1" "$(json run.prof '.events[0].samples')" 10 1000
}

# has_presets_since VERSION: whether PAPI is that new. An older one's presets have to be refused.
has_presets_since() {
    pkg-config --atleast-version "$1" papi && return
    expect_status 125 faked prof-sample -e PAPI_TOT_CYC true
    expect_match stderr 'PAPI does not define it for this processor'
    return 1
}

export LIBPFM_FORCE_PMU=skx
expect_sampled PAPI_TOT_CYC 0x3c
expect_sampled PAPI_TOT_INS 0xc0
expect_sampled PAPI_L1_DCM 0x151   # L1D.REPLACEMENT
expect_sampled PAPI_L3_LDM 0x20d1  # MEM_LOAD_RETIRED.L3_MISS
expect_sampled PAPI_REF_CYC 0x300  # CPU_CLK_UNHALTED.REF_TSC
expect_sampled PAPI_BR_MSP:u 0x1c5 # BR_MISP_RETIRED.CONDITIONAL
expect_sampled UOPS_ISSUED:ANY:c=1:i=1 0x180010e
# FP_ARITH_INST_RETIRED: packed doubles of 512, 256 and 128 bits, and scalar ones.
expect_counted PAPI_DP_OPS 0x10c7 0x1c7 0x40c7 0x4c7
expect_status 125 faked prof-sample -e PAPI_DP_OPS:p true
expect_match stderr 'sample its parts: -e [^ ]*FP_ARITH[^ ]*:p -e'

# PAPI cannot be asked for these, so they go through perf.
for event in PAPI_BR_MSP:pp BR_MISP_RETIRED:CONDITIONAL:precise=2; do
    faked prof-sample -q -o run.prof -e "$event@1M" ./split 0.02 >/dev/null
    expect_equal "$event" "$(opened '.program == "split"' '\(.config):\(.precise)')" 0x1c5:2
    expect_status 125 faked prof-sample --source papi -e "$event" true
done

LIBPFM_FORCE_PMU=amd64_fam19h_zen3
expect_sampled RETIRED_FUSED_INSTRUCTIONS 0x1000000d0 # Event 0x1d0: its top bits lie apart.
if has_presets_since 7.0; then
    expect_sampled PAPI_TOT_CYC 0x76
    expect_sampled PAPI_TOT_INS 0xc0
    expect_sampled PAPI_BR_INS 0xc2
    expect_sampled PAPI_BR_MSP 0xc3
fi

LIBPFM_FORCE_PMU=spr
faked prof-sample stat -e spr::INST_RETIRED:ANY_P true 2>why
! grep -q 'PAPI has no CPU counters' why || skip "this libpfm4 does not know Sapphire Rapids"
expect_sampled INST_RETIRED:ANY_P 0xc0
expect_sampled MEM_LOAD_RETIRED:L3_MISS 0x20d1
expect_sampled BR_MISP_RETIRED:COND 0x11c5
if has_presets_since 7.1; then
    expect_sampled PAPI_TOT_CYC 0x3c
    expect_sampled PAPI_TOT_INS 0xc0
    expect_sampled PAPI_L1_DCM 0x151
fi
