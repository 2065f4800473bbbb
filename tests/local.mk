# A Check suite defines make_suite() and links SUITE_LIBS. A script sources tests/support/lib.sh.
check_LIBRARIES = libsuite.a
libsuite_a_SOURCES = tests/support/suite.c tests/support/suite.h
libsuite_a_CFLAGS = $(TEST_CFLAGS)
SUITE_LIBS = libsuite.a $(CHECK_LIBS)

AM_TESTS_ENVIRONMENT = export SOURCE_DIR='$(abs_top_srcdir)' BUILD_DIR='$(abs_top_builddir)' \
	CC='$(CC)' CXX='$(CXX)' FC='$(FC)' \
	PAPI_FLAGS='$(CPPFLAGS) $(PAPI_CFLAGS) $(LDFLAGS) $(PAPI_LIBS) $(LIBS) $(RPATH_LDFLAGS)';
TEST_EXTENSIONS = .sh
LOG_COMPILER = timeout -k 5 300
SH_LOG_COMPILER = timeout -k 5 300 bash
EXTRA_DIST += tests/support/json.sh tests/support/lib.sh

# CI runs the first kind again under the sanitizers. The rest would spend that time in compilers and
# browsers, or test what runs inside a target.
SANITIZED_TESTS =
OTHER_TESTS =
TESTS = $(SANITIZED_TESTS) $(OTHER_TESTS)
EXTRA_DIST += $(filter %.sh %.py,$(TESTS))

include tests/base/local.mk
include tests/elf/local.mk
include tests/format/local.mk
include tests/unwind/local.mk
include tests/symbols/local.mk
include tests/sampler/local.mk
include tests/region/local.mk
include tests/report/local.mk
include tests/parallel/local.mk
include tests/bench/local.mk
include tests/src/local.mk
include tests/pmu/local.mk
include tests/packaging/local.mk

.PHONY: check-sanitized
check-sanitized:
	$(MAKE) $(AM_MAKEFLAGS) check TESTS='$(SANITIZED_TESTS)'
