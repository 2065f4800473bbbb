check_PROGRAMS += tests/base/quantity_test
tests_base_quantity_test_SOURCES = tests/base/quantity_test.c
tests_base_quantity_test_CFLAGS = $(TEST_CFLAGS)
tests_base_quantity_test_LDADD = $(SUITE_LIBS) $(OFFLINE_LIBS)
SANITIZED_TESTS += tests/base/quantity_test
