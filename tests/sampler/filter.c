/* The judge of seccomp filters against the kernel, which runs random ones in a child. */

#include <glib.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "sampler/wrap/filter.h"
#include "tests/support/suite.h"

enum {
    LENGTH = 10,
    ARGUMENT_VALUES = 4,
    REFUSED = 1,
};

/* They ignore their arguments. */
static const uint32_t CALLS[] = {SYS_getuid, SYS_getgid, SYS_getppid};

static uint32_t below(GRand *chance, size_t limit)
{
    return (uint32_t)g_rand_int_range(chance, 0, (gint32)limit);
}

/* `left` instructions follow it. */
static struct sock_filter some_step(GRand *chance, size_t left)
{
    static const uint32_t ACTIONS[] = {SECCOMP_RET_ALLOW, SECCOMP_RET_ALLOW, SECCOMP_RET_ERRNO | 1,
                                       SECCOMP_RET_KILL_PROCESS};
    static const uint16_t TESTS[] = {BPF_JEQ, BPF_JGT, BPF_JGE, BPF_JSET};
    const uint32_t value = g_rand_boolean(chance) ? CALLS[below(chance, G_N_ELEMENTS(CALLS))]
                                                  : below(chance, ARGUMENT_VALUES);
    switch (left == 0 ? 0 : below(chance, 7)) {
    case 0:
        return (struct sock_filter)BPF_STMT(BPF_RET, ACTIONS[below(chance, G_N_ELEMENTS(ACTIONS))]);
    case 1:
        return (struct sock_filter)BPF_STMT(BPF_LD | BPF_ABS, offsetof(struct seccomp_data, nr));
    case 2:
        return (struct sock_filter)BPF_STMT(BPF_LD | BPF_ABS, offsetof(struct seccomp_data, args));
    case 3:
        return (struct sock_filter)BPF_STMT(BPF_ALU | (g_rand_boolean(chance) ? BPF_AND : BPF_ADD),
                                            value);
    default:
        return (struct sock_filter)BPF_JUMP(BPF_JMP | TESTS[below(chance, G_N_ELEMENTS(TESTS))],
                                            value, below(chance, left), below(chance, left));
    }
}

static int status_under(const struct sock_fprog *filter)
{
    const pid_t child = fork();
    if (child == 0) {
        prctl(PR_SET_DUMPABLE, 0);
        if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0 ||
            prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, filter) != 0)
            _exit(REFUSED);
        for (size_t i = 0; i < G_N_ELEMENTS(CALLS); i++)
            for (long argument = 0; argument < ARGUMENT_VALUES; argument++)
                syscall(CALLS[i], argument);
        syscall(SYS_exit, 0);
    }
    int status = -1;
    waitpid(child, &status, 0);
    return status;
}

START_TEST(what_is_called_harmless_kills_nothing)
{
    g_autoptr(GRand) chance = g_rand_new_with_seed((guint32)_i);
    unsigned harmless = 0, fatal = 0;
    for (int round = 0; round < 300; round++) {
        struct sock_filter steps[LENGTH] = {
            BPF_STMT(BPF_LD | BPF_ABS, offsetof(struct seccomp_data, nr)),
            BPF_JUMP(BPF_JMP | BPF_JEQ, SYS_exit, 0, 1), BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW)};
        for (size_t i = 3; i < LENGTH; i++)
            steps[i] = some_step(chance, LENGTH - 1 - i);
        const struct sock_fprog filter = {LENGTH, steps};
        const int status = status_under(&filter);
        ck_assert_msg(!WIFEXITED(status) || WEXITSTATUS(status) == 0,
                      "the kernel refused a filter");
        ck_assert_msg(status == 0 || !filter_is_harmless(&filter), "round %d", round);
        harmless += filter_is_harmless(&filter);
        fatal += status != 0;
    }
    ck_assert_uint_gt(harmless, 30);
    ck_assert_uint_gt(fatal, 30);
}
END_TEST

Suite *make_suite(void)
{
    Suite *suite = suite_create("filter");
    TCase *cases = tcase_create("filter");
    tcase_set_timeout(cases, 60);
    tcase_add_loop_test(cases, what_is_called_harmless_kills_nothing, 0, 2);
    suite_add_tcase(suite, cases);
    return suite;
}
