#!/usr/bin/env bash
# Stacks and names through more libraries than the launcher may have descriptors.
# shellcheck source=tests/support/lib.sh
. "$SOURCE_DIR/tests/support/lib.sh"

COUNT=3000
# shellcheck disable=SC2086 # CC may hold a wrapper or flags.
$CC -O2 -shared -fPIC -o work.so -x c - <<<'void work(void) { for (volatile int i = 0; i < 200000; i++); }'
# shellcheck disable=SC2086
$CC -O2 -o load -x c - -ldl <<END
#include <dlfcn.h>
#include <stdio.h>

int main(void)
{
    for (int i = 0; i < $COUNT; i++) {
        char path[32];
        sprintf(path, "./%d.so", i);
        ((void (*)(void))dlsym(dlopen(path, RTLD_NOW), "work"))();
    }
    return 0;
}
END
seq -f %g.so 0 $((COUNT - 1)) | xargs -n 200 sh -c 'tee "$@" <work.so >/dev/null' -

ulimit -n 256
for source in auto outside; do
    [[ $source != outside ]] || need_perf
    prof-sample -q -e cpu-time --source $source -o many.prof ./load
    prof-sample fold many.prof >folded
    expect_between "$source: whole" "$(folded_percent folded '^load;_start;' ';_start|broken')" 99 100
    expect_between "$source: named" "$(folded_percent folded ';main;work$' ';main;(work|[0-9]+\.so[^;]*)$')" 100 100
done
