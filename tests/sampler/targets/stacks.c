/* Programs whose stacks are small, borrowed, deep or misdescribed. */

#include "target.h"

#include <dlfcn.h>
#include <limits.h>
#include <setjmp.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <ucontext.h>

enum {
    PAGE = 1 << 16, /* A multiple of any page size. */
    CANARY = 0xa5,
};

/* A stack with nothing mapped below it or above it. */
static char *guarded(size_t size)
{
    const size_t room = (size + PAGE - 1) & -PAGE;
    char *block = mmap(NULL, room + 2 * PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(block != MAP_FAILED && mprotect(block + PAGE, room, PROT_READ | PROT_WRITE) == 0);
    return block + PAGE;
}

static bool is_untouched(const char *memory, size_t size)
{
    return memory[0] == (char)CANARY && memcmp(memory, memory + 1, size - 1) == 0;
}

static void run_fibre(void *stack, size_t size, void (*body)(void))
{
    ucontext_t caller, fibre;
    getcontext(&fibre);
    fibre.uc_stack = (stack_t){.ss_sp = stack, .ss_size = size};
    fibre.uc_link = &caller;
    makecontext(&fibre, body, 0);
    CHECK(swapcontext(&caller, &fibre) == 0);
}

FRAME static void fibre_body(void)
{
    work();
}

PROGRAM(on_fibres)
{
    run_fibre(guarded(1024), 1024, fibre_body);
    run_fibre(guarded(PAGE), PAGE, fibre_body);

    char frame[4 * PAGE];
    char *carved = (char *)(((uintptr_t)frame + PAGE - 1) & -PAGE);
    CHECK(mprotect(carved + PAGE, PAGE, PROT_NONE) == 0);
    run_fibre(carved, PAGE, fibre_body);
    CHECK(mprotect(carved + PAGE, PAGE, PROT_READ | PROT_WRITE) == 0);
}

FRAME static void *fill_stack(void *unused)
{
    pthread_attr_t attributes;
    void *bottom;
    size_t size;
    pthread_getattr_np(pthread_self(), &attributes);
    pthread_attr_getstack(&attributes, &bottom, &size);
    volatile char *filler = alloca((char *)&size - (char *)bottom - 1024);
    filler[0] = 1;
    work();
    return NULL;
}

FRAME static void *start_children(void *unused)
{
    const pid_t child = fork();
    if (child == 0) {
        work();
        execlp(self, self, "plain", NULL);
    }
    expect_success(child);
    return NULL;
}

PROGRAM(on_smallest_stacks)
{
    pthread_join(start_thread(fill_stack, NULL, PTHREAD_STACK_MIN), NULL);
    pthread_join(start_thread(start_children, NULL, PTHREAD_STACK_MIN), NULL);
}

static stack_t altstack;

static void set_altstack(size_t size)
{
    altstack = (stack_t){.ss_sp = guarded(size), .ss_size = size};
    CHECK(sigaltstack(&altstack, NULL) == 0);
}

FRAME static void work_on_altstack(int number)
{
    stack_t seen;
    CHECK(sigaltstack(NULL, &seen) == 0 && seen.ss_flags == SS_ONSTACK);
    CHECK(seen.ss_sp == altstack.ss_sp && seen.ss_size == altstack.ss_size);
    CHECK((size_t)((char *)&seen - (char *)altstack.ss_sp) < altstack.ss_size);
    CHECK(sigaltstack(&altstack, NULL) == -1 && errno == EPERM);
    work();
}

PROGRAM(on_altstacks)
{
    stack_t seen;
    CHECK(sigaltstack(NULL, &seen) == 0 && seen.ss_flags == SS_DISABLE);
    handle(SIGUSR1, work_on_altstack, SA_ONSTACK);
    const size_t sizes[] = {LEAST_SIGNAL_STACK + 1024, 1 << 20};
    for (size_t i = 0; i < 2; i++) {
        set_altstack(sizes[i]);
        raise(SIGUSR1);
        CHECK(sigaltstack(NULL, &seen) == 0 && seen.ss_flags == 0);
    }
}

/* Memory that was given as an alternate stack is the program's until a signal of its own comes. */
PROGRAM(reuses_altstack)
{
    set_altstack(1 << 20);
    memset(altstack.ss_sp, CANARY, altstack.ss_size);
    work();
    CHECK(is_untouched(altstack.ss_sp, altstack.ss_size));
    munmap(altstack.ss_sp, altstack.ss_size);
    work();
}

static sigjmp_buf recovery;

static void recover(int number)
{
    siglongjmp(recovery, 1);
}

FRAME static size_t descend(size_t depth, void (*at_bottom)(void))
{
    volatile char frame[64] = {0};
    if (depth == 0)
        at_bottom();
    return depth == 0 ? 0 : descend(depth - 1, at_bottom) + frame[0];
}

FRAME static void *overflow_often(void *unused)
{
    set_altstack(USUAL_SIGNAL_STACK);
    for (volatile int round = 0; round < 2000; round++)
        if (sigsetjmp(recovery, true) == 0)
            descend(SIZE_MAX, abort);
    work();
    return NULL;
}

PROGRAM(survives_overflow)
{
    handle(SIGSEGV, recover, SA_ONSTACK);
    pthread_join(start_thread(overflow_often, NULL, PTHREAD_STACK_MIN + PAGE), NULL);
}

PROGRAM(deep)
{
    descend(1000, work);
    descend(20000, work);
}

FRAME static void fixed_rounds(void)
{
    spin(30000000);
}

/* Each sample is as dear as can be, and only real progress ends it. */
PROGRAM(deep_and_finite)
{
    descend(20000, fixed_rounds);
}

/* Each counts its argument down. */
/* Through the global offset table, aarch64 would find all of these at one address. */
#pragma GCC visibility push(hidden)
void no_cfi(long rounds), wrong_cfi(long rounds), wild_registers(long rounds),
    long_reach(long rounds);
extern const char no_cfi_end[];
#pragma GCC visibility pop

#define FUNCTION(name, body)                                                                       \
    __asm__(".text\n.type " #name ", %function\n" #name ":\n" body "\n" #name "_end:\n"            \
            ".size " #name ", . - " #name)

#if defined(__x86_64__)
#define COUNT_DOWN "1: dec %rdi\n jnz 1b\n"
FUNCTION(wild_registers, ".cfi_startproc\n mov %rsp, %rax\n mov %rbp, %rdx\n"
                         "2: imul $0x12345679, %rdi, %rsp\n shl $3, %rsp\n mov %rsp, %rbp\n"
                         "dec %rdi\n jnz 2b\n mov %rax, %rsp\n mov %rdx, %rbp\n ret\n.cfi_endproc");
#else
#define COUNT_DOWN "1: subs x0, x0, 1\n b.ne 1b\n"
FUNCTION(wild_registers, ".cfi_startproc\n mov x1, sp\n mov x2, x29\n mov x3, x30\n"
                         "2: lsl x29, x0, 20\n mov sp, x29\n mov x30, x29\n subs x0, x0, 1\n"
                         "b.ne 2b\n mov sp, x1\n mov x29, x2\n mov x30, x3\n ret\n.cfi_endproc");
#endif
FUNCTION(no_cfi, COUNT_DOWN "ret");
FUNCTION(wrong_cfi,
         ".cfi_startproc\n.cfi_def_cfa_offset 0x7000000\n" COUNT_DOWN "ret\n.cfi_endproc");

FUNCTION(long_reach, ".cfi_startproc\n.cfi_def_cfa_offset 0x4000\n" COUNT_DOWN "ret\n.cfi_endproc");

static void repeat(void (*count_down)(long))
{
    FOR_CPU_MS (WORK_MS)
        count_down(100000);
}

PROGRAM(in_assembly)
{
    repeat(no_cfi);
    repeat(wrong_cfi);
    repeat(wild_registers);
}

static void reach_often(void)
{
    repeat(long_reach);
}

/* The fibre and the guard above it are part of the thread's own stack, and the rule leads there. */
PROGRAM(on_guarded_fibre)
{
    char area[3 * PAGE];
    char *const guard = (char *)((uintptr_t)memset(area, 0, sizeof area) & -PAGE) + 2 * PAGE;
    CHECK(mprotect(guard, PAGE, PROT_NONE) == 0);
    run_fibre(guard - PAGE, PAGE, reach_often);
    CHECK(mprotect(guard, PAGE, PROT_READ | PROT_WRITE) == 0);
}

static void *load_and_unload_for_ever(void *unused)
{
    for (;;)
        dlclose(dlopen("sampler-silent.so", RTLD_NOW));
    return NULL;
}

/* With the argument, other threads unmap the libraries that a search for that code would meet. */
PROGRAM(in_generated_code)
{
    char *code = guarded(PAGE);
    memcpy(code, (const void *)no_cfi, no_cfi_end - (const char *)no_cfi);
    __builtin___clear_cache(code, code + PAGE);
    CHECK(mprotect(code, PAGE, PROT_EXEC) == 0);
    if (argument != NULL)
        start_thread(load_and_unload_for_ever, NULL, 0);
    repeat((void (*)(long))code);
    if (argument != NULL)
        _exit(0);
}
