# These need libc and zstd alone; the region library compiles them too.
CONTAINER_FILES = report/recording/bytes.c report/recording/bytes.h \
	report/recording/container.c report/recording/container.h \
	report/recording/rows.c report/recording/rows.h report/recording/recording.h

libreport_a_SOURCES += $(CONTAINER_FILES) \
	report/pair_map.c report/pair_map.h \
	report/parallel.c report/parallel.h \
	report/profile/builder.c report/profile/builder.h \
	report/profile/filter.c report/profile/filter.h \
	report/profile/finish.c \
	report/profile/from_folded.c \
	report/profile/from_recording.c \
	report/profile/load.c \
	report/profile/profile.c report/profile/profile.h \
	report/profile/sums.c report/profile/sums.h \
	report/recording/catalog.c report/recording/catalog.h \
	report/recording/columns.h \
	report/recording/decoder.c report/recording/decoder.h \
	report/recording/directory.c report/recording/directory.h \
	report/recording/encoder.c report/recording/encoder.h \
	report/recording/merge.c report/recording/merge.h \
	report/recording/naming.c report/recording/naming.h \
	report/recording/output.c report/recording/output.h \
	report/recording/reader.c report/recording/reader.h \
	report/recording/rename.c report/recording/rename.h \
	report/recording/writer.c report/recording/writer.h \
	report/summary.c report/summary.h \
	report/table.c report/table.h \
	report/views/balance.c report/views/balance.h \
	report/views/calls.c report/views/calls.h \
	report/views/flat.c report/views/flat.h \
	report/views/fold.c report/views/fold.h \
	report/views/overview.c report/views/overview.h \
	report/views/overview_text.c \
	report/views/regions.c report/views/regions.h \
	report/views/report.c report/views/report.h \
	report/views/row.c report/views/row.h \
	report/views/units.c report/views/units.h

prof_sample_SOURCES += src/view.c src/view.h \
	src/commands/fold.c src/commands/merge.c src/commands/report.c \
	src/launch/job.c src/launch/job.h src/launch/rank.c src/launch/rank.h
