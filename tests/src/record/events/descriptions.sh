#!/bin/bash
# What is opened for raw codes, PMU terms and modifiers. The codes are worked out by hand.
# shellcheck source=tests/src/record/events/fake_pmu.sh
. "$SOURCE_DIR/tests/src/record/events/fake_pmu.sh"
compile split examples/split.c
fake_cpu
fake_device amd 11 format/event=config:0-7,32-35 format/deep=config2:60-63 format/far=config3:0 \
    events/slots=event=0x3c events/slots.scale=4
fake_device uncore_imc 12 cpumask=0

# expect_opened EVENT "TYPE CONFIG CONFIG1 CONFIG2": by stat, and by the sampler in the target.
expect_opened() {
    local format='\(.type) \(.config) \(.config1) \(.config2) \(.modes)'
    faked prof-sample stat --json -e "cpu-time,$1,faults" true >counts.json
    expect_true counts.json ".events | length == 3 and .[1].name == \"$1\" and .[1].value > 0"
    expect_equal "counting $1" "$(opened '.period == 0' "$format")" "$2 u"
    faked prof-sample -q -o run.prof -e "$1@1M,faults" ./split 0.02 >/dev/null
    expect_equal "sampling $1" "$(opened '.program == "split"' "$format")" "$2 u"
    expect_equal "its name" "$(json run.prof '.events[0].name')" "$1"
}

expect_opened r01c2:u '4 0x1c2 0x0 0x0'
expect_opened cpu/event=0xc2,umask=1/u '4 0x1c2 0x0 0x0'
expect_opened cpu/event=14,umask=0x01,inv,edge=0,cmask=16/:u '4 0x1080010e 0x0 0x0'
expect_opened cpu/mem-loads,ldlat=48/upp '4 0x1cd 0x30 0x0'
expect_opened cpu/branch-misses/u '0 0x5 0x0 0x0'
expect_opened amd/event=0x28f,deep=9/u '11 0x20000008f 0x0 0x9000000000000000'

for precision in p pp ppp; do
    faked prof-sample -q -o run.prof -e "instructions:u$precision@1M" ./split 0.02 >/dev/null
    expect_equal "precision" "$(opened '.program == "split"' '\(.precise)')" ${#precision}
done

faked prof-sample stat --json -e cycles:u,instructions:u true >counts.json
expect_true counts.json '.ratios | map([.numerator, .denominator]) == [["instructions:u", "cycles:u"]]'

# expect_refused EVENT REGEX
expect_refused() {
    expect_status 125 faked prof-sample -e "$1" true
    expect_match stderr "$2"
}
expect_refused cpu/event=0x100/ "no value for the term 'event'"
expect_refused cpu/event=-1/ "no value for the term 'event'"
expect_refused cpu/event=1,period=1000/ "no term or event named 'period'"
expect_refused cpu/event=1,,inv/ "no term or event named ''"
expect_refused cpu// 'not of the form'
expect_refused gpu/event=1/ 'It has: amd, cpu, software, uncore_imc'
expect_refused uncore_imc/config=1/ 'whole processors'
expect_refused amd/far/ 'cannot pass on'
expect_refused amd/slots/ 'use amd/event=0x3c/'
expect_refused r10000000000000000 'no event named'
