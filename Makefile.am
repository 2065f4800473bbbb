ACLOCAL_AMFLAGS = -I m4

AM_CPPFLAGS = -D_GNU_SOURCE -DGLIB_VERSION_MIN_REQUIRED=GLIB_VERSION_2_68 -I$(top_srcdir) \
	$(GLIB_CFLAGS:-I%=-isystem %) $(ZSTD_CFLAGS) \
	$(REPORT_CFLAGS) $(UNWIND_CFLAGS) $(PAPI_CFLAGS)
# CI passes STRICT=-Werror. Tests take TEST_CFLAGS, which leave both that and -Wconversion out.
AM_CFLAGS = -std=gnu11 -Wall -Wextra -Wconversion $(STRICT)
TEST_CFLAGS = -std=gnu11 -Wall $(CHECK_CFLAGS)

bin_PROGRAMS = prof-sample
noinst_LIBRARIES = libreport.a
lib_LTLIBRARIES =
pkglib_LTLIBRARIES =
noinst_LTLIBRARIES =
noinst_PROGRAMS =
# Programs that the command starts for itself; they are installed beside its libraries.
helperdir = $(pkglibdir)
helper_PROGRAMS =
check_PROGRAMS =
check_LTLIBRARIES =
dist_man_MANS = man/prof-sample.1
BUILT_SOURCES =
CLEANFILES =
EXTRA_DIST = LICENSE NEWS README.md bootstrap docs/architecture.md docs/performance.md
# Check suites and scripts. Those that run offline code alone go in OFFLINE_TESTS, which CI also
# runs under the sanitizers.
OFFLINE_TESTS =
TESTS = $(OFFLINE_TESTS)

libreport_a_SOURCES = base/error.c base/error.h unwind/arch/x86_64/plt.c unwind/arch/aarch64/plt.c base/json.c base/json_table.c base/message.c base/proc.c base/quantity.c base/arguments.c base/text.c base/text.h
nodist_libreport_a_SOURCES =
OFFLINE_LIBS = libreport.a $(REPORT_LIBS) $(ZSTD_LIBS) $(GLIB_LIBS) -lm

prof_sample_SOURCES = src/main.c src/record/session/helper_path.c src/commands/common/command.h
prof_sample_LDADD = $(LAUNCH_LIBS) $(OFFLINE_LIBS)

include tests/local.mk
include unwind/local.mk
include sampler/local.mk
include region/local.mk
include report/local.mk
include symbols/local.mk
include report/flame/local.mk
include report/export/local.mk
include bench/local.mk
include bench/compare/local.mk
include src/local.mk
include tests/format/local.mk
include tests/record/local.mk
include tests/outside/local.mk

noinst_PROGRAMS += examples/split
examples_split_SOURCES = examples/split.c

.PHONY: check-offline check-install
check-offline:
	$(MAKE) $(AM_MAKEFLAGS) check TESTS='$(OFFLINE_TESTS)'

EXTRA_DIST += tests/install.sh
check-install: dist
	$(AM_TESTS_ENVIRONMENT) bash $(srcdir)/tests/install.sh $(abs_builddir)/$(distdir).tar.gz
