# The sampler builds these again, with its own flags.
WALK_SOURCES = \
	unwind/arch/aarch64/handler/registers.h \
	unwind/arch/aarch64/handler/rules.h \
	unwind/arch/aarch64/handler/signals.h \
	unwind/arch/aarch64/handler/syscall.h \
	unwind/arch/handler/registers.h \
	unwind/arch/handler/rules.h \
	unwind/arch/handler/signals.h \
	unwind/arch/handler/syscall.h \
	unwind/arch/x86_64/handler/registers.h \
	unwind/arch/x86_64/handler/rules.h \
	unwind/arch/x86_64/handler/signals.h \
	unwind/arch/x86_64/handler/syscall.h \
	unwind/walk/generated.c unwind/walk/generated.h \
	unwind/walk/step.h \
	unwind/walk/table.c unwind/walk/table.h \
	unwind/walk/walk.c unwind/walk/walk.h

STUB_SOURCES = unwind/arch/aarch64/stubs.h unwind/arch/stubs.h unwind/arch/x86_64/stubs.h

LEARN_SOURCES = \
	unwind/arch/aarch64/plt.c \
	unwind/arch/aarch64/ticks.h \
	unwind/arch/code.h \
	unwind/arch/instruction.h \
	unwind/arch/kernel.h \
	unwind/arch/plt.h \
	unwind/arch/ticks.h \
	unwind/arch/x86_64/plt.c \
	unwind/arch/x86_64/ticks.h \
	unwind/learn/calls.c unwind/learn/calls.h \
	unwind/learn/code_reader.c unwind/learn/code_reader.h \
	unwind/learn/decode.c unwind/learn/decode.h \
	unwind/learn/derive.c unwind/learn/derive.h \
	unwind/learn/flow_graph.c unwind/learn/flow_graph.h \
	unwind/learn/frame_search.c unwind/learn/frame_search.h \
	unwind/learn/frame_state.c unwind/learn/frame_state.h \
	unwind/learn/go.c unwind/learn/go.h \
	unwind/learn/learn.c unwind/learn/learn.h \
	unwind/learn/learn_gaps.c \
	unwind/learn/learn_pages.c \
	unwind/learn/learner.h \
	unwind/learn/page.c unwind/learn/page.h \
	unwind/learn/plain_entry.c unwind/learn/plain_entry.h \
	unwind/learn/publish.c unwind/learn/publish.h \
	unwind/learn/rule_cache.c unwind/learn/rule_cache.h

noinst_LIBRARIES += unwind/libunwinder.a
unwind_libunwinder_a_SOURCES = $(WALK_SOURCES) $(LEARN_SOURCES)
if AARCH64
STUB_SOURCES += unwind/arch/aarch64/stubs.c
unwind_libunwinder_a_SOURCES += unwind/arch/aarch64/code.c unwind/arch/aarch64/instruction.c \
	unwind/arch/aarch64/kernel.c
endif
if X86_64
STUB_SOURCES += unwind/arch/x86_64/stubs.c
ARCH_HANDLER_SOURCES = unwind/arch/x86_64/handler/syscall_number.c
unwind_libunwinder_a_SOURCES += unwind/arch/x86_64/code.c unwind/arch/x86_64/instruction.c \
	unwind/arch/x86_64/kernel.c
endif
