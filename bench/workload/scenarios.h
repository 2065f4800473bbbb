/*
 * The targets of `bench overflow`. Each spends its time in scenario_first(), then a third as much
 * in scenario_second(). Those are exported, so that they keep their names when the program is
 * stripped.
 */
#pragma once

enum {
    SCENARIO_THREADS = 4,
    SCENARIO_MS = 200, /* The CPU time of both functions. */
};

/*
 * "plain"; "threads", which runs it in SCENARIO_THREADS of them; "faults", which adds page faults;
 * "fork", in the child and then in the parent; "exec", before and after; "deep", with the deepest
 * stack. Returns the exit status.
 */
int scenario_run(const char *name, char *program);

void scenario_first(void);
void scenario_second(void);
