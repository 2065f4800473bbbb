#!/bin/sh
# Runs in the guest, and only measures: check.sh judges what it leaves behind.
set -x

# record NAME ARGUMENT...: as an ordinary user.
record() {
    name=$1
    shift
    su user -c "PATH=$PATH timeout -s KILL 5 prof-sample -o $name.prof $*" 2>"$name.summary"
    prof-sample fold "$name.prof" >"$name.folded"
    prof-sample report --json "$name.prof" >"$name.json"
    rm "$name.prof"
}

record default split 4 400
record perf -e cycles -F 5k split 4 100
record signal -F 5k split 1 100 signal
record signed -F 5k split-signed 1 100
record static -F 5k split-static 2 100
record wall -e wall sleep 1
record slow -F 100k /usr/lib/prof-sample/prof-sample-workload scenario deep
record budget --max-overhead 0.5 split 1 1500

prof-sample doctor --json >doctor.json
prof-sample events --json PAPI_TOT_CYC PAPI_L1_DCM PAPI_L3_TCM >events.json
prof-sample stat -o ten.json --json --user -e PAPI_TOT_CYC,PAPI_TOT_INS,cycles,instructions \
    -e INST_RETIRED,perf::CYCLES,perf::CPU-CYCLES,perf::INSTRUCTIONS,PERF_COUNT_HW_CPU_CYCLES \
    -e PERF_COUNT_HW_INSTRUCTIONS sh -c 'split 2 200; split 1 200'
prof-sample stat -o missing.json --json -e PAPI_L1_DCM,PAPI_L3_TCM,branches split 1 10
prof-sample bench multiplex --quick --json >multiplex.json

sysctl -qw kernel.perf_event_max_sample_rate=2000
record throttled -e PAPI_TOT_CYC@100k split 4 100
prof-sample bench throttle --json --time 1ms -e PAPI_TOT_CYC@100k >sweep.json
