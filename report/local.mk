# These need libc and zstd alone; the region library compiles them too.
CONTAINER_FILES = report/recording/bytes.c report/recording/bytes.h \
	report/recording/container.c report/recording/container.h \
	report/recording/rows.c report/recording/rows.h report/recording/recording.h

libreport_a_SOURCES += $(CONTAINER_FILES)

libreport_a_SOURCES += \
	report/pair_map.c report/pair_map.h \
	report/parallel.c report/parallel.h \
	report/recording/catalog.c report/recording/catalog.h \
	report/recording/decoder.c report/recording/decoder.h \
	report/recording/encoder.c report/recording/encoder.h \
	report/recording/naming.c report/recording/naming.h \
	report/recording/output.c report/recording/output.h \
	report/recording/reader.c report/recording/reader.h \
	report/recording/rename.c report/recording/rename.h \
	report/recording/writer.c report/recording/writer.h \
	report/recording/columns.h
