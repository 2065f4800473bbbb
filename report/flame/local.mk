libreport_a_SOURCES += report/profile/join.c report/profile/join.h \
	report/diff/describe.c report/diff/diff.c report/diff/diff.h \
	report/diff/noise.c report/diff/noise.h \
	report/flame/cells.c report/flame/cells.h report/flame/flame.h report/flame/page.c \
	report/flame/svg.c report/flame/tint.c
prof_sample_SOURCES += base/arguments.c base/arguments.h src/commands/common/flame_file.c src/commands/common/flame_file.h \
	src/commands/diff.c src/commands/flame.c

# The first file of each is the template, which includes the others.
flame_page = report/flame/page/page.html report/flame/page/page.css \
	report/flame/page/controls.js report/flame/page/data.js report/flame/page/graph.js \
	report/flame/page/main.js report/flame/page/panels.js report/flame/page/stacks.js \
	report/flame/page/frames.js report/flame/page/search.js \
	report/flame/page/text.js report/flame/page/timeline.js
flame_picture = report/flame/picture/picture.xml report/flame/picture/picture.css \
	report/flame/picture/zoom.js
flame_embed = $(MKDIR_P) $(@D) && $(SHELL) $(srcdir)/report/flame/embed.sh $< >$@.new && mv $@.new $@
report/flame/page.inc: $(flame_page) report/flame/embed.sh
	$(AM_V_GEN)$(flame_embed)
report/flame/svg.inc: $(flame_picture) report/flame/embed.sh
	$(AM_V_GEN)$(flame_embed)
report/flame/page.$(OBJEXT): report/flame/page.inc
report/flame/svg.$(OBJEXT): report/flame/svg.inc
CLEANFILES += report/flame/page.inc report/flame/svg.inc
EXTRA_DIST += $(flame_page) $(flame_picture) report/flame/embed.sh

dist_man_MANS += man/prof-sample-diff.1 man/prof-sample-flame.1
EXTRA_DIST += docs/flame.svg examples/words.py

bashcompletiondir = $(datadir)/bash-completion/completions
dist_bashcompletion_DATA = completion/prof-sample
zshcompletiondir = $(datadir)/zsh/site-functions
dist_zshcompletion_DATA = completion/_prof-sample

check_PROGRAMS += tests/flame/cells tests/flame/compose
tests_flame_cells_CFLAGS = $(TEST_CFLAGS)
tests_flame_cells_LDADD = $(SUITE_LIBS) $(OFFLINE_LIBS)
tests_flame_compose_LDADD = $(OFFLINE_LIBS)
flame_offline_tests = tests/flame/diff.sh tests/flame/picture.sh
flame_tests = tests/flame/completion.sh tests/flame/noise.sh tests/flame/page.sh
OFFLINE_TESTS += tests/flame/cells $(flame_offline_tests)
TESTS += $(flame_tests)
EXTRA_DIST += $(flame_offline_tests) $(flame_tests) tests/flame/browser.js tests/flame/lib.sh \
	tests/flame/noise.py tests/flame/page.js tests/flame/stacks.py tests/flame/type.py

check_PROGRAMS += bench/compare/diff_workload
EXTRA_DIST += bench/compare/diff.sh bench/compare/flame.js bench/compare/flame.sh

.PHONY: compare-diff compare-flame
compare-diff: all bench/compare/diff_workload$(EXEEXT)
	$(srcdir)/bench/compare/diff.sh
compare-flame: all
	$(srcdir)/bench/compare/flame.sh $(SEED)
