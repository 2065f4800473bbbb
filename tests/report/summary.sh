#!/bin/bash
# The screen after a run, and names that are looked up only when a recording is read.
# shellcheck source=tests/support/lib.sh
source "$SOURCE_DIR/tests/support/lib.sh"
exec </dev/null

cat >app.c <<'EOF'
#include <time.h>
int main(void)
{
    for (volatile long i = 0; i % 1000000 != 0 || clock() < CLOCKS_PER_SEC / 4; i++)
        continue;
}
EOF
$CC -O1 -o app app.c -Wl,--build-id=none

for output in prof-sample.prof "it's a \$file" -dash $'new\nline\xff'; do
    rm -f flame.html
    prof-sample -o "$output" ./app 2>summary
    expect_between 'lines' "$(wc -l <summary)" 10 24
    expect_match summary '% +main +app$'
    sed -n '/^next/,$s/^\(next\)\? *//p' summary >next
    bash -e next >shown 2>&1
    expect_match shown '% +main +app$'
    [[ -s flame.html ]] || fail "the printed commands made no flame graph: $(cat next)"
    mv -- "$output" app.prof
done
prof-sample -o /dev/null ./app 2>summary
expect_match summary '% +main +app$'
! grep ^next summary || fail 'there is no recording to go on with'

# With few samples, the advice fits the cause.
prof-sample -o /dev/null sleep 1 2>summary
expect_match summary '^note .*mostly waited, and -e wall'

# Cut before its names, a recording is named from the program, but never from another build of it.
size=$(stat -c %s app.prof)
while ((size > 0)) && head -c $((size -= 16)) app.prof >cut.prof && mv app elsewhere; do
    prof-sample fold cut.prof >folded 2>stderr
    mv elsewhere app
    grep -q ';main' folded || break
done
prof-sample fold cut.prof >folded 2>stderr
expect_match folded ';main '
expect_match stderr 'incomplete'
$CC -O1 -g -o app app.c -Wl,--build-id=none
prof-sample fold cut.prof >folded 2>stderr
expect_match stderr 'app has changed since the run'
expect_equal 'names from the wrong build' "$(folded_count folded ';main')" 0

# From outside, a thread that ends within a period gets no sample, however long the run.
need_perf
cat >brief.c <<'EOF'
#include <pthread.h>
#include <time.h>
static void *work(void *unused)
{
    for (const clock_t start = clock(); clock() < start + CLOCKS_PER_SEC / 1000;)
        for (volatile int i = 0; i < 10000; i++)
            continue;
    return unused;
}
int main(void)
{
    for (pthread_t thread; clock() < CLOCKS_PER_SEC / 2; pthread_join(thread, NULL))
        pthread_create(&thread, NULL, work, NULL);
}
EOF
$CC -static -pthread -o brief brief.c
prof-sample -o /dev/null -e cpu-time@20ms ./brief 2>summary
expect_match summary '^note .*since most is \[.*sample faster'
