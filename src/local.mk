src/record/session/helper_path.$(OBJEXT): AM_CPPFLAGS += -DBINDIR='"$(bindir)"' \
	-DHELPERDIR_FROM_BINDIR='"$(shell realpath -ms --relative-to="$(bindir)" "$(pkglibdir)")"'

# All but the subcommands, so that tests can link it.
noinst_LIBRARIES += src/librecord.a
src_librecord_a_SOURCES = \
	$(SPAWN_SOURCES) \
	src/count/counted_event.c src/count/counted_event.h \
	src/count/counter.c src/count/counter.h \
	src/count/event_catalog.c src/count/event_catalog.h \
	src/count/event_set.c src/count/event_set.h \
	src/count/formula.c src/count/formula.h \
	src/count/ratios.c src/count/ratios.h \
	src/count/recorded_run.c src/count/recorded_run.h \
	src/count/self_count.c src/count/self_count.h \
	src/count/series.c src/count/series.h \
	src/count/totals.c src/count/totals.h \
	src/record/collectors/collector.h \
	src/record/collectors/outside/attachments.c src/record/collectors/outside/attachments.h \
	src/record/collectors/outside/cpu_buffers.c src/record/collectors/outside/cpu_buffers.h \
	src/record/collectors/outside/outside.c src/record/collectors/outside/outside.h \
	src/record/collectors/outside/registers.h \
	src/record/collectors/outside/sample.c src/record/collectors/outside/sample.h \
	src/record/collectors/outside/tasks.c src/record/collectors/outside/tasks.h \
	src/record/collectors/ring/ring_collector.c src/record/collectors/ring/ring_collector.h \
	src/record/collectors/wall/thread_state.c src/record/collectors/wall/thread_state.h \
	src/record/collectors/wall/wall.c src/record/collectors/wall/wall.h \
	src/record/events/budget.c src/record/events/budget.h \
	src/record/events/definition.c src/record/events/definition.h \
	src/record/events/event.c src/record/events/event.h \
	src/record/events/generic.c src/record/events/generic.h \
	src/record/events/hybrid.c src/record/events/hybrid.h \
	src/record/events/machine.c src/record/events/machine.h \
	src/record/events/modifiers.c src/record/events/modifiers.h \
	src/record/events/papi_names.c src/record/events/papi_names.h \
	src/record/events/plan.c src/record/events/plan.h \
	src/record/events/pmu.c src/record/events/pmu.h \
	src/record/events/request.c src/record/events/request.h \
	src/record/events/spelling.c src/record/events/spelling.h \
	src/record/events/trial.c src/record/events/trial.h \
	src/record/launch/attached.c src/record/launch/attached.h \
	src/record/launch/collection.c src/record/launch/collection.h \
	src/record/launch/job.c src/record/launch/job.h \
	src/record/launch/relay.c src/record/launch/relay.h \
	src/record/launch/run.c src/record/launch/run.h \
	src/record/launch/sampling_mode.c src/record/launch/sampling_mode.h \
	src/record/launch/supervise.c src/record/launch/supervise.h \
	src/record/recorder/address_space.c src/record/recorder/address_space.h \
	src/record/recorder/costs.c src/record/recorder/costs.h \
	src/record/recorder/live_stack.c src/record/recorder/live_stack.h \
	src/record/recorder/modules.c src/record/recorder/modules.h \
	src/record/recorder/placement.c src/record/recorder/placement.h \
	src/record/recorder/rank.c src/record/recorder/rank.h \
	src/record/recorder/recorder.c src/record/recorder/recorder.h \
	src/record/recorder/regions.c src/record/recorder/regions.h \
	src/record/recorder/stacks.c src/record/recorder/stacks.h \
	src/record/recorder/target_process.c src/record/recorder/target_process.h \
	src/record/recorder/thread_names.c src/record/recorder/thread_names.h \
	src/record/session/helper_path.c src/record/session/helper_path.h \
	src/record/session/pause.c src/record/session/pause.h \
	src/record/session/ring_reader.c src/record/session/ring_reader.h \
	src/record/session/session.c src/record/session/session.h \
	src/record/session/spawn.c src/record/session/spawn.h \
	src/sweep/figures.c src/sweep/figures.h \
	src/sweep/plot.c src/sweep/plot.h \
	src/sweep/runner.c src/sweep/runner.h \
	src/sweep/sweep.c src/sweep/sweep.h
RECORD_LIBS = src/librecord.a bench/libbench.a region/libshared.la $(PAPI_LIBS) $(OFFLINE_LIBS)

bin_PROGRAMS = prof-sample
prof_sample_SOURCES = \
	$(UNKNOWN_CPU_SOURCES) \
	$(PAPI_START_SOURCES) \
	src/commands/annotate.c \
	src/commands/bench.c src/commands/bench.h \
	src/commands/bench_flush.c \
	src/commands/bench_multiplex.c \
	src/commands/bench_overflow.c \
	src/commands/bench_throttle.c \
	src/commands/bench_timers.c \
	src/commands/common/command.h \
	src/commands/common/destination.c src/commands/common/destination.h \
	src/commands/common/flame_file.c src/commands/common/flame_file.h \
	src/commands/common/measure_options.c src/commands/common/measure_options.h \
	src/commands/common/view.c src/commands/common/view.h \
	src/commands/diff.c \
	src/commands/doctor.c \
	src/commands/events.c \
	src/commands/export.c \
	src/commands/flame.c \
	src/commands/fold.c \
	src/commands/merge.c \
	src/commands/pause.c \
	src/commands/record.c \
	src/commands/report.c \
	src/commands/stat.c \
	src/commands/symbolize.c \
	src/commands/trace.c \
	src/main.c
prof_sample_LDADD = region/embedded.o $(RECORD_LIBS)
