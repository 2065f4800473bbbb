#include "report/rows/units.h"

#include "base/pair_map.h"

static uint32_t rank_of_run(const struct profile_run *run)
{
    return run->job != NULL ? run->rank : NO_RANK;
}

struct units *units_new(const struct profile *profile, enum unit_kind kind)
{
    const uint32_t most = profile->thread_count + profile->run_count;
    struct units *units = g_new0(struct units, 1);
    units->kind = kind;
    units->of_thread = g_new0(uint32_t, most);
    units->run = g_new0(uint32_t, most);
    units->rank = g_new0(uint32_t, most);
    units->last_thread = g_new0(uint32_t, most);

    struct pair_map ids = {0};
    for (uint32_t run = 0; kind == UNIT_RANK && run < profile->run_count; run++) {
        units->run[pair_map_intern(&ids, run, rank_of_run(&profile->runs[run]), run + 1) - 1] = run;
        units->rank[run] = rank_of_run(&profile->runs[run]);
    }
    for (uint32_t i = 0; i < profile->thread_count; i++) {
        const struct profile_thread *thread = &profile->threads[i];
        const uint32_t id = kind == UNIT_THREAD    ? thread->tid
                            : kind == UNIT_PROCESS ? thread->pid
                                                   : thread->rank;
        const uint32_t unit = pair_map_intern(&ids, thread->run, id, (uint32_t)ids.count + 1) - 1;
        units->of_thread[i] = unit;
        units->run[unit] = thread->run;
        units->rank[unit] = thread->rank;
        units->last_thread[unit] = i;
    }
    units->count = (uint32_t)ids.count;
    pair_map_clear(&ids);
    return units;
}

void units_free(struct units *units)
{
    g_free(units->of_thread);
    g_free(units->run);
    g_free(units->rank);
    g_free(units->last_thread);
    g_free(units);
}

json_t *units_describe(const struct profile *profile, const struct units *units, uint32_t unit)
{
    const struct profile_run *run = &profile->runs[units->run[unit]];
    const uint32_t rank = units->rank[unit];
    json_t *row = json_object();
    if (units->kind == UNIT_RANK) {
        row_set(row, "name",
                rank != NO_RANK
                    ? json_sprintf("rank %u", rank)
                    : json_string(units->count > profile->run_count ? "no rank" : run->path));
        row_set_text(row, "host", run->host);
    } else {
        struct profile_thread thread = profile->threads[units->last_thread[unit]];
        if (units->kind == UNIT_PROCESS) {
            thread.name = thread.program;
            thread.tid = thread.pid;
        }
        g_autofree char *label = profile_thread_label(&thread, run);
        row_set_text(row, "name", label);
        row_set_text(row, "program", thread.program);
        row_set_count(row, "pid", thread.pid);
        if (units->kind == UNIT_THREAD)
            row_set_count(row, "tid", thread.tid);
    }
    if (rank != NO_RANK)
        row_set_count(row, "rank", rank);
    return row;
}

const char *units_kind_name(enum unit_kind kind)
{
    return kind == UNIT_THREAD ? "thread" : kind == UNIT_PROCESS ? "process" : "rank";
}
