libreport_a_SOURCES += \
	base/fields.h \
	symbols/names/demangle.c \
	symbols/names/demangle.h \
	symbols/dwarf/debug_info.c \
	symbols/dwarf/debug_info.h \
	symbols/dwarf/functions.c \
	symbols/dwarf/functions.h \
	symbols/dwarf/lines.c \
	symbols/dwarf/lines.h \
	symbols/dwarf/sections.c \
	symbols/dwarf/sections.h \
	symbols/object/debug_file.c \
	symbols/object/debug_file.h \
	symbols/object/debuginfod.c \
	symbols/object/debuginfod.h \
	elf/eh_frame.c elf/go_table.c elf/image.c elf/handler/truncation.c \
	elf/file.c \
	elf/file.h \
	symbols/object/plt.c \
	symbols/object/plt.h \
	symbols/object/symtab.c \
	symbols/object/symtab.h \
	symbols/listing.c \
	symbols/listing.h \
	base/ranges.c \
	base/ranges.h \
	symbols/symbols.c \
	symbols/symbols.h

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
