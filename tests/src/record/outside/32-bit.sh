#!/usr/bin/env bash
# A 32-bit program gets its leaf functions, and marked stacks.
# shellcheck source=tests/support/lib.sh
. "$SOURCE_DIR/tests/support/lib.sh"

need_perf
cat >narrow.c <<'END'
__attribute__((noinline)) void leaf(void) { for (volatile int i = 0; i < 300000000; i++); }
void _start(void) { leaf(); __asm__ volatile("int $0x80" : : "a"(1), "b"(0)); }
END
{ $CC -O2 -m32 -nostdlib -static -o narrow narrow.c && ./narrow; } 2>why ||
    skip "no 32-bit programs here: $(cat why)"
prof-sample -q -o narrow.prof ./narrow
prof-sample fold narrow.prof >folded
expect_between "in the leaf" "$(folded_percent folded '^narrow;\[broken stack\];leaf$')" 90 100
