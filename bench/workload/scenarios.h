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
 * Runs the two functions and returns the exit status. `name` says how: "plain", once; "threads", in
 * each of SCENARIO_THREADS threads; "faults", after making page faults; "fork", in a child and then
 * in the parent; "exec", before and after an exec of `program`, which is this one's path; "deep",
 * under SLICES_MOST_DEPTH frames.
 */
int scenario_run(const char *name, char *program);

void scenario_first(void);
void scenario_second(void);
