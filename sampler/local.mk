IN_TARGET_CFLAGS = $(WARNING_CFLAGS) $(HIDDEN_CFLAGS) -U_FORTIFY_SOURCE
# Binding at load keeps the dynamic loader out of the handler. Fewer segments load faster.
IN_TARGET_LDFLAGS = -module -avoid-version -shared -Wl,-z,now -Wl,-z,defs -Wl,-Bsymbolic-functions \
	-Wl,-z,noseparate-code

# The launcher builds these too.
SPAWN_SOURCES = \
	sampler/setup/environment.c sampler/setup/environment.h \
	sampler/setup/executable.c sampler/setup/executable.h
UNKNOWN_CPU_SOURCES = sampler/papi/unknown_cpu.c
PAPI_START_SOURCES = sampler/papi/library.c sampler/papi/library.h

# What a signal handler can reach. It must call nothing behind our back, not even memcpy().
noinst_LTLIBRARIES += libhandler.la
libhandler_la_SOURCES = \
	$(WALK_SOURCES) \
	$(ARCH_HANDLER_SOURCES) \
	sampler/handler/encoding.h \
	sampler/handler/memory.c \
	sampler/handler/modules/loader.c sampler/handler/modules/loader.h \
	sampler/handler/modules/mappings.c sampler/handler/modules/mappings.h \
	sampler/handler/modules/registry.c sampler/handler/modules/registry.h \
	sampler/handler/protocol.h \
	sampler/handler/ring.c sampler/handler/ring.h \
	sampler/handler/sample/arm.c sampler/handler/sample/arm.h \
	sampler/handler/sample/capture.c sampler/handler/sample/capture.h \
	sampler/handler/sample/deferral.c sampler/handler/sample/deferral.h \
	sampler/handler/sample/kernel_time.c sampler/handler/sample/kernel_time.h \
	sampler/handler/sample/openmp.c sampler/handler/sample/openmp.h \
	sampler/handler/sample/pacing.c sampler/handler/sample/pacing.h \
	sampler/handler/sample/sample.c sampler/handler/sample/sample.h \
	sampler/handler/sample/weights.c sampler/handler/sample/weights.h \
	sampler/handler/signals/call_kinds.c sampler/handler/signals/call_kinds.h \
	sampler/handler/signals/entry.c sampler/handler/signals/entry.h \
	sampler/handler/signals/foreign.c sampler/handler/signals/foreign.h \
	sampler/handler/signals/guard.c sampler/handler/signals/guard.h \
	sampler/handler/signals/masks.c sampler/handler/signals/masks.h \
	sampler/handler/signals/onstack.c sampler/handler/signals/onstack.h \
	sampler/handler/signals/program_handlers.c sampler/handler/signals/program_handlers.h \
	sampler/handler/signals/restart.c sampler/handler/signals/restart.h \
	sampler/handler/sources/papi.c \
	sampler/handler/sources/papi_plugin.h \
	sampler/handler/sources/perf.c \
	sampler/handler/sources/perf_buffer.c sampler/handler/sources/perf_buffer.h \
	sampler/handler/sources/private_fds.c sampler/handler/sources/private_fds.h \
	sampler/handler/sources/source.h \
	sampler/handler/sources/timer.c \
	sampler/handler/state.c sampler/handler/state.h
libhandler_la_CFLAGS = $(IN_TARGET_CFLAGS) -fno-builtin

pkglib_LTLIBRARIES = libprof-sample-preload.la libprof-sample-papi.la
libprof_sample_preload_la_SOURCES = \
	$(SPAWN_SOURCES) \
	$(STUB_SOURCES) \
	sampler/setup/block.c sampler/setup/block.h \
	sampler/setup/fork.c sampler/setup/fork.h \
	sampler/setup/imports.c sampler/setup/imports.h \
	sampler/setup/interpose.c sampler/setup/interpose.h \
	sampler/setup/openmp.c sampler/setup/openmp.h \
	sampler/setup/papi.c sampler/setup/papi.h \
	sampler/setup/process.c sampler/setup/process.h \
	sampler/setup/session.c sampler/setup/session.h \
	sampler/setup/status.c sampler/setup/status.h \
	sampler/setup/thread.c sampler/setup/thread.h \
	sampler/wrap/calls/transfers.c \
	sampler/wrap/calls/uring.c \
	sampler/wrap/calls/waits.c \
	sampler/wrap/exec.c sampler/wrap/exec.h \
	sampler/wrap/filter.c sampler/wrap/filter.h \
	sampler/wrap/fork.c \
	sampler/wrap/guard/guarded.c sampler/wrap/guard/guarded.h \
	sampler/wrap/hooks.c sampler/wrap/hooks.h \
	sampler/wrap/loader.c \
	sampler/wrap/mlock.c \
	sampler/wrap/sandbox.c sampler/wrap/sandbox.h \
	sampler/wrap/shell.c \
	sampler/wrap/signals/actions.c sampler/wrap/signals/actions.h \
	sampler/wrap/signals/altstack.c \
	sampler/wrap/signals/masks.c sampler/wrap/signals/masks.h \
	sampler/wrap/syscall.c \
	sampler/wrap/threads.c
libprof_sample_preload_la_CFLAGS = $(IN_TARGET_CFLAGS)
libprof_sample_preload_la_LDFLAGS = $(IN_TARGET_LDFLAGS) \
	-Wl,--version-script=$(top_srcdir)/sampler/wrap/versions.map
libprof_sample_preload_la_LIBADD = libhandler.la
EXTRA_DIST += sampler/wrap/versions.map

libprof_sample_papi_la_SOURCES = \
	$(UNKNOWN_CPU_SOURCES) \
	$(PAPI_START_SOURCES) \
	sampler/handler/papi/dispatch.c \
	sampler/handler/papi/state.h \
	sampler/papi/plugin.c \
	sampler/papi/stand_ins.c
libprof_sample_papi_la_CFLAGS = $(IN_TARGET_CFLAGS)
libprof_sample_papi_la_LDFLAGS = $(IN_TARGET_LDFLAGS) $(RPATH_LDFLAGS)
libprof_sample_papi_la_LIBADD = $(PAPI_LIBS)

# See papi_can_enter_target().
%-papi.la: LIBS := $(filter-out -lpthread,$(LIBS))
