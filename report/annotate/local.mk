libreport_a_SOURCES += report/annotate/annotation.c report/annotate/annotation.h \
	report/annotate/print.c report/annotate/sources.c report/annotate/sources.h
prof_sample_SOURCES += src/commands/annotate.c
dist_man_MANS += man/prof-sample-annotate.1
