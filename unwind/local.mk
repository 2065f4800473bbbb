# The walk runs inside the target too; the rest only in the launcher.
WALK_SOURCES = unwind/arch.h unwind/arch_aarch64.h unwind/arch_x86_64.h unwind/table.c \
	unwind/table.h unwind/walk.c unwind/walk.h

noinst_LIBRARIES += libunwinder.a
libunwinder_a_SOURCES = $(WALK_SOURCES) unwind/decode.c unwind/decode.h unwind/image.c \
	unwind/image.h unwind/learn.c unwind/learn.h
