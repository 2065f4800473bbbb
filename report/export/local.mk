pprof_generated = report/export/pprof.pb-c.c report/export/pprof.pb-c.h
nodist_report_libreport_a_SOURCES = $(pprof_generated)
BUILT_SOURCES += report/export/pprof.pb-c.h
CLEANFILES += $(pprof_generated)
EXTRA_DIST += report/export/pprof.proto
report/export/pprof.pb-c.c: report/export/pprof.proto
	$(AM_V_GEN)$(PROTOC_C) --proto_path=$(srcdir) --c_out=. $(srcdir)/report/export/pprof.proto
report/export/pprof.pb-c.h report/export/pprof.$(OBJEXT): report/export/pprof.pb-c.c
