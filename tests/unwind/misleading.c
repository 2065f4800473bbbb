/*
 * Stacks that invite a wrong caller. main() calls outer() through a pointer, which keeps a frame
 * pointer and calls middle(), which calls the function that the argument names.
 */

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#define SEPARATE __attribute__((noinline))

void forgets_frame(void), hides_stack_pointer(void);
extern const char frameless_loop[], frameless_loop_end[];
static volatile long sink;

/* Leaves its return addresses in what will be the leaf's frame. */
SEPARATE static void decoy(int depth)
{
    if (depth > 0)
        decoy(depth - 1);
    sink++;
}

/* Its cases lead only to one another. */
SEPARATE static void interpret(void)
{
    volatile char frame[400];
    static void *const cases[] = {&&count, &&test, &&end};
    static volatile int next;
    long left = 40000000;
    frame[0] = 0;
    goto *cases[next];
count:
    left--;
    goto *cases[next + 1];
test:
    goto *cases[next + 2 * (left == 0)];
end:
    sink += frame[0];
}

static void (*generate(void))(void)
{
    char *code =
        mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return memcpy(code + 64, frameless_loop, (size_t)(frameless_loop_end - frameless_loop));
}

SEPARATE static void middle(const char *name)
{
    void (*const leaf)(void) = strcmp(name, "forgets_frame") == 0         ? forgets_frame
                               : strcmp(name, "hides_stack_pointer") == 0 ? hides_stack_pointer
                               : strcmp(name, "interpret") == 0           ? interpret
                                                                          : generate();
    decoy(40);
    leaf();
    sink++;
}

SEPARATE static void outer(const char *name)
{
    middle(strdupa(name));
    sink++;
}

int main(int argc, char **argv)
{
    void (*volatile through_pointer)(const char *) = outer;
    through_pointer(argv[argc - 1]);
    exit(0);
}
