noinst_LIBRARIES += format/libformat.a
format_libformat_a_SOURCES = \
	format/catalog.c format/catalog.h \
	format/columns.h \
	format/decoder.c format/decoder.h \
	format/directory.c format/directory.h \
	format/encoder.c format/encoder.h \
	format/merge.c format/merge.h \
	format/overhead.c format/overhead.h \
	format/reader.c format/reader.h \
	format/recording_file.c format/recording_file.h \
	format/writer.c format/writer.h

# Needs libc and zstd alone, since the region library has it too.
noinst_LTLIBRARIES += format/libcontainer.la
format_libcontainer_la_SOURCES = \
	format/container.c format/container.h \
	format/recording.h \
	format/rows.c format/rows.h
format_libcontainer_la_CFLAGS = $(AM_CFLAGS) $(HIDDEN_CFLAGS)
