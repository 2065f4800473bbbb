libreport_a_SOURCES += \
	base/fields.h \
	report/symbols/demangle.c \
	report/symbols/demangle.h \
	report/symbols/dwarf/debug_info.c \
	report/symbols/dwarf/debug_info.h \
	report/symbols/dwarf/functions.c \
	report/symbols/dwarf/functions.h \
	report/symbols/dwarf/lines.c \
	report/symbols/dwarf/lines.h \
	report/symbols/dwarf/sections.c \
	report/symbols/dwarf/sections.h \
	report/symbols/elf/debug_file.c \
	report/symbols/elf/debug_file.h \
	report/symbols/elf/debuginfod.c \
	report/symbols/elf/debuginfod.h \
	report/symbols/elf/extents.c \
	report/symbols/elf/extents.h \
	report/symbols/elf/file.c \
	report/symbols/elf/file.h \
	report/symbols/elf/plt.c \
	report/symbols/elf/plt.h \
	report/symbols/elf/symtab.c \
	report/symbols/elf/symtab.h \
	report/symbols/listing.c \
	report/symbols/listing.h \
	base/ranges.c \
	base/ranges.h \
	report/symbols/symbols.c \
	report/symbols/symbols.h

prof_sample_SOURCES += src/commands/symbolize.c
dist_man_MANS += man/prof-sample-symbolize.1
EXTRA_DIST += docs/names.md bench/compare/names.py
include report/annotate/local.mk

check_PROGRAMS += tests/symbols/lookup tests/symbols/mutate tests/symbols/parts
tests_symbols_lookup_LDADD = $(OFFLINE_LIBS)
tests_symbols_mutate_LDADD = $(OFFLINE_LIBS)
tests_symbols_parts_CFLAGS = $(TEST_CFLAGS)
tests_symbols_parts_LDADD = $(SUITE_LIBS) $(OFFLINE_LIBS)

# The slow ones spend their time in compilers, which a second run under the sanitizers would repeat.
symbols_quick = tests/symbols/damaged.sh tests/symbols/debug-files.sh \
	tests/symbols/fortran.sh tests/symbols/go.sh tests/symbols/system.sh
symbols_slow = tests/symbols/agree.sh tests/symbols/debuginfod.sh
OFFLINE_TESTS += tests/symbols/parts $(symbols_quick)
TESTS += $(symbols_slow)
EXTRA_DIST += $(symbols_quick) $(symbols_slow) tests/symbols/agree.py \
	tests/symbols/containers.cc tests/symbols/counter.go tests/symbols/lib.sh \
	tests/symbols/sample.c tests/symbols/solver.f90
