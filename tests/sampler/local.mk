check_PROGRAMS += sampler-target
sampler_target_SOURCES = \
	tests/sampler/targets/calls.c \
	tests/sampler/targets/interruptions.c \
	tests/sampler/targets/libraries.c \
	tests/sampler/targets/main.c \
	tests/sampler/targets/processes.c \
	tests/sampler/targets/restrictions.c \
	tests/sampler/targets/signals.c \
	tests/sampler/targets/stacks.c \
	tests/sampler/targets/target.h \
	tests/sampler/targets/threads.c \
	tests/sampler/targets/timing.c
KEEP_FRAMES = -fno-optimize-sibling-calls -U_FORTIFY_SOURCE
sampler_target_CFLAGS = -std=gnu11 -Wall $(KEEP_FRAMES)
# Lazy binding would not fit on its smallest stacks.
sampler_target_LDFLAGS = -Wl,-z,now -Wl,--enable-new-dtags -Wl,-rpath,'$$ORIGIN/plugins'

TARGET_PLUGIN_LDFLAGS = -module -avoid-version -shared -rpath /nowhere
check_LTLIBRARIES += sampler-first.la sampler-second.la sampler-silent.la sampler-throw.la
sampler_first_la_SOURCES = tests/sampler/targets/plugin.c
sampler_first_la_CFLAGS = $(KEEP_FRAMES)
sampler_first_la_LDFLAGS = $(TARGET_PLUGIN_LDFLAGS)
sampler_second_la_SOURCES = tests/sampler/targets/plugin.c
sampler_second_la_CFLAGS = $(KEEP_FRAMES) -DNAME=in_second -DFRAME_SIZE=96
sampler_second_la_LDFLAGS = $(TARGET_PLUGIN_LDFLAGS)
sampler_silent_la_SOURCES = $(sampler_second_la_SOURCES)
sampler_silent_la_CFLAGS = $(sampler_second_la_CFLAGS)
sampler_silent_la_LDFLAGS = $(TARGET_PLUGIN_LDFLAGS) -Wc,-nostartfiles
sampler_throw_la_SOURCES = tests/sampler/targets/throw.cc
# Libtool links C++ without the compiler's help, and loses start-up files with a newer GCC than it knows.
sampler_throw_la_LDFLAGS = $(TARGET_PLUGIN_LDFLAGS)
sampler_throw_la_LINK = $(LINK) $(sampler_throw_la_LDFLAGS)
sampler_throw_la_LIBADD = -lstdc++

check_PROGRAMS += sampler-ring
sampler_ring_SOURCES = tests/sampler/ring.c sampler/handler/ring.c
sampler_ring_CFLAGS = $(TEST_CFLAGS)
sampler_ring_LDADD = $(SUITE_LIBS) $(RECORD_LIBS)
SANITIZED_TESTS += sampler-ring

check_PROGRAMS += sampler-filter
sampler_filter_SOURCES = tests/sampler/filter.c sampler/wrap/filter.c
sampler_filter_CFLAGS = $(TEST_CFLAGS)
sampler_filter_LDADD = $(SUITE_LIBS) $(RECORD_LIBS)
OTHER_TESTS += sampler-filter

OTHER_TESTS += tests/sampler/programs.py tests/sampler/accounting.py tests/sampler/survival.py \
	tests/sampler/runtimes.py tests/sampler/names.sh
EXTRA_DIST += tests/sampler/harness.py tests/sampler/long.py tests/sampler/runtimes

SAMPLER_TARGETS = all sampler-target sampler-first.la sampler-second.la sampler-silent.la \
	sampler-throw.la
sampler-targets: $(SAMPLER_TARGETS)
CLEANFILES += failed-*.prof
SOAK_ROUNDS = 50
.PHONY: sampler-targets soak check-long

# The awkward programs, under every source and user, again and again at 10 kHz.
soak: sampler-targets
	@$(AM_TESTS_ENVIRONMENT) SAMPLE_RATE=10000 ROUNDS=$(SOAK_ROUNDS) \
		$(top_srcdir)/tests/sampler/programs.py

# Large real programs and long runs. LONG='cpython perf' chooses among them.
check-long: sampler-targets
	@$(AM_TESTS_ENVIRONMENT) $(top_srcdir)/tests/sampler/long.py $(LONG)
