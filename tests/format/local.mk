HOSTILE_FILES = tests/format/hostile.c tests/format/hostile.h tests/format/no_symbols.c
check_PROGRAMS += tests/format/recording_test
tests_format_recording_test_SOURCES = tests/format/recording_test.c $(HOSTILE_FILES) \
	tests/format/random_run.c tests/format/random_run.h
tests_format_recording_test_CFLAGS = $(TEST_CFLAGS)
tests_format_recording_test_LDADD = $(SUITE_LIBS) $(OFFLINE_LIBS)
SANITIZED_TESTS += tests/format/recording_test

check_PROGRAMS += tests/format/extensions_test
tests_format_extensions_test_SOURCES = tests/format/extensions_test.c
tests_format_extensions_test_CFLAGS = $(TEST_CFLAGS)
tests_format_extensions_test_LDADD = $(SUITE_LIBS) $(OFFLINE_LIBS)
SANITIZED_TESTS += tests/format/extensions_test

SANITIZED_TESTS += tests/format/released.sh
EXTRA_DIST += tests/format/fuzz.c tests/format/known.json tests/format/released \
	tests/format/write_recording.py

# Needs clang. What it learns is kept in fuzz-reader.d, so a second run goes on from the first.
FUZZ_READER_SECONDS = 600
FUZZ_READER_FILES = tests/format/fuzz.c $(HOSTILE_FILES) \
	$(filter-out report/flame/% report/export/%,$(report_libreport_a_SOURCES)) \
	$(filter %/naming.c,$(symbols_libsymbols_a_SOURCES)) \
	$(format_libformat_a_SOURCES) $(format_libcontainer_la_SOURCES) $(base_libbase_a_SOURCES) \
	$(base_libbytes_la_SOURCES)
.PHONY: fuzz-reader
fuzz-reader: prof-sample$(EXEEXT)
	mkdir -p fuzz-reader.d/corpus
	clang -g -O1 -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all -I. $(AM_CPPFLAGS) \
		-o fuzz-reader.d/fuzz $(addprefix $(srcdir)/,$(filter %.c,$(FUZZ_READER_FILES))) \
		$(REPORT_LIBS) $(ZSTD_LIBS) $(GLIB_LIBS) -lm
	cd fuzz-reader.d/corpus && rm -f known* && \
		python3 $(abs_srcdir)/tests/format/write_recording.py known \
			<$(abs_srcdir)/tests/format/known.json && \
		../../prof-sample merge -q -o known.merged known known && \
		../../prof-sample fold -e cpu-time known >known.folded
	cd fuzz-reader.d && G_SLICE=always-malloc \
		./fuzz -max_total_time=$(FUZZ_READER_SECONDS) -timeout=20 -max_len=8192 corpus

# Or make would build a file in that directory's place, whenever released.sh is newer.
%: %.sh
