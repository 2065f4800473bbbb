REGION_SUITES = tests/region/profile tests/region/mistakes tests/region/channel \
	tests/region/decoder tests/region/area
check_PROGRAMS += $(REGION_SUITES)
OFFLINE_TESTS += $(REGION_SUITES)
REGION_SUITE_LIBS = $(SUITE_LIBS) libregion.la $(ZSTD_LIBS) $(GLIB_LIBS)
tests_region_profile_CFLAGS = $(TEST_CFLAGS)
tests_region_profile_LDADD = $(REGION_SUITE_LIBS)
tests_region_mistakes_CFLAGS = $(TEST_CFLAGS)
tests_region_mistakes_LDADD = $(REGION_SUITE_LIBS)
tests_region_channel_CFLAGS = $(TEST_CFLAGS)
tests_region_channel_LDADD = $(REGION_SUITE_LIBS)
tests_region_decoder_CFLAGS = $(TEST_CFLAGS)
tests_region_decoder_LDADD = $(REGION_SUITE_LIBS)
tests_region_area_SOURCES = tests/region/area.c src/record/recorder/regions.c region/shared/clock.c
tests_region_area_CFLAGS = $(TEST_CFLAGS)
tests_region_area_LDADD = $(SUITE_LIBS) $(OFFLINE_LIBS)

REGION_SHELL_TESTS = tests/region/exports.sh tests/region/flush.sh tests/region/installed.sh \
	tests/region/launcher.sh
TESTS += $(REGION_SHELL_TESTS)
EXTRA_DIST += $(REGION_SHELL_TESTS) tests/region/support.h tests/region/module.f90

check_PROGRAMS += tests/region/target
tests_region_target_CFLAGS = $(TEST_CFLAGS)
tests_region_target_LDADD = libprof-sample.la
tests_region_target_LDFLAGS = -no-install
