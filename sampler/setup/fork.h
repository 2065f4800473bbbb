#pragma once

/* From now on a forked child is sampled as a process of its own. */
void follow_forks(void);
