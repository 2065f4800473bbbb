src/record/session/helper_path.$(OBJEXT): AM_CPPFLAGS += -DBINDIR='"$(bindir)"' \
	-DHELPERDIR_FROM_BINDIR='"$(shell realpath -ms --relative-to="$(bindir)" "$(pkglibdir)")"'

# A convenience library, so that tests can link the launcher's parts.
noinst_LIBRARIES += liblaunch.a
liblaunch_a_SOURCES = sampler/setup/environment.c sampler/setup/executable.c $(REGION_SHARED_FILES) \
	src/record/collectors/ring/ring_collector.c src/record/collectors/ring/ring_collector.h \
	src/record/recorder/recorder.c src/record/recorder/recorder.h \
	src/record/recorder/live_stack.c src/record/recorder/live_stack.h \
	src/record/recorder/modules.c src/record/recorder/modules.h \
	base/proc.c base/proc.h \
	src/record/recorder/regions.c src/record/recorder/regions.h \
	src/record/recorder/address_space.c src/record/recorder/address_space.h \
	src/record/recorder/stacks.c src/record/recorder/stacks.h \
	src/record/events/budget.c src/record/events/budget.h \
	src/record/events/event.c src/record/events/event.h \
	src/record/events/machine.c src/record/events/machine.h \
	src/record/events/papi_names.c src/record/events/papi_names.h \
	src/record/events/plan.c src/record/events/plan.h \
	src/record/events/trial.c src/record/events/trial.h \
	base/quantity.c base/quantity.h \
	src/record/events/request.c src/record/events/request.h \
	src/record/launch/approach.c src/record/launch/approach.h \
	src/record/launch/attached.c src/record/launch/attached.h \
	src/record/launch/collection.c src/record/launch/collection.h \
	src/record/launch/relay.c src/record/launch/relay.h \
	src/record/launch/run.c src/record/launch/run.h \
	src/record/launch/supervise.c src/record/launch/supervise.h \
	src/record/collectors/outside/cpu_buffers.c src/record/collectors/outside/cpu_buffers.h \
	src/record/collectors/outside/outside.c src/record/collectors/outside/outside.h \
	src/record/collectors/outside/registers.h \
	src/record/collectors/outside/sample.c src/record/collectors/outside/sample.h \
	src/record/collectors/outside/attachments.c src/record/collectors/outside/attachments.h \
	src/record/collectors/outside/tasks.c src/record/collectors/outside/tasks.h \
	src/record/session/pause.c src/record/session/pause.h \
	src/record/session/ring_reader.c src/record/session/ring_reader.h \
	src/record/session/session.c src/record/session/session.h \
	src/record/session/spawn.c src/record/session/spawn.h \
	src/record/collectors/wall/thread_state.c src/record/collectors/wall/thread_state.h \
	src/record/collectors/wall/wall.c src/record/collectors/wall/wall.h
LAUNCH_LIBS = liblaunch.a libunwinder.a $(UNWIND_LIBS) $(PAPI_LIBS)

prof_sample_SOURCES += src/commands/pause.c src/commands/record.c sampler/papi/unknown_cpu.c

helper_PROGRAMS += prof-sample-probe
prof_sample_probe_SOURCES = bench/workload/main.c bench/workload/trial.h
