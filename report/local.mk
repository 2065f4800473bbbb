noinst_LIBRARIES += report/libreport.a
report_libreport_a_SOURCES = \
	report/annotate/annotation.c report/annotate/annotation.h \
	report/annotate/print.c \
	report/annotate/sources.c report/annotate/sources.h \
	report/diff/describe.c \
	report/diff/diff.c report/diff/diff.h \
	report/diff/noise.c report/diff/noise.h \
	report/export/callgrind.c \
	report/export/export.h \
	report/export/pprof.c \
	report/export/protobuf.h \
	report/export/speedscope.c \
	report/flame/cells.c report/flame/cells.h \
	report/flame/colour.c \
	report/flame/flame.h \
	report/flame/page.c \
	report/flame/svg.c \
	report/fold/fold.c report/fold/fold.h \
	report/parallel/activities.c report/parallel/activities.h \
	report/parallel/blame.c report/parallel/blame.h \
	report/parallel/cores.c report/parallel/cores.h \
	report/parallel/efficiency.c report/parallel/efficiency.h \
	report/parallel/workers.c report/parallel/workers.h \
	report/profile/activity.c report/profile/activity.h \
	report/profile/builder.c report/profile/builder.h \
	report/profile/filter.c report/profile/filter.h \
	report/profile/finish.c \
	report/profile/from_folded.c \
	report/profile/from_recording.c \
	report/profile/join.c report/profile/join.h \
	report/profile/load.c \
	report/profile/profile.c report/profile/profile.h \
	report/profile/roles.c report/profile/roles.h \
	report/profile/spans.c report/profile/spans.h \
	report/profile/stack_import.c report/profile/stack_import.h \
	report/profile/sums.c report/profile/sums.h \
	report/rows/row.c report/rows/row.h \
	report/rows/units.c report/rows/units.h \
	report/summary/summary.c report/summary/summary.h \
	report/tables/balance.c report/tables/balance.h \
	report/tables/calls.c report/tables/calls.h \
	report/tables/flat.c report/tables/flat.h \
	report/tables/overview.c report/tables/overview.h \
	report/tables/overview_text.c \
	report/tables/regions.c report/tables/regions.h \
	report/tables/report.c report/tables/report.h

include report/flame/local.mk
