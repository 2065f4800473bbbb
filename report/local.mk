# These need libc and zstd alone; the region library compiles them too.
CONTAINER_FILES = report/recording/bytes.c report/recording/bytes.h \
	report/recording/container.c report/recording/container.h \
	report/recording/rows.c report/recording/rows.h report/recording/recording.h

libreport_a_SOURCES += $(CONTAINER_FILES)
