#include "src/record/recorder/recorder.h"

#include "base/clock.h"

static const enum marker MARKERS[REMAINDER_COUNT] = {
    [REMAINDER_KERNEL] = MARKER_KERNEL,           [REMAINDER_LOST] = MARKER_LOST,
    [REMAINDER_THROTTLED] = MARKER_THROTTLED,     [REMAINDER_START_UP] = MARKER_START_UP,
    [REMAINDER_THREAD_TAIL] = MARKER_THREAD_TAIL, [REMAINDER_UNARMED] = MARKER_UNARMED,
    [REMAINDER_NOT_COUNTED] = MARKER_NOT_COUNTED, [REMAINDER_PROFILER] = MARKER_PROFILER,
};

struct recorder *recorder_new(struct session *session, const struct plan *plan,
                              struct writer *writer, uint64_t start_ns, const char *only_region)
{
    struct recorder *recorder = g_new(struct recorder, 1);
    *recorder = (struct recorder){
        .plan = plan,
        .session = session,
        .writer = writer,
        .modules = modules_new(session->shared, writer),
        .regions =
            regions_new(session->region_area, session->region_area != NULL ? REGION_AREA_SIZE : 0,
                        writer, only_region),
        .thread_names = thread_names_new(writer),
        .placement = placement_new(writer),
        .start_ns = start_ns,
        .only_region = only_region,
        .last_activity_ns = start_ns,
    };
    recorder->stacks = stacks_new(&session->published->table, recorder->modules, writer);
    return recorder;
}

uint32_t recorder_add_thread(struct recorder *recorder, const struct new_thread *thread)
{
    const uint32_t id = writer_add_thread(recorder->writer, &thread->names);
    recorder->thread_count++;
    if (!thread->has_own_pids)
        placement_add_thread(recorder->placement, id, thread->names.pid, thread->names.tid);
    if (thread->names.tid == thread->names.pid)
        modules_begin_program(recorder->modules, thread->names.pid, thread->start_ns);
    if (recorder->watcher != NULL)
        recorder->watcher->on_thread(thread, id, recorder->watcher->context);
    return id;
}

void recorder_note_activity(struct recorder *recorder, uint32_t tid)
{
    recorder->last_activity_ns = monotonic_ns();
    if (recorder->watcher != NULL)
        recorder->watcher->on_activity(tid, recorder->watcher->context);
}

static void write_sample(struct recorder *recorder, struct recording_sample sample,
                         struct region_path outer)
{
    /* A process in a time namespace has a clock of its own. */
    sample.time_ns = MIN(sample.time_ns - recorder->start_ns, monotonic_ns() - recorder->start_ns);
    const struct region_path path = regions_resolve_within(recorder->regions, outer, sample.region);
    sample.region = path.id;
    if (path.is_kept)
        writer_add_sample(recorder->writer, &sample);
}

void recorder_add_wait(struct recorder *recorder, struct recording_sample sample)
{
    write_sample(recorder, sample, (struct region_path){0});
}

void recorder_add_worker_sample(struct recorder *recorder, struct recording_sample sample,
                                struct region_path outer)
{
    recorder->sampled_weight[sample.event] += sample.weight;
    placement_note_sample(recorder->placement, sample.thread);
    write_sample(recorder, sample, outer);
}

void recorder_add_sample(struct recorder *recorder, struct recording_sample sample)
{
    recorder_add_worker_sample(recorder, sample, (struct region_path){0});
}

static void add_marked(struct recorder *recorder, uint32_t thread, uint32_t event,
                       unwind_frame caller, enum marker marker, uint64_t weight)
{
    if (weight != 0)
        recorder_add_wait(recorder,
                          (struct recording_sample){
                              monotonic_ns(), weight, thread, event,
                              .stack = stacks_intern_marker(recorder->stacks, caller, marker)});
}

void recorder_add_remainder(struct recorder *recorder, uint32_t thread, uint32_t event,
                            unwind_frame caller, enum remainder cause, uint64_t weight)
{
    recorder->sums[event].remainders[cause] += weight;
    add_marked(recorder, thread, event, caller, MARKERS[cause], weight);
}

static uint64_t weight_accounted(const struct recorder *recorder, uint32_t event)
{
    uint64_t accounted = recorder->sampled_weight[event] + recorder->sums[event].paused_weight;
    for (size_t cause = 0; cause < REMAINDER_COUNT; cause++)
        accounted += recorder->sums[event].remainders[cause];
    return accounted;
}

/* The CPU time that the event's weights stand for. */
static uint64_t time_accounted(const struct recorder *recorder, uint32_t event,
                               const struct recording_totals *totals)
{
    const struct event_config *config = &recorder->plan->config.events[event];
    if (config->is_time)
        return weight_accounted(recorder, event);
    if (recorder->plan->from_outside && recorder->sampled_weight[event] != 0)
        return totals->user_ns + (config->includes_kernel ? totals->system_ns : 0);
    const uint64_t inside_ns = recorder->sums[event].covered_ns;
    return MAX(inside_ns, MIN(inside_ns + recorder->covered_outside_ns[event],
                              totals->user_ns + totals->system_ns));
}

