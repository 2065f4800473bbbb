/*
 * The targets of `bench overflow`. Each spends its time in scene_first(), then a third as much in
 * scene_second(). Those are exported, so that they keep their names when the program is stripped.
 */
#pragma once

enum {
    SCENE_THREADS = 4,
    SCENE_MS = 200, /* The CPU time of both functions. */
};

/*
 * "plain"; "threads", which runs it in SCENE_THREADS of them; "faults", which adds page faults;
 * "fork", in the child and then in the parent; "exec", before and after; "deep", with the deepest
 * stack. Returns the exit status.
 */
int scene_play(const char *name, char *program);

void scene_first(void);
void scene_second(void);
