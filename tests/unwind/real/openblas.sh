#!/usr/bin/env bash
# Each family of OpenBLAS's kernels that this processor runs.
# shellcheck source=tests/unwind/real/lib.sh
. "$SOURCE_DIR/tests/unwind/real/lib.sh"

build OpenBLAS "$CC" -x c - -l:libopenblas.so.0 <<'END'
#include <stdlib.h>
#include <time.h>

typedef void gemm(char *, char *, int *, int *, int *, void *, void *, int *, void *, int *, void *,
                  void *, int *);
gemm sgemm_, dgemm_, cgemm_, zgemm_;

int main(void)
{
    int n = 300;
    void *a = calloc(n * n, 16), *c = calloc(n * n, 16);
    float ones[] = {1, 1, 1, 1};
    gemm *const each[] = {sgemm_, dgemm_, cgemm_, zgemm_};
    for (int i = 0; clock() < CLOCKS_PER_SEC * 2 / 3; i++)
        each[i % 4]("N", i & 4 ? "T" : "N", &n, &n, &n, ones, a, &n, a, &n, ones, c, &n);
    return 0;
}
END

export OPENBLAS_NUM_THREADS=1
for entry in Prescott:pni Core2:ssse3 Barcelona:sse4a Nehalem:sse4_2 Sandybridge:avx Haswell:avx2 \
    Zen:avx2 SkylakeX:avx512vl Cooperlake:avx512_bf16 ARMV8:asimd; do
    if grep -qw "${entry#*:}" /proc/cpuinfo; then
        OPENBLAS_CORETYPE=${entry%:*} expect_whole "${entry%:*}" '.*(;main|_dl_|exit)' ./app
    fi
done
