#!/bin/bash
# MiniDebugInfo, made as Fedora makes it: it has only the symbols that the dynamic table lacks.
# shellcheck source=tests/symbols/lib.sh
. "$SOURCE_DIR/tests/symbols/lib.sh"
need xz objcopy

# with_section OUTPUT FILE
with_section() {
    objcopy --add-section ".gnu_debugdata=$2" bare "$1"
}

build_sample app -rdynamic -Wl,--build-id
addresses app 'hidden|main' >all
objcopy --only-keep-debug app app.debug
objcopy --strip-all --remove-section .comment --keep-symbol=hidden app.debug mini
strip app -o bare

xz --keep mini
with_section one-block mini.xz
expect_equal "both tables" "$(chains one-block <all)" "hidden main"
expect_equal "a debug file says more" "$(lookup one-block app.debug <all)" "$(lookup app <all)"

xz --stdout --block-size=512 --check=sha256 mini >blocks.xz
with_section blocks blocks.xz
expect_equal "several blocks" "$(chains blocks <all)" "hidden main"

# A debug file may have DWARF for only some of the code, and no symbols.
objcopy --strip-all --keep-section='.debug_*' app.debug dwarf-only.debug
expect_equal "beside DWARF" "$(lookup one-block dwarf-only.debug <all)" "$(lookup app <all)"

head -c 100 mini.xz >cut.xz
echo "no ELF file" | xz >text.xz
for damaged in cut text; do
    with_section $damaged $damaged.xz
    expect_equal "$damaged" "$(lookup $damaged <all | sed 's/^[a-z]*+0x.*/offset/; s/|.*//' | sort -u | xargs)" \
        "main offset"
done
