check_PROGRAMS += tests/symbols/parts
tests_symbols_parts_SOURCES = tests/symbols/parts.c
tests_symbols_parts_CFLAGS = $(TEST_CFLAGS)
tests_symbols_parts_LDADD = $(SUITE_LIBS) $(OFFLINE_LIBS)
SANITIZED_TESTS += tests/symbols/parts

check_PROGRAMS += tests/symbols/lookup
tests_symbols_lookup_SOURCES = tests/symbols/lookup.c
tests_symbols_lookup_LDADD = $(OFFLINE_LIBS)

check_PROGRAMS += tests/symbols/mutate
tests_symbols_mutate_SOURCES = tests/symbols/mutate.c
tests_symbols_mutate_LDADD = $(OFFLINE_LIBS)

SANITIZED_TESTS += tests/symbols/damaged.sh tests/symbols/debug-files.sh \
	tests/symbols/fortran.sh tests/symbols/go.sh tests/symbols/mini-debug.sh \
	tests/symbols/packages.sh tests/symbols/system.sh
OTHER_TESTS += tests/symbols/agree.sh tests/symbols/bodies.sh tests/symbols/debuginfod.sh
EXTRA_DIST += tests/symbols/agree.py tests/symbols/containers.cc tests/symbols/counter.go \
	tests/symbols/bodies.cc tests/symbols/regions.f90 \
	tests/symbols/lib.sh tests/symbols/sample.c tests/symbols/solver.f90