static void add_unaccounted(struct recorder *recorder, uint32_t event,
                            struct recording_totals *totals)
{
    const struct event_config *config = &recorder->plan->config.events[event];
    struct event_stats *sums = &recorder->sums[event];
    const uint64_t cpu_ns = totals->user_ns + totals->system_ns;
    const uint64_t accounted_ns = time_accounted(recorder, event, totals),
                   weight = weight_accounted(recorder, event);
    sums->covered_ns = MAX(accounted_ns, cpu_ns);
    if (accounted_ns >= cpu_ns) {
        totals->user_ns = MAX(totals->user_ns, accounted_ns - totals->system_ns);
        return;
    }
    /* The trial's rate counts as a second's worth, since a short run has few ticks to go by. */
    const double per_ns = config->is_time ? 1
                                          : (double)(weight + config->per_cpu_second) /
                                                (double)(accounted_ns + SECOND_NS);
    /* Nothing tells when it was spent, so it is spread over the run, pauses included. */
    const uint64_t unaccounted = (uint64_t)((double)(cpu_ns - accounted_ns) * per_ns);
    const double on_share =
        1 - (double)MIN(totals->paused_ns, totals->elapsed_ns) / (double)totals->elapsed_ns;
    const uint64_t recorded = (uint64_t)((double)unaccounted * on_share);
    sums->paused_weight += unaccounted - recorded;
    /* From outside, no thread tells of its own time in the kernel. */
    const uint64_t in_kernel =
        recorder->plan->from_outside && !config->includes_kernel
            ? MIN((uint64_t)((double)totals->system_ns * per_ns * on_share), recorded)
            : 0;
    add_marked(recorder, 0, event, 0, MARKER_KERNEL, in_kernel);
    add_marked(recorder, 0, event, 0, MARKER_UNPROFILED, recorded - in_kernel);
    recorder->unaccounted_weight[event] = recorded;
}

void recorder_add_unaccounted(struct recorder *recorder, struct recording_totals *totals,
                              const struct recording_thread *target)
{
    if (recorder->thread_count == 0)
        writer_add_thread(recorder->writer, target);
    for (uint32_t event = 0; event < recorder->plan->config.event_count; event++)
        if (recorder->plan->config.events[event].covers_cpu_time)
            add_unaccounted(recorder, event, totals);
}

/* The CPU time that the recorded weight of a profile of cycles stands for; else 0. */
static uint64_t cpu_time_recorded(const struct recorder *recorder, uint32_t event)
{
    const struct event_config *config = &recorder->plan->config.events[event];
    const struct event_stats *sums = &recorder->sums[event];
    const uint64_t all = weight_accounted(recorder, event) + recorder->unaccounted_weight[event];
    return config->covers_cpu_time && !config->is_time && all != 0
               ? (uint64_t)((double)sums->covered_ns *
                            (1 - (double)sums->paused_weight / (double)all))
               : 0;
}

void recorder_fill_totals(const struct recorder *recorder, struct recording_totals *totals)
{
    for (uint32_t event = 0; event < recorder->plan->config.event_count; event++) {
        const struct event_config *config = &recorder->plan->config.events[event];
        const struct event_stats *sums = &recorder->sums[event];
        const uint64_t throttled = sums->remainders[REMAINDER_THROTTLED];
        const uint64_t due =
            recorder->sampled_weight[event] + sums->remainders[REMAINDER_LOST] + throttled;
        totals->events[event] = (struct recording_event_totals){
            .interrupts = sums->interrupts,
            .interrupt_cost_ns = recorder->plan->events[event].interrupt_cost_ns,
            .handler_ns = sums->handler_ns,
            .lost[LOSS_RING_FULL] = sums->samples_lost,
            .lost[LOSS_RING_CORRUPT] = event == 0 ? recorder->corrupt_rings : 0,
            .thresholds_due = due / config->threshold,
            .thresholds_throttled = MIN(sums->withheld_weight + throttled, due) / config->threshold,
            .kernel_throttle_records = sums->throttle_records,
            .threads_unarmed = sums->unarmed + recorder->session->shared->threads_without_ring,
            .threads_fell_back = sums->fell_back,
            .cpu_ns = cpu_time_recorded(recorder, event),
            .enabled_ns = sums->enabled_ns,
            .uncounted_ns = sums->uncounted_ns,
        };
        if (config->is_time)
            totals->paused_cpu_ns = sums->paused_weight;
    }
}

uint64_t recorder_cpu_time(const struct recorder *recorder)
{
    for (uint32_t event = 0; event < recorder->plan->config.event_count; event++) {
        const struct event_config *config = &recorder->plan->config.events[event];
        if (config->is_time || config->per_cpu_second != 0)
            return config->is_time ? weight_accounted(recorder, event)
                                   : (uint64_t)((double)weight_accounted(recorder, event) *
                                                SECOND_NS / (double)config->per_cpu_second);
    }
    return 0;
}

void recorder_write_totals(struct recorder *recorder, const struct recording_totals *totals)
{
    regions_flush(recorder->regions, monotonic_ns());
    writer_set_totals(recorder->writer, totals);
}

void recorder_free(struct recorder *recorder)
{
    placement_free(recorder->placement);
    thread_names_free(recorder->thread_names);
    regions_free(recorder->regions);
    stacks_free(recorder->stacks);
    modules_free(recorder->modules);
    g_free(recorder);
}
