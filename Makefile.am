# Each folder's local.mk lists its own files.
ACLOCAL_AMFLAGS = -I m4

AM_CPPFLAGS = -D_GNU_SOURCE -I$(top_srcdir) \
	-DGLIB_VERSION_MIN_REQUIRED=GLIB_VERSION_2_56 -DGLIB_VERSION_MAX_ALLOWED=GLIB_VERSION_2_56 \
	$(GLIB_CFLAGS:-I%=-isystem %) $(ZSTD_CFLAGS) \
	$(REPORT_CFLAGS) $(UNWIND_CFLAGS) $(PAPI_CFLAGS)
# CI passes STRICT=-Werror. Tests take TEST_CFLAGS, which leave both that and -Wconversion out.
WARNING_CFLAGS = -std=gnu11 -Wall -Wextra -Wconversion $(STRICT)
AM_CFLAGS = $(WARNING_CFLAGS) $(SANITIZE)
TEST_CFLAGS = -std=gnu11 -Wall $(CHECK_CFLAGS) $(SANITIZE)
# For what a program links or has preloaded: it must export only what it means to.
HIDDEN_CFLAGS = -fvisibility=hidden

noinst_LIBRARIES =
noinst_LTLIBRARIES =
noinst_PROGRAMS =
lib_LTLIBRARIES =
check_PROGRAMS =
check_LTLIBRARIES =
BUILT_SOURCES =
CLEANFILES =
EXTRA_DIST = LICENSE NEWS README.md bootstrap

# All that reads object files and recordings, in the order in which to link it.
OFFLINE_LIBS = report/libreport.a symbols/libsymbols.a unwind/libunwinder.a format/libformat.a \
	format/libcontainer.la elf/libobject.a base/libbase.a base/libbytes.la \
	$(UNWIND_LIBS) $(REPORT_LIBS) $(ZSTD_LIBS) $(GLIB_LIBS) -lm $(RPATH_LDFLAGS)

include base/local.mk
include elf/local.mk
include format/local.mk
include unwind/local.mk
include symbols/local.mk
include sampler/local.mk
include region/local.mk
include report/local.mk
include bench/local.mk
include src/local.mk
include tests/local.mk
include completion/local.mk
include docs/local.mk
include examples/local.mk
include man/local.mk
include packaging/local.mk
