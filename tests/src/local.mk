check_PROGRAMS += tests/src/record/region_area_test
tests_src_record_region_area_test_SOURCES = tests/src/record/region_area_test.c
tests_src_record_region_area_test_CFLAGS = $(TEST_CFLAGS)
tests_src_record_region_area_test_LDADD = $(SUITE_LIBS) $(RECORD_LIBS)
SANITIZED_TESTS += tests/src/record/region_area_test

check_PROGRAMS += tests/src/sweep/figures_test
tests_src_sweep_figures_test_SOURCES = tests/src/sweep/figures_test.c
tests_src_sweep_figures_test_CFLAGS = $(TEST_CFLAGS)
tests_src_sweep_figures_test_LDADD = $(SUITE_LIBS) $(RECORD_LIBS)
SANITIZED_TESTS += tests/src/sweep/figures_test

SANITIZED_TESTS += tests/src/record/faults.sh tests/src/record/real_programs.sh \
	tests/src/record/split.sh tests/src/record/jobs/directories.sh \
	tests/src/record/outside/attach.sh \
	tests/src/record/outside/static.sh tests/src/record/outside/wall.sh
# How many of its stacks are whole depends on how soon the launcher reads them.
OTHER_TESTS += tests/src/record/outside/go.sh
OTHER_TESTS += tests/src/record/outside/32-bit.sh
OTHER_TESTS += tests/src/commands/completion.sh tests/src/count/discovery.sh \
	tests/src/count/hybrid.sh tests/src/count/modifiers.sh \
	tests/src/record/events/descriptions.sh tests/src/record/events/papi.sh \
	tests/src/record/events/presets.sh tests/src/record/events/modifiers.sh \
	tests/src/record/events/hybrid.sh tests/src/record/displaced.sh \
	tests/src/record/names/container.sh tests/src/record/names/own_code.sh \
	tests/src/record/thread_names.sh tests/src/record/userlands.sh \
	tests/src/count/stat.sh tests/src/record/budget.sh tests/src/record/command_line.sh \
	tests/src/record/jobs/launchers.sh tests/src/record/jobs/mpich.sh \
	tests/src/record/jobs/openmpi.sh tests/src/sweep/throttle.sh
EXTRA_DIST += tests/src/record/events/components.c tests/src/record/events/fake_pmu.c \
	tests/src/record/events/fake_pmu.sh
EXTRA_DIST += tests/src/record/names/lib.sh
EXTRA_DIST += tests/src/commands/type.py tests/src/record/jobs/imbalance.c \
	tests/src/record/jobs/mpi_job.sh tests/src/record/outside/expect_split.sh \
	tests/src/record/outside/programs tests/src/record/programs
