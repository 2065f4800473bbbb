check_PROGRAMS += tests/report/flame/cells
tests_report_flame_cells_SOURCES = tests/report/flame/cells.c
tests_report_flame_cells_CFLAGS = $(TEST_CFLAGS)
tests_report_flame_cells_LDADD = $(SUITE_LIBS) $(OFFLINE_LIBS)
SANITIZED_TESTS += tests/report/flame/cells

check_PROGRAMS += tests/report/flame/compose
tests_report_flame_compose_SOURCES = tests/report/flame/compose.c
tests_report_flame_compose_LDADD = $(OFFLINE_LIBS)

check_PROGRAMS += tests/report/export/synthesize
tests_report_export_synthesize_SOURCES = tests/report/export/synthesize.c
tests_report_export_synthesize_LDADD = $(OFFLINE_LIBS)

SANITIZED_TESTS += tests/report/folded.sh tests/report/views.sh tests/report/flame/diff.sh \
	tests/report/flame/picture.sh tests/report/export/annotate.sh tests/report/export/callgrind.sh \
	tests/report/export/destination.sh tests/report/export/flamegraph.sh \
	tests/report/export/pprof.sh tests/report/export/speedscope.sh tests/report/export/symbolize.sh
OTHER_TESTS += tests/report/summary.sh tests/report/flame/noise.sh tests/report/flame/page.sh
EXTRA_DIST += tests/report/lib.sh tests/report/export/lib.sh tests/report/export/package.json \
	tests/report/export/read-speedscope.js tests/report/flame/browser.js tests/report/flame/lib.sh \
	tests/report/flame/noise.py tests/report/flame/page.js tests/report/flame/stacks.py
