# A Check suite defines make_suite() and links SUITE_LIBS. A script sources tests/support/lib.sh.
check_LIBRARIES = libsuite.a
libsuite_a_SOURCES = tests/support/suite.c tests/support/suite.h
libsuite_a_CFLAGS = $(TEST_CFLAGS)
SUITE_LIBS = libsuite.a $(CHECK_LIBS)

AM_TESTS_ENVIRONMENT = export SOURCE_DIR='$(abs_top_srcdir)' BUILD_DIR='$(abs_top_builddir)' \
	CC='$(CC)' CXX='$(CXX)' FC='$(FC)';
TEST_EXTENSIONS = .sh
LOG_COMPILER = timeout -k 5 300
SH_LOG_COMPILER = timeout -k 5 300 bash
EXTRA_DIST += tests/support/lib.sh
