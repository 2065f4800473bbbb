#!/bin/bash
# Samples stand under the name that their thread had at the time, and it is still one thread.
# shellcheck source=tests/support/lib.sh
. "$SOURCE_DIR/tests/support/lib.sh"

compile renamed tests/src/record/programs/renamed.c

# expect_names OPTION...
expect_names() {
    prof-sample -q "$@" -o r.prof ./renamed
    prof-sample fold --threads r.prof >folded
    for task in by_itself by_prctl by_syscall by_another; do
        expect_equal "$*: the names of $task" \
            "$(grep -E ";work;${task}[; ]" folded | sed 's/^renamed;//; s/ .*//' | sort -u)" $task
    done
    expect_equal "$*: threads" "$(json r.prof .thread_count)" 2
    expect_equal "$*: rows for the worker" \
        "$(prof-sample report --by thread r.prof | grep -Ec '(by_[a-z]+|_nap) \(')" 1
}

expect_names --source timer
need_perf
expect_names --source outside

prof-sample -q -e wall -o r.prof ./renamed 2>why || skip "$(cat why)"
prof-sample fold --threads r.prof >folded
expect_between "the first nap's share" "$(folded_percent folded ';first_nap ' '_nap ')" 25 75
