OUTSIDE_SH = tests/outside/attach.sh tests/outside/go.sh tests/outside/static.sh \
	tests/outside/wall.sh
TESTS += $(OUTSIDE_SH)
EXTRA_DIST += $(OUTSIDE_SH) tests/outside/expect_split.sh tests/outside/programs
