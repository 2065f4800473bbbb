# The walk runs inside the target too; the rest only in the launcher.
WALK_SOURCES = unwind/arch.h unwind/arch_aarch64.h unwind/arch_x86_64.h unwind/table.c \
	unwind/table.h unwind/walk.c unwind/walk.h

noinst_LIBRARIES += libunwinder.a
libunwinder_a_SOURCES = $(WALK_SOURCES) unwind/decode.c unwind/decode.h elf/image.c \
	elf/image.h unwind/learn.c unwind/learn.h unwind/go.c unwind/go.h \
	unwind/calls.c unwind/calls.h unwind/frame_search.c unwind/frame_search.h

check_PROGRAMS += tests/unwind/learn_test
tests_unwind_learn_test_SOURCES = tests/unwind/learn_test.c
tests_unwind_learn_test_CFLAGS = $(TEST_CFLAGS)
tests_unwind_learn_test_LDADD = $(SUITE_LIBS) libunwinder.a $(UNWIND_LIBS) $(OFFLINE_LIBS)
TESTS += tests/unwind/learn_test tests/unwind/shapes.sh
EXTRA_DIST += tests/unwind/shapes.c tests/unwind/shapes.sh
