#pragma once

/* From now on a forked child is sampled as a process of its own. */
void follow_forks(void);

/* What follow_forks() has fork() call, for a fork that runs no such hooks. They keep errno. */
void before_fork(void);
void after_fork_in_parent(void);
void after_fork_in_child(void);
