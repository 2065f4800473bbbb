WORK_SOURCES = bench/workload/work.c bench/workload/work.h

# What the command measures with, in its own process.
noinst_LIBRARIES += bench/libbench.a
bench_libbench_a_SOURCES = \
	$(WORK_SOURCES) \
	bench/region_cost.c bench/region_cost.h \
	bench/statistics.c bench/statistics.h

# The program that trials and benchmarks run under the sampler. It is installed beside that.
helperdir = $(pkglibdir)
helper_PROGRAMS = prof-sample-workload
prof_sample_workload_SOURCES = \
	$(WORK_SOURCES) \
	bench/workload/main.c \
	bench/workload/scenarios.c bench/workload/scenarios.h \
	bench/workload/slices.c bench/workload/slices.h \
	bench/workload/switches.c bench/workload/switches.h \
	bench/workload/trial.h
prof_sample_workload_CFLAGS = $(WARNING_CFLAGS)
prof_sample_workload_LDFLAGS = -export-dynamic

include bench/compare/local.mk
