/* Two threads of OpenMP where it is built with that, and an overflow for a sanitizer to find. */

#include <stdio.h>
#include <stdlib.h>

__attribute__((noinline)) unsigned long crunch(unsigned long state)
{
    for (long round = 0; round < 30000000; round++)
        state = state * state + 1;
    return state;
}

int main(int argc, char **argv)
{
    unsigned long sum = 0;
#pragma omp parallel for num_threads(2) reduction(+ : sum)
    for (int part = 0; part < 2; part++)
        sum += crunch(part);
    printf("%lu\n", sum);
    volatile char *block = malloc(1);
    block[argc - 1] = 0;
    free((char *)block);
    return 0;
}
