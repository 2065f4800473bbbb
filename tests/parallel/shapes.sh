#!/usr/bin/env bash
# Which threads count as parallel, and what a stripped runtime's waits are called.
# shellcheck source=tests/parallel/lib.sh
. "$SOURCE_DIR/tests/parallel/lib.sh"

# A stripped runtime's entry points leave no frames here.
cat >runtime.c <<'END'
int main(int argc, char **argv)
{
#pragma omp parallel for schedule(dynamic, 1) num_threads(2)
    for (int i = 0; i < (argc == 1 ? 30000000 : 100); i++)
        if (argc > 1)
#pragma omp critical
            for (volatile int j = 0; j < 5000000; j++);
    return 0;
}
END
# shellcheck disable=SC2086 # CC may hold a wrapper or flags.
$CC -O2 -fopenmp -o runtime runtime.c || skip "the compiler has no OpenMP"
# against_waiting ACTIVITY [ARGUMENT]: its share of itself and OpenMP's waiting.
against_waiting() {
    OMP_WAIT_POLICY=active prof-sample -q -e cpu-time -o run.prof ./runtime "${@:2}"
    jq -n "$(activity run.prof "$1") | 100 * . / (. + $(activity run.prof 'OpenMP waiting'))"
}
expect_between "a fine schedule" "$(against_waiting 'OpenMP overhead')" 70 100
expect_between "a critical section" "$(against_waiting lock contended)" 70 100

cat >shapes.c <<'END'
#include <pthread.h>

#include "tests/parallel/burn.h"

static void *work(void *us)
{
    return (void *)BURN((long)us);
}

SEPARATE void alone(long us)
{
#pragma omp parallel if (0)
    BURN(us);
}

int main(int argc, char **argv)
{
    pthread_t threads[2];
    const int count = argv[1][0] - '0';
#pragma omp parallel num_threads(2) if (count == 0)
    BURN(4000);
    BURN(50000);
    for (int i = 0; i < count; i++)
        pthread_create(&threads[i], NULL, work, (void *)200000);
    for (int i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
    alone(count == 0 ? 400000 : 50000);
    return 0;
}
END
# shellcheck disable=SC2086
$CC -O2 -fopenmp -pthread -I"$SOURCE_DIR" -o shapes shapes.c
for count in 0:2 1:null 2:2; do
    OMP_WAIT_POLICY=passive prof-sample -q -e cpu-time -o run.prof ./shapes "${count%:*}"
    expect_equal "threads at once, with ${count%:*} started and joined" "$(json run.prof .efficiency.threads)" "${count#*:}"
done
OMP_WAIT_POLICY=active prof-sample -q -e cpu-time -o run.prof ./shapes 0
prof-sample fold run.prof >folded
expect_between "an idle worker" "$(folded_count folded 'waiting')" 50 10000
expect_equal "the same, under a region that it does not serve" "$(folded_count folded ';alone;.*waiting')" 0
expect_equal "what it waits for" "$(prof-sample report --json --blame run.prof | jq '.functions[0].name | test("alone")')" true

# Different programs, even side by side.
compile split examples/split.c
cp split other
prof-sample -q -e cpu-time -o run.prof sh -c './split 0.3 & ./other 0.2; wait' >/dev/null
expect_equal "their efficiency" "$(json run.prof .efficiency)" null
expect_equal "their balance" "$(prof-sample report --json --balance process run.prof | jq .balance.count)" 1
expect_status 125 prof-sample report --blame run.prof
expect_match stderr 'side by side'
