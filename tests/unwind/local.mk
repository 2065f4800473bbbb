check_PROGRAMS += tests/unwind/learn_test
tests_unwind_learn_test_SOURCES = tests/unwind/learn_test.c
tests_unwind_learn_test_CFLAGS = $(TEST_CFLAGS)
tests_unwind_learn_test_LDADD = $(SUITE_LIBS) $(OFFLINE_LIBS)
SANITIZED_TESTS += tests/unwind/learn_test

SANITIZED_TESTS += tests/unwind/rule_cache.sh tests/unwind/shapes.sh
EXTRA_DIST += tests/unwind/shapes.c tests/unwind/workload.c

check_PROGRAMS += tests/unwind/walk_twice
tests_unwind_walk_twice_SOURCES = tests/unwind/walk_twice.c
tests_unwind_walk_twice_CFLAGS = $(TEST_CFLAGS)
tests_unwind_walk_twice_LDADD = $(OFFLINE_LIBS)
OTHER_TESTS += tests/unwind/differential.sh
