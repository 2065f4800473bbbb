prof_sample_SOURCES += src/commands/bench.c src/commands/doctor.c src/commands/events.c \
	src/commands/stat.c src/sheet.c src/sheet.h bench/region_cost.c bench/region_cost.h \
	src/bench/event_set.c src/bench/event_set.h src/bench/ladder.c src/bench/ladder.h \
	src/bench/modes.h src/bench/multiplex.c src/bench/overflow.c src/bench/plot.c src/bench/plot.h \
	src/bench/rung.c src/bench/rung.h src/bench/runner.c src/bench/runner.h src/bench/throttle.c \
	src/bench/timers.c src/count/catalog.c src/count/catalog.h src/count/counter.c \
	src/count/counter.h src/count/formula.c src/count/formula.h src/count/ratios.c \
	src/count/ratios.h src/count/recipe.c src/count/recipe.h src/count/series.c src/count/series.h \
	bench/statistics.c bench/statistics.h bench/work.c bench/work.h

# What the trial program runs for the benchmarks.
noinst_LIBRARIES += libtargets.a
libtargets_a_SOURCES = bench/work.c src/probe/scenes.c src/probe/scenes.h src/probe/slices.c \
	src/probe/slices.h
prof_sample_probe_LDADD = libtargets.a
prof_sample_probe_LDFLAGS = -export-dynamic
