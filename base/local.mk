noinst_LIBRARIES += base/libbase.a
base_libbase_a_SOURCES = \
	base/arguments.c base/arguments.h \
	base/clock.h \
	base/error.c base/error.h \
	base/fields.h \
	base/handler/call_numbers.h \
	base/handler/nanoseconds.h \
	base/json.c base/json.h \
	base/json_table.c base/json_table.h \
	base/memory.h \
	base/message.c base/message.h \
	base/pair_map.c base/pair_map.h \
	base/parallel.c base/parallel.h \
	base/proc.c base/proc.h \
	base/quantity.c base/quantity.h \
	base/ranges.c base/ranges.h \
	base/table.c base/table.h \
	base/text.c base/text.h \
	base/thread_id.h

# Needs libc alone, since the region library has it too.
noinst_LTLIBRARIES += base/libbytes.la
base_libbytes_la_SOURCES = base/bytes.c base/bytes.h
base_libbytes_la_CFLAGS = $(AM_CFLAGS) $(HIDDEN_CFLAGS)
