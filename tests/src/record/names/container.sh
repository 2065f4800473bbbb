#!/bin/bash
# Perf maps, programs and debug files are found in the target's own mounts and pid namespace.
# shellcheck source=tests/src/record/names/lib.sh
. "$SOURCE_DIR/tests/src/record/names/lib.sh"
need unshare mount objcopy
contain=(unshare --mount --pid --fork --mount-proc)
((EUID == 0)) || contain+=(--map-root-user)
"${contain[@]}" true 2>why || skip "no namespaces: $(cat why)"

# Outside, ./seen has another program, and no debug file.
mkdir seen hidden
build seen/app -DSPIN=decoy
build hidden/app
objcopy --only-keep-debug hidden/app hidden/app.debug
objcopy --strip-all --add-gnu-debuglink=hidden/app.debug hidden/app

# Another has its debug file only under its build id, where the container's packages would put it.
build packaged -Wl,--build-id=0x0123456789abcdef
mkdir -p lib/debug/.build-id/01
objcopy --only-keep-debug packaged lib/debug/.build-id/01/23456789abcdef.debug
objcopy --strip-all packaged

for source in "${SOURCES[@]}"; do
    record "$source" "${contain[@]}" sh -c 'mount --bind hidden seen && exec seen/app'
    expect_leaf "$source: a debug link" spin

    if [[ -d /usr/lib/debug ]]; then
        record "$source" "${contain[@]}" sh -c 'mount --bind lib/debug /usr/lib/debug && exec ./packaged'
        expect_leaf "$source: a build-id directory" spin
    fi

    # Each is process 1, and its /tmp goes with it.
    # shellcheck disable=SC2016 # The inner shell expands it.
    record "$source" sh -c '"$@" seen/app map one; "$@" seen/app map two' - "${contain[@]}"
    for name in one two; do
        expect_between "$source: map $name" "$(folded_percent folded ";$name$" '^app;')" 25 75
    done
done
