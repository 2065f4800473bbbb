/* The launcher's second thread: it runs every sampler's collecting end while the first waits. */
#pragma once

#include "src/record/collectors/outside/outside.h"
#include "src/record/collectors/ring/ring_collector.h"
#include "src/record/events/budget.h"
#include "src/record/session/pause.h"

struct collector {
    struct ledger *ledger;
    const struct gate *gate;
    struct drain *drain;
    struct outside *outside;
    struct waits *waits; /* NULL without a wall event. */
    struct budget budget;

    GThread *thread;
    uint64_t start_cpu_ns;
    _Atomic bool is_over;
};

struct collector *collector_new(struct ledger *ledger, const struct gate *gate);

/* From here until collector_finish(), only that thread may use the ledger or its writer. */
void collector_start(struct collector *collector);

/* Takes in what is left and closes the accounts. `totals` holds the target's times and status. */
void collector_finish(struct collector *collector, struct recording_totals totals,
                      const struct recording_thread *target);

void collector_free(struct collector *collector);
