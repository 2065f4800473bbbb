libreport_a_SOURCES += \
	report/symbols/cursor.h \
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
	report/symbols/ranges.c \
	report/symbols/ranges.h \
	report/symbols/symbols.c \
	report/symbols/symbols.h

check_PROGRAMS += tests/symbols/lookup
tests_symbols_lookup_LDADD = $(OFFLINE_LIBS)
