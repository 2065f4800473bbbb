# The first file of each is the template, which includes the others.
flame_page = report/flame/page/page.html report/flame/page/page.css \
	report/flame/page/controls.js report/flame/page/data.js report/flame/page/graph.js \
	report/flame/page/main.js report/flame/page/panels.js report/flame/page/stacks.js \
	report/flame/page/frames.js report/flame/page/rows.js report/flame/page/search.js \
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
