src/command.$(OBJEXT): AM_CPPFLAGS += -DBINDIR='"$(bindir)"' \
	-DHELPERDIR_FROM_BINDIR='"$(shell realpath -ms --relative-to="$(bindir)" "$(pkglibdir)")"'

# A convenience library, so that tests can link the launcher's parts.
noinst_LIBRARIES += liblaunch.a
liblaunch_a_SOURCES = sampler/environment.c sampler/executable.c $(REGION_SHARED_FILES) \
	src/collect/drain.c src/collect/drain.h \
	src/collect/ledger.c src/collect/ledger.h \
	src/collect/live.c src/collect/live.h \
	src/collect/modules.c src/collect/modules.h \
	base/proc.c base/proc.h \
	src/collect/regions.c src/collect/regions.h \
	src/collect/space.c src/collect/space.h \
	src/collect/stacks.c src/collect/stacks.h \
	src/events/budget.c src/events/budget.h \
	src/events/event.c src/events/event.h \
	src/events/machine.c src/events/machine.h \
	src/events/papi_names.c src/events/papi_names.h \
	src/events/plan.c src/events/plan.h \
	src/events/probe.c src/events/probe.h \
	base/quantity.c base/quantity.h \
	src/events/request.c src/events/request.h \
	src/launch/approach.c src/launch/approach.h \
	src/launch/attached.c src/launch/attached.h \
	src/launch/collector.c src/launch/collector.h \
	src/launch/relay.c src/launch/relay.h \
	src/launch/run.c src/launch/run.h \
	src/launch/supervise.c src/launch/supervise.h \
	src/outside/buffers.c src/outside/buffers.h \
	src/outside/outside.c src/outside/outside.h \
	src/outside/registers.h \
	src/outside/sample.c src/outside/sample.h \
	src/outside/taps.c src/outside/taps.h \
	src/outside/tasks.c src/outside/tasks.h \
	src/session/gate.c src/session/gate.h \
	src/session/ring_reader.c src/session/ring_reader.h \
	src/session/session.c src/session/session.h \
	src/session/setting.c src/session/setting.h \
	src/session/spawn.c src/session/spawn.h \
	src/wall/sleeper.c src/wall/sleeper.h \
	src/wall/waits.c src/wall/waits.h
LAUNCH_LIBS = liblaunch.a libunwinder.a $(UNWIND_LIBS) $(PAPI_LIBS)

prof_sample_SOURCES += src/commands/pause.c src/commands/record.c sampler/papi/unknown_cpu.c

helper_PROGRAMS += prof-sample-probe
prof_sample_probe_SOURCES = src/probe/main.c src/probe/report.h
