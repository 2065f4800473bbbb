/*
 * Regions in C, with a profile that needs no launcher.
 *
 *     cc -O2 -g heat.c -o heat $(pkg-config --cflags --libs prof-sample)
 *     ./heat                                       prints its own profile
 *     prof-sample ./heat && prof-sample report     adds the samples of each region
 */

#include <prof-sample.h>

enum {
    CELLS = 100000,
    STEPS = 200,
};

static double rod[2][CELLS];

static void diffuse(const double *from, double *to)
{
    PROF_FUNCTION();
    for (int i = 1; i < CELLS - 1; i++)
        to[i] = (from[i - 1] + from[i] + from[i + 1]) / 3;
}

int main(void)
{
    prof_profile *profile = prof_profile_create();
    prof_profile_start(profile);
    prof_metadata_set_int("cells", CELLS);

    PROF_BEGIN("set up");
    for (int i = 0; i < CELLS; i++)
        rod[0][i] = i % 100;
    PROF_END("set up");

    PROF_LOOP_BEGIN("steps");
    for (int step = 0; step < STEPS; step++) {
        PROF_ITERATION("steps", step);
        diffuse(rod[step % 2], rod[(step + 1) % 2]);
    }
    PROF_LOOP_END("steps");

    printf("middle of the rod: %.2f\n", rod[0][CELLS / 2]);
    const int status = prof_profile_print(profile, NULL, stdout);
    prof_profile_destroy(profile);
    return status != 0;
}
