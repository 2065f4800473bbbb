noinst_LIBRARIES += elf/libobject.a
elf_libobject_a_SOURCES = \
	elf/debug_section.c elf/debug_section.h \
	elf/disassembler.c elf/disassembler.h \
	elf/eh_frame.c elf/eh_frame.h \
	elf/file.c elf/file.h \
	elf/function_symbols.c elf/function_symbols.h \
	elf/go_table.c elf/go_table.h \
	elf/handler/truncation.c elf/handler/truncation.h \
	elf/image.c elf/image.h
