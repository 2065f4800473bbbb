check_PROGRAMS += tests/unwind/learn_test
tests_unwind_learn_test_SOURCES = tests/unwind/learn_test.c
tests_unwind_learn_test_CFLAGS = $(TEST_CFLAGS)
tests_unwind_learn_test_LDADD = $(SUITE_LIBS) $(OFFLINE_LIBS)
SANITIZED_TESTS += tests/unwind/learn_test

SANITIZED_TESTS += tests/unwind/rule_cache.sh tests/unwind/shapes.sh
EXTRA_DIST += tests/unwind/misleading.c tests/unwind/shapes.c tests/unwind/workload.c

check_PROGRAMS += tests/unwind/walk_twice
tests_unwind_walk_twice_SOURCES = tests/unwind/walk_twice.c
tests_unwind_walk_twice_CFLAGS = $(TEST_CFLAGS)
tests_unwind_walk_twice_LDADD = $(OFFLINE_LIBS)
OTHER_TESTS += tests/unwind/differential.sh

# What it samples: make unwind-workload WORKLOAD=FILE WORKLOAD_CC='COMPILER FLAG...'
.PHONY: unwind-workload
unwind-workload:
	$(WORKLOAD_CC) -w -shared -fPIC -I. $(AM_CPPFLAGS) $(CPPFLAGS) -o '$(WORKLOAD)' \
		$(addprefix $(srcdir)/,tests/unwind/workload.c symbols/names/demangle.c \
		base/pair_map.c base/proc.c base/quantity.c base/ranges.c base/text.c) \
		$(LDFLAGS) $(REPORT_LIBS) $(ZSTD_LIBS) $(GLIB_LIBS) $(RPATH_LDFLAGS) -lm

OTHER_TESTS += tests/unwind/many_libraries.sh tests/unwind/misleading.sh \
	tests/unwind/no_tables.sh tests/unwind/table_full.sh \
	tests/unwind/real/boost_context.sh tests/unwind/real/ffmpeg.sh tests/unwind/real/fftw.sh \
	tests/unwind/real/openblas.sh tests/unwind/real/openssl.sh
EXTRA_DIST += tests/unwind/real/lib.sh
