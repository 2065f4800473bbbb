/* Which rank of which parallel job we are, from what its launcher put in the environment. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct rank {
    uint32_t number;
    uint32_t count; /* 0 if the launcher does not say. */
    char *job;      /* The same in all of a job's ranks. Free it with g_free(). */
};

/* Fills in *rank. False, with *rank zeroed, outside a job. */
bool rank_detect(struct rank *rank);

/* Sets *number to the rank of a process with that environment. False outside a job. */
bool rank_number_in(char **environment, uint32_t *number);
