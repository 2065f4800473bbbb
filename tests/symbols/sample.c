/* The tests know this file's line numbers. */
#include <stdio.h>
#include <string.h>

static volatile long cell;

static inline __attribute__((always_inline)) void inner(void)
{
    cell *= 7;
}

static inline __attribute__((always_inline)) void middle(void)
{
    inner();
    cell += 2;
}

static __attribute__((noinline)) void hidden(void)
{
    middle();
    cell ^= 5;
}

int main(int argc, char **argv)
{
    for (int i = 0; i < argc; i++)
        hidden();
    return puts(argv[0] + strlen(argv[0])) < 0;
}

/* Hand-written code often has neither a size nor unwind rules. */
__asm__(".pushsection .text\n.type sizeless, %function\nsizeless: "
        "nop\nnop\nnop\nnop\nret\n.popsection");
