# shellcheck shell=bash
# Sourced by tests that need hardware counters of a known kind. It skips the test where they cannot
# be faked. Describe them with fake_cpu, fake_hybrid_cpu or fake_device, then use `faked`.
# shellcheck source=tests/support/json.sh
. "$SOURCE_DIR/tests/support/json.sh"
need unshare mount taskset
need_perf
compile fake_pmu tests/src/record/events/fake_pmu.c

DEVICES=$SCRATCH/devices
FAKE_OPTIONS=()
mkdir "$DEVICES"

# faked [OPTION...] COMMAND...: runs it with only the faked PMUs in sysfs, and logs what it opens in
# ./opened. fake_pmu.c has the options.
faked() {
    local namespaces=(--mount)
    ((EUID == 0)) || namespaces+=(--map-root-user)
    # shellcheck disable=SC2016 # The inner shell expands them.
    unshare "${namespaces[@]}" sh -c 'mount --bind "$0" /sys/bus/event_source/devices && exec "$@"' \
        "$DEVICES" "$SCRATCH/fake_pmu" -l opened "${FAKE_OPTIONS[@]}" "$@"
}
faked true 2>why || skip "cannot fake a PMU: $(cat why)"

# fake_device NAME TYPE [FILE=TEXT...]
fake_device() {
    local file
    mkdir -p "$DEVICES/$1"/{format,events}
    # libpfm4 tells a PMU by the second file.
    for file in "type=$2" perf_event_mux_interval_ms=4 "${@:3}"; do
        echo "${file#*=}" >"$DEVICES/$1/${file%%=*}"
    done
}
fake_device software 1

# fake_core NAME TYPE [FILE=TEXT...]: with the fields of Intel's event select register.
fake_core() {
    fake_device "$1" "$2" format/event=config:0-7 format/umask=config:8-15 format/edge=config:18 \
        format/inv=config:23 format/cmask=config:24-31 format/ldlat=config1:0-15 \
        events/instructions=event=0xc0 events/mem-loads=event=0xcd,umask=0x1,ldlat=3 "${@:3}"
}

fake_cpu() {
    fake_core cpu 4
}

# cpu_core (type 4) is processor $BIG_CPU, and cpu_atom (type 10) is $LITTLE_CPU. Keep the command
# on those two.
fake_hybrid_cpu() {
    read -r BIG_CPU LITTLE_CPU _ < <(python3 -c 'import os; print(*sorted(os.sched_getaffinity(0)))')
    [[ -n $LITTLE_CPU ]] || skip "a hybrid CPU takes two processors"
    fake_core cpu_core 4 "cpus=$BIG_CPU"
    fake_core cpu_atom 10 "cpus=$LITTLE_CPU"
    FAKE_OPTIONS=(-c "4:$BIG_CPU" -c "10:$LITTLE_CPU")
}

# opened FILTER FORMAT: the different hardware events in ./opened that pass the jq filter, each in
# the jq format, sorted, on one line.
opened() {
    jq -rs "map(select(.type != 1 and ($1)) | \"$2\") | unique | join(\" \")" opened
}
