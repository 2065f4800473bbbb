# The walk runs inside the target too; the rest only in the launcher.
WALK_SOURCES = unwind/arch/handler/registers.h unwind/arch/aarch64/handler/registers.h unwind/arch/x86_64/handler/registers.h unwind/walk/table.c \
	unwind/walk/table.h unwind/walk/walk.c unwind/walk/walk.h

noinst_LIBRARIES += libunwinder.a
libunwinder_a_SOURCES = unwind/arch/x86_64/code.c unwind/arch/x86_64/kernel.c $(WALK_SOURCES) unwind/learn/decode.c unwind/learn/decode.h \
	elf/image.h unwind/learn/learn.c unwind/learn/learn.h unwind/learn/go.c unwind/learn/go.h \
	unwind/learn/calls.c unwind/learn/calls.h unwind/learn/frame_search.c unwind/learn/frame_search.h

check_PROGRAMS += tests/unwind/learn_test
tests_unwind_learn_test_SOURCES = tests/unwind/learn_test.c
tests_unwind_learn_test_CFLAGS = $(TEST_CFLAGS)
tests_unwind_learn_test_LDADD = $(SUITE_LIBS) libunwinder.a $(UNWIND_LIBS) $(OFFLINE_LIBS)
TESTS += tests/unwind/learn_test tests/unwind/shapes.sh
EXTRA_DIST += tests/unwind/shapes.c tests/unwind/shapes.sh
