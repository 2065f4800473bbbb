prof_sample_SOURCES += src/commands/bench.c src/commands/doctor.c src/commands/events.c \
	src/commands/stat.c src/commands/common/measure_options.c src/commands/common/measure_options.h bench/region_cost.c bench/region_cost.h \
	src/count/event_set.c src/count/event_set.h src/sweep/sweep.c src/sweep/sweep.h \
	src/commands/bench.h src/commands/bench_multiplex.c src/commands/bench_overflow.c src/sweep/plot.c src/sweep/plot.h \
	src/sweep/figures.c src/sweep/figures.h src/sweep/runner.c src/sweep/runner.h src/commands/bench_throttle.c \
	src/commands/bench_timers.c src/count/catalog.c src/count/catalog.h src/count/counter.c \
	src/count/counter.h src/count/formula.c src/count/formula.h src/count/ratios.c \
	src/count/ratios.h src/count/counted_event.c src/count/counted_event.h src/count/series.c src/count/series.h \
	bench/statistics.c bench/statistics.h bench/workload/work.c bench/workload/work.h

# What the trial program runs for the benchmarks.
noinst_LIBRARIES += libtargets.a
libtargets_a_SOURCES = bench/workload/work.c bench/workload/scenarios.c bench/workload/scenarios.h bench/workload/slices.c \
	bench/workload/slices.h bench/workload/switches.c bench/workload/switches.h
prof_sample_probe_LDADD = libtargets.a
prof_sample_probe_LDFLAGS = -export-dynamic

check_PROGRAMS += tests/bench/figures_test
tests_bench_figures_test_SOURCES = tests/bench/figures_test.c bench/statistics.c src/sweep/figures.c \
	src/count/formula.c src/count/ratios.c base/quantity.c src/commands/common/measure_options.c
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
