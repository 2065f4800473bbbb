prof_sample_SOURCES += src/commands/bench.c src/commands/doctor.c src/commands/events.c \
	src/commands/stat.c src/sheet.c src/sheet.h bench/region_cost.c bench/region_cost.h \
	src/bench/event_set.c src/bench/event_set.h src/bench/ladder.c src/bench/ladder.h \
	src/bench/modes.h src/bench/multiplex.c src/bench/overflow.c src/bench/plot.c src/bench/plot.h \
	src/bench/rung.c src/bench/rung.h src/bench/runner.c src/bench/runner.h src/bench/throttle.c \
	src/bench/timers.c src/count/catalog.c src/count/catalog.h src/count/counter.c \
	src/count/counter.h src/count/formula.c src/count/formula.h src/count/ratios.c \
	src/count/ratios.h src/count/recipe.c src/count/recipe.h src/count/series.c src/count/series.h \
	bench/statistics.c bench/statistics.h bench/work.c bench/work.h

# What the trial program runs for the benchmarks.
noinst_LIBRARIES += libtargets.a
libtargets_a_SOURCES = bench/work.c src/probe/scenes.c src/probe/scenes.h src/probe/slices.c \
	src/probe/slices.h src/probe/switches.c src/probe/switches.h
prof_sample_probe_LDADD = libtargets.a
prof_sample_probe_LDFLAGS = -export-dynamic

check_PROGRAMS += tests/bench/figures_test
tests_bench_figures_test_SOURCES = tests/bench/figures_test.c bench/statistics.c src/bench/rung.c \
	src/count/formula.c src/count/ratios.c base/quantity.c src/sheet.c
tests_bench_figures_test_CFLAGS = $(TEST_CFLAGS)
tests_bench_figures_test_LDADD = $(SUITE_LIBS) $(OFFLINE_LIBS)
OFFLINE_TESTS += tests/bench/figures_test

BENCH_SH = tests/bench/budget.sh tests/bench/discovery.sh tests/bench/modes.sh tests/bench/stat.sh \
	tests/bench/throttle.sh
TESTS += $(BENCH_SH)
EXTRA_DIST += $(BENCH_SH) tests/bench/lib.sh tests/bench/pingpong.c tests/bench/touch.c \
	tests/pmu bench/compare/overhead.c \
	bench/compare/overhead.sh docs/counters.md
dist_man_MANS += man/prof-sample-bench.1 man/prof-sample-doctor.1 man/prof-sample-events.1 \
	man/prof-sample-stat.1

# A tree that is configured in place allows no second build, so that one is copied.
PMU_SOURCE = $(if $(wildcard $(srcdir)/config.status),pmu/source,$(srcdir))
.PHONY: check-pmu
check-pmu:
	$(MKDIR_P) pmu
	test $(PMU_SOURCE) = $(srcdir) || $(MAKE) $(AM_MAKEFLAGS) distdir distdir=$(PMU_SOURCE)
	$(AM_TESTS_ENVIRONMENT) STRICT='$(STRICT)' bash $(srcdir)/tests/pmu/check.sh $(PMU_SOURCE) pmu \
		|| test $$? = 77
distclean-local:
	rm -rf pmu
