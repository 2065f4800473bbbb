#!/bin/bash
# Recordings that a released version wrote read as they did then. released/README.md has the rules.
# shellcheck source=tests/support/lib.sh
. "$SOURCE_DIR/tests/support/lib.sh"
need jq

# What a recording holds, and nothing that a later version may work out differently from it.
contents() {
    prof-sample report --json "$1" >report.json
    jq -c '{command, host, job, complete, exit_status, run_count, process_count, thread_count,
            elapsed_seconds, user_seconds, system_seconds, launcher_cpu_seconds, metadata, warnings},
        (.events[] | {name, source, reason, unit, threshold, total, samples, interrupts, handler_ns}),
        (.regions[]? | {path, kind, visits, inclusive_seconds, min_seconds, max_seconds, samples})' \
        report.json
    local event
    for event in $(jq -r '.events[].name' report.json); do
        echo "stacks of $event"
        prof-sample fold --threads --regions -e "$event" "$1"
        echo "lines of $event"
        prof-sample report --json --by line -e "$event" "$1" |
            jq -c '.lines[] | select(.self > 0) | [.name, .file, .line, .self * 1]' | sort
    done
    if [[ $1 == *trace.prof ]]; then
        prof-sample trace "$1"
    elif [[ $1 != *merged.prof ]]; then
        echo "stacks from 50 to 100 ms"
        prof-sample fold --time 50ms-100ms -e "$(jq -r .event report.json)" "$1"
    fi
}

cp -r "$SOURCE_DIR/tests/format/released" .
chmod -R u+w released
for expected in released/*/*.expected; do
    contents "${expected%.expected}" >actual
    diff "$expected" actual || fail "${expected%.expected} no longer reads as it did"
    echo "${expected%.expected}: $(wc -l <actual) lines agree"
done

# A later version also has to take them as input to what it writes.
for version in released/*/; do
    prof-sample merge -q -o re-merged.prof "$version/job"
    diff <(contents re-merged.prof | sort) <(sort "$version/merged.prof.expected") ||
        fail "$version/job merges into other figures than it did"
done
