noinst_LIBRARIES += symbols/libsymbols.a
symbols_libsymbols_a_SOURCES = \
	symbols/dwarf/debug_info.c symbols/dwarf/debug_info.h \
	symbols/dwarf/entries.c symbols/dwarf/entries.h \
	symbols/dwarf/functions.c symbols/dwarf/functions.h \
	symbols/dwarf/lines.c symbols/dwarf/lines.h \
	symbols/dwarf/openmp.c symbols/dwarf/openmp.h \
	symbols/dwarf/package.c symbols/dwarf/package.h \
	symbols/dwarf/sections.c symbols/dwarf/sections.h \
	symbols/listing.c symbols/listing.h \
	symbols/names/demangle.c symbols/names/demangle.h \
	symbols/names/frame.h \
	symbols/names/libiberty.h \
	symbols/naming.c symbols/naming.h \
	symbols/object/debug_file.c symbols/object/debug_file.h \
	symbols/object/debuginfod.c symbols/object/debuginfod.h \
	symbols/object/openmp_entries.c symbols/object/openmp_entries.h \
	symbols/object/plt.c symbols/object/plt.h \
	symbols/object/symtab.c symbols/object/symtab.h \
	symbols/renaming.c symbols/renaming.h \
	symbols/symbols.c symbols/symbols.h
