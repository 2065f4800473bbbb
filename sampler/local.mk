# What a signal handler can reach. It must call nothing behind our back, not even memcpy().
noinst_LTLIBRARIES += libhandler.la
libhandler_la_SOURCES = $(WALK_SOURCES) sampler/handler/capture.c sampler/handler/capture.h \
	sampler/handler/handler.c sampler/handler/handler.h sampler/handler/memory.c \
	sampler/handler/meter.c sampler/handler/meter.h sampler/handler/modules/mappings.c \
	sampler/handler/modules/mappings.h sampler/handler/modules/registry.c \
	sampler/handler/modules/registry.h sampler/handler/ring.c sampler/handler/ring.h \
	sampler/handler/signals/foreign.c sampler/handler/signals/foreign.h \
	sampler/handler/signals/masks.c sampler/handler/signals/masks.h \
	sampler/handler/signals/onstack.c sampler/handler/signals/onstack.h \
	sampler/handler/signals/restart.c sampler/handler/signals/restart.h \
	sampler/handler/syscall.h sampler/handler/syscall_aarch64.h sampler/handler/syscall_x86_64.h \
	sampler/protocol.h sampler/source/aside.c sampler/source/aside.h sampler/source/counter.c \
	sampler/source/counter.h sampler/source/papi.c sampler/source/papi.h sampler/source/perf.c \
	sampler/source/source.h sampler/source/timer.c sampler/state.h
libhandler_la_CFLAGS = $(IN_TARGET_CFLAGS) -fno-builtin

IN_TARGET_CFLAGS = $(AM_CFLAGS) -fvisibility=hidden -U_FORTIFY_SOURCE
# Binding at load keeps the dynamic loader out of the handler.
IN_TARGET_LDFLAGS = -module -avoid-version -shared -Wl,-z,now -Wl,-z,defs -Wl,-Bsymbolic-functions

pkglib_LTLIBRARIES += libprof-sample-preload.la libprof-sample-papi.la
libprof_sample_preload_la_SOURCES = sampler/environment.c sampler/environment.h \
	sampler/executable.c sampler/executable.h sampler/hooks.c sampler/hooks.h sampler/process.c \
	sampler/process.h sampler/session.c sampler/session.h sampler/source/papi_load.c \
	sampler/thread.c sampler/thread.h sampler/wrap/exec.c sampler/wrap/exec.h \
	sampler/wrap/fork.c sampler/wrap/fork.h sampler/wrap/loader.c sampler/wrap/sandbox.c \
	sampler/wrap/sandbox.h sampler/wrap/shell.c sampler/wrap/signals/actions.c \
	sampler/wrap/signals/altstack.c sampler/wrap/signals/masks.c sampler/wrap/signals/masks.h \
	sampler/wrap/syscall.c sampler/wrap/threads.c sampler/wrap/wrap.h
libprof_sample_preload_la_CFLAGS = $(IN_TARGET_CFLAGS)
libprof_sample_preload_la_LDFLAGS = $(IN_TARGET_LDFLAGS) \
	-Wl,--version-script=$(top_srcdir)/sampler/versions.map
EXTRA_DIST += sampler/versions.map
libprof_sample_preload_la_LIBADD = libhandler.la

libprof_sample_papi_la_SOURCES = sampler/papi/calls.c sampler/papi/calls.h \
	sampler/papi/plugin.c sampler/papi/plugin.h sampler/papi/unknown_cpu.c
libprof_sample_papi_la_CFLAGS = $(IN_TARGET_CFLAGS)
libprof_sample_papi_la_LDFLAGS = $(IN_TARGET_LDFLAGS)
libprof_sample_papi_la_LIBADD = $(PAPI_LIBS)

include tests/sampler/local.mk
