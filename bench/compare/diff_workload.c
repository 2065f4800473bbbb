/*
 * A fixed amount of work in four functions of different character, so that its time drifts with
 * the machine as a real program's does.
 *
 *     diff_workload ROUNDS HASH SORT SOLVE WALK
 *
 * Each of the last four is a function's steps over the whole run. One round runs the functions as
 * four phases; many rounds interleave them.
 */

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    STEP = 4096,
    TABLE_SIZE = 1 << 16,
    SORTED_SIZE = 128,
};

static uint32_t table[TABLE_SIZE];
static volatile uint64_t sink = 1;

static inline uint64_t mix(uint64_t value)
{
    return (value ^ value >> 29) * 0x9e3779b97f4a7c15U + 1;
}

__attribute__((noinline)) static void hash(long steps)
{
    uint64_t value = sink;
    for (long i = 0; i < steps * STEP; i++)
        value = mix(value);
    sink = value;
}

__attribute__((noinline)) static void sort(long steps)
{
    uint64_t items[SORTED_SIZE], value = sink;
    for (long step = 0; step < steps; step++) {
        for (int i = 0; i < SORTED_SIZE; i++) {
            value = mix(value);
            int place = i;
            for (; place > 0 && items[place - 1] > value; place--)
                items[place] = items[place - 1];
            items[place] = value;
        }
        sink = items[0];
    }
}

__attribute__((noinline)) static void solve(long steps)
{
    double value = (double)sink;
    for (long i = 0; i < steps * STEP; i++)
        value = value * 0.5 + 1;
    sink = (uint64_t)value;
}

__attribute__((noinline)) static void walk(long steps)
{
    uint32_t place = (uint32_t)sink % TABLE_SIZE;
    for (long i = 0; i < steps * STEP; i++)
        place = table[place];
    sink = place;
}

int main(int argc, char **argv)
{
    void (*const functions[])(long) = {hash, sort, solve, walk};
    if (argc != 6) {
        fputs("usage: diff_workload ROUNDS HASH SORT SOLVE WALK\n", stderr);
        return EXIT_FAILURE;
    }
    for (uint32_t i = 0; i < TABLE_SIZE; i++)
        table[i] = (i * 40505 + 1) % TABLE_SIZE;
    const long rounds = strtol(argv[1], NULL, 10);
    for (long round = 0; round < rounds; round++)
        for (int i = 0; i < 4; i++)
            functions[i](strtol(argv[2 + i], NULL, 10) / rounds);
    return EXIT_SUCCESS;
}
