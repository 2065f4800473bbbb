# These need libc and zstd alone; the region library compiles them too.
CONTAINER_FILES = base/bytes.c base/bytes.h \
	format/container.c format/container.h \
	format/rows.c format/rows.h format/recording.h

libreport_a_SOURCES += $(CONTAINER_FILES) \
	base/pair_map.c base/pair_map.h \
	base/parallel.c base/parallel.h \
	report/profile/builder.c report/profile/builder.h \
	report/profile/filter.c report/profile/filter.h \
	report/profile/finish.c \
	report/profile/from_folded.c \
	report/profile/from_recording.c \
	report/profile/load.c \
	report/profile/stack_import.c report/profile/stack_import.h \
	report/profile/profile.c report/profile/profile.h \
	report/profile/sums.c report/profile/sums.h \
	format/catalog.c format/catalog.h \
	format/columns.h \
	format/decoder.c format/decoder.h \
	format/directory.c format/directory.h \
	format/encoder.c format/encoder.h \
	format/merge.c format/merge.h \
	symbols/naming.c symbols/naming.h \
	format/output.c format/output.h \
	format/reader.c format/reader.h \
	symbols/renaming.c symbols/renaming.h \
	format/writer.c format/writer.h \
	report/summary/summary.c report/summary/summary.h \
	base/table.c base/table.h \
	report/tables/balance.c report/tables/balance.h \
	report/tables/calls.c report/tables/calls.h \
	report/tables/flat.c report/tables/flat.h \
	report/fold/fold.c report/fold/fold.h \
	report/tables/overview.c report/tables/overview.h \
	report/tables/overview_text.c \
	report/tables/regions.c report/tables/regions.h \
	report/tables/report.c report/tables/report.h \
	report/rows/row.c report/rows/row.h \
	report/rows/units.c report/rows/units.h

prof_sample_SOURCES += src/commands/common/view.c src/commands/common/view.h \
	src/commands/fold.c src/commands/merge.c src/commands/report.c \
	src/record/launch/job.c src/record/launch/job.h src/record/launch/rank.c src/record/launch/rank.h

check_PROGRAMS += bench/compare/inflate
bench_compare_inflate_LDADD = $(OFFLINE_LIBS)
EXTRA_DIST += bench/compare/recordings.sh

.PHONY: compare-recordings
compare-recordings: all bench/compare/inflate$(EXEEXT)
	$(srcdir)/bench/compare/recordings.sh $(SEED)

HOSTILE_FILES = tests/report/hostile.c tests/report/hostile.h tests/report/no_symbols.c
check_PROGRAMS += tests/report/test_recording
tests_report_test_recording_SOURCES = tests/report/test_recording.c $(HOSTILE_FILES) \
	tests/report/random_run.c tests/report/random_run.h
tests_report_test_recording_CFLAGS = $(TEST_CFLAGS)
tests_report_test_recording_LDADD = $(SUITE_LIBS) $(OFFLINE_LIBS)

VIEW_TESTS = tests/report/views.sh tests/report/folded.sh tests/ranks/directories.sh
OFFLINE_TESTS += tests/report/test_recording $(VIEW_TESTS)
EXTRA_DIST += $(VIEW_TESTS) tests/report/lib.sh tests/report/known.json \
	tests/report/write_recording.py tests/report/fuzz.c

# Needs clang. What it learns is kept in fuzz-reader.d, so a second run goes on from the first.
FUZZ_READER_SECONDS = 600
FUZZ_READER_FILES = tests/report/fuzz.c $(HOSTILE_FILES) \
	$(filter-out report/symbols/% report/flame/% report/export/%,$(libreport_a_SOURCES))
.PHONY: fuzz-reader
fuzz-reader: prof-sample$(EXEEXT)
	mkdir -p fuzz-reader.d/corpus
	clang -g -O1 -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all -I. $(AM_CPPFLAGS) \
		-o fuzz-reader.d/fuzz $(addprefix $(srcdir)/,$(filter %.c,$(FUZZ_READER_FILES))) \
		$(REPORT_LIBS) $(ZSTD_LIBS) $(GLIB_LIBS) -lm
	cd fuzz-reader.d/corpus && rm -f known* && \
		python3 $(abs_srcdir)/tests/report/write_recording.py known \
			<$(abs_srcdir)/tests/report/known.json && \
		../../prof-sample merge -q -o known.merged known known && \
		../../prof-sample fold -e cpu-time known >known.folded
	cd fuzz-reader.d && G_SLICE=always-malloc \
		./fuzz -max_total_time=$(FUZZ_READER_SECONDS) -timeout=20 -max_len=8192 corpus

RUN_TESTS = tests/report/summary.sh \
	tests/ranks/launchers.sh tests/ranks/mpich.sh tests/ranks/openmpi.sh
TESTS += $(RUN_TESTS)
EXTRA_DIST += $(RUN_TESTS) tests/ranks/imbalance.c tests/ranks/mpi_job.sh

dist_man_MANS += man/prof-sample-fold.1 man/prof-sample-merge.1 man/prof-sample-report.1 \
	man/prof-sample.5
EXTRA_DIST += docs/jobs.md
