#!/bin/bash
# Rules kept from an earlier run give the same stacks, and are used only where that is safe.
# shellcheck source=tests/support/lib.sh
. "$SOURCE_DIR/tests/support/lib.sh"
export TMPDIR=$SCRATCH/tmp
mkdir tmp
cache=tmp/prof-sample-$EUID

# build FRAME_BYTES: 300 functions on a page each, whose rules differ with the frame's size.
build() {
    {
        for n in {1..300}; do
            echo "__attribute__((noinline, aligned(1024))) void leaf$n(void) {
                volatile long frame[$1 / 8]; for (frame[0] = $n; frame[0] < 400000; frame[0]++); }"
        done
        echo "int main(void) { $(printf 'leaf%d(); ' {1..300}) }"
    } >program.c
    # shellcheck disable=SC2086 # CC may hold a wrapper or flags.
    $CC -O1 -fomit-frame-pointer -Wl,--build-id=0x0123456789abcdef -o built program.c
    cat built >program
    chmod +x program
}

# record WHAT: every stack in a leaf must be whole.
record() {
    prof-sample -q -e cpu-time -F 10k -o run.prof ./program
    prof-sample fold run.prof >run.folded
    expect_equal "whole stacks $1" "$(folded_percent run.folded '^program;_start;.*;main;leaf[0-9]+$' leaf)" 100.00
}

entries() {
    find "$cache/" -type f -printf '%i %C@\n'
}

build 256
record "at first"
expect_equal "the directory's mode" "$(stat -c %a "$cache")" 700
saved=$(entries)
[[ -n $saved ]] || fail "no rules were kept"
record "with kept rules"
expect_equal "entries after a run that had nothing to learn" "$(entries)" "$saved"

build 512
record "after a rebuild in place, with the same build id"
[[ $(entries) != "$saved" ]] || fail "the old build's rules were kept"

for entry in "$cache"/*; do
    head -c 64 /dev/zero | dd of="$entry" bs=1 seek=260 conv=notrunc status=none
done
record "with a damaged entry"

rm "$cache"/*
chmod 777 "$cache"
record "where others can write"
expect_equal "entries where others can write" "$(entries)" ""
chmod 700 "$cache"
mv "$cache" elsewhere
ln -s "$SCRATCH/elsewhere" "$cache"
record "behind a symbolic link"
expect_equal "entries behind a symbolic link" "$(entries)" ""
