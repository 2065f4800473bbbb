libreport_a_SOURCES += report/export/export.h report/export/callgrind.c report/export/pprof.c \
	report/export/speedscope.c
prof_sample_SOURCES += src/commands/export.c src/commands/common/destination.c src/commands/common/destination.h
dist_man_MANS += man/prof-sample-export.1

pprof_generated = report/export/pprof.pb-c.c report/export/pprof.pb-c.h
nodist_libreport_a_SOURCES += $(pprof_generated)
BUILT_SOURCES += report/export/pprof.pb-c.h
CLEANFILES += $(pprof_generated)
EXTRA_DIST += report/export/pprof.proto
report/export/pprof.pb-c.c: report/export/pprof.proto
	$(AM_V_GEN)$(PROTOC_C) --proto_path=$(srcdir) --c_out=. $(srcdir)/report/export/pprof.proto
report/export/pprof.pb-c.h report/export/pprof.$(OBJEXT): report/export/pprof.pb-c.c

check_PROGRAMS += tests/export/synthesize
tests_export_synthesize_LDADD = $(OFFLINE_LIBS)
export_tests = tests/export/annotate.sh tests/export/callgrind.sh tests/export/destination.sh \
	tests/export/flamegraph.sh tests/export/pprof.sh tests/export/speedscope.sh \
	tests/export/symbolize.sh
OFFLINE_TESTS += $(export_tests)
EXTRA_DIST += $(export_tests) tests/export/lib.sh tests/export/package.json \
	tests/export/read-speedscope.js
