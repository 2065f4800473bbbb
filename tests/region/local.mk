REGION_SUITE_LIBS = libregion.la $(ZSTD_LIBS) $(GLIB_LIBS)

check_PROGRAMS += tests/region/channel
tests_region_channel_SOURCES = tests/region/channel.c
tests_region_channel_CFLAGS = $(TEST_CFLAGS)
tests_region_channel_LDADD = $(SUITE_LIBS) $(REGION_SUITE_LIBS)
SANITIZED_TESTS += tests/region/channel

check_PROGRAMS += tests/region/decoder
tests_region_decoder_SOURCES = tests/region/decoder.c
tests_region_decoder_CFLAGS = $(TEST_CFLAGS)
tests_region_decoder_LDADD = $(SUITE_LIBS) $(REGION_SUITE_LIBS)
SANITIZED_TESTS += tests/region/decoder

check_PROGRAMS += tests/region/mistakes
tests_region_mistakes_SOURCES = tests/region/mistakes.c
tests_region_mistakes_CFLAGS = $(TEST_CFLAGS)
tests_region_mistakes_LDADD = $(SUITE_LIBS) $(REGION_SUITE_LIBS)
SANITIZED_TESTS += tests/region/mistakes

check_PROGRAMS += tests/region/profile
tests_region_profile_SOURCES = tests/region/profile.c
tests_region_profile_CFLAGS = $(TEST_CFLAGS)
tests_region_profile_LDADD = $(SUITE_LIBS) $(REGION_SUITE_LIBS)
SANITIZED_TESTS += tests/region/profile

check_PROGRAMS += tests/region/target
tests_region_target_SOURCES = tests/region/target.c
tests_region_target_CFLAGS = $(TEST_CFLAGS)
tests_region_target_LDADD = libprof-sample.la
tests_region_target_LDFLAGS = -no-install

OTHER_TESTS += tests/region/exports.sh tests/region/flush.sh tests/region/installed.sh \
	tests/region/launcher.sh
EXTRA_DIST += tests/region/module.f90 tests/region/support.h
