check_PROGRAMS += tests/record/quantity_test
tests_record_quantity_test_SOURCES = tests/record/quantity_test.c
tests_record_quantity_test_CFLAGS = $(TEST_CFLAGS)
tests_record_quantity_test_LDADD = $(SUITE_LIBS) liblaunch.a $(GLIB_LIBS) -lm

RECORD_SH = tests/record/command_line.sh tests/record/faults.sh \
	tests/record/real_programs.sh tests/record/split.sh
TESTS += tests/record/quantity_test $(RECORD_SH)
EXTRA_DIST += $(RECORD_SH) tests/record/programs
