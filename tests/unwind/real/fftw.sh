#!/usr/bin/env bash
# FFTW's planner and codelets.
# shellcheck source=tests/unwind/real/lib.sh
. "$SOURCE_DIR/tests/unwind/real/lib.sh"

build FFTW "$CC" -x c - -lfftw3 <<'END'
#include <fftw3.h>
#include <string.h>
#include <time.h>

int main(void)
{
    static fftw_complex data[1 << 16];
    for (int n = 1000; clock() < CLOCKS_PER_SEC / 2; n = n * 7 % 65521) {
        const fftw_plan plan = fftw_plan_dft_1d(n, data, data, FFTW_FORWARD, FFTW_ESTIMATE);
        for (int i = 0; i < 10; i++)
            fftw_execute(plan);
        fftw_destroy_plan(plan);
    }
    return 0;
}
END
expect_whole FFTW '.*(;main|_dl_|exit)' ./app
