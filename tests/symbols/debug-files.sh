#!/bin/bash
# Debug information is found wherever the tools put it, and only if it matches.
# shellcheck source=tests/symbols/lib.sh
. "$SOURCE_DIR/tests/symbols/lib.sh"
need dwz xz

# expect_named WHAT MODULE [DEBUG_PATH...]
expect_named() {
    expect_equal "$1" "$(lookup "${@:2}" <hidden.txt)" "$(cat named.txt)"
}

# expect_unnamed WHAT MODULE [DEBUG_PATH...]
expect_unnamed() {
    expect_equal "$1" "$(chains "${@:2}" <hidden.txt)" "${2##*/}+0x$(head -1 hidden.txt)"
}

build_sample app -Wl,--build-id
addresses app hidden >hidden.txt
lookup app <hidden.txt >named.txt
file=$(realpath -s "$HERE/sample.c")
grep -qxF "hidden|$file|20|18	middle|$file|14|12	inner|$file|9|7" named.txt ||
    fail "no known chain in $(cat named.txt)"

strip app -o bare
expect_unnamed stripped bare
mkdir -p kept/.debug
objcopy --only-keep-debug app kept/app.debug
expect_named "a named file" bare kept/app.debug
expect_named "a named directory" bare kept
expect_named "a module that is gone" kept/app.debug

id=$(readelf -n app | awk '/Build ID/ { print $3 }')
mkdir -p "tree/.build-id/${id:0:2}"
cp kept/app.debug "tree/.build-id/${id:0:2}/${id:2}.debug"
expect_named "a build-id tree" bare tree

objcopy --add-gnu-debuglink=kept/app.debug bare kept/linked
expect_named "a debug link" kept/linked
mv kept/app.debug kept/.debug/
expect_named "a debug link under .debug" kept/linked
build_sample kept/.debug/app.debug -Wl,--build-id=0x0123456789abcdef
expect_unnamed "another build's debug file" kept/linked kept/.debug
mkfifo kept/app.debug
expect_unnamed "a pipe in the debug file's place" kept/linked

build_sample no-id -Wl,--build-id=none
addresses no-id hidden >no-id.txt
objcopy --only-keep-debug no-id no-id.debug
objcopy --strip-all --add-gnu-debuglink=no-id.debug no-id
expect_equal "a debug link's checksum" "$(lookup no-id <no-id.txt)" "$(cat named.txt)"
echo >>no-id.debug
expect_equal "a wrong checksum" "$(chains no-id <no-id.txt)" "no-id+0x$(head -1 no-id.txt)"

for format in zlib zlib-gnu zstd; do
    # Older binutils lack zstd.
    objcopy --compress-debug-sections=$format app packed || continue
    expect_named "$format sections" packed
done

cp app shared1
cp app shared2
dwz -m common.debug -M common.debug shared1 shared2
objcopy --compress-debug-sections shared1
expect_named "dwz" shared1
mv common.debug kept/moved
expect_named "dwz's file on a debug path" shared2 kept
expect_equal "dwz's file missing" "$(chains shared2 <hidden.txt)" hidden

objcopy --only-keep-debug app mini
objcopy --strip-all --keep-symbol=hidden mini
xz mini
objcopy --add-section .gnu_debugdata=mini.xz bare with-mini
expect_equal "MiniDebugInfo" "$(chains with-mini <hidden.txt)" hidden
