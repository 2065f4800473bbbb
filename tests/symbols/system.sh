#!/bin/bash
# Code that the programmer did not write: the C library, stubs and the vDSO.
# shellcheck source=tests/symbols/lib.sh
. "$SOURCE_DIR/tests/symbols/lib.sh"
need ld.lld

libc=$("${cc[@]}" -print-file-name=libc.so.6)
build_sample static -static -pthread -u pthread_spin_unlock
for name in malloc free read __libc_start_main puts pthread_spin_unlock; do
    address=$(nm -D --with-symbol-versions "$libc" | awk -v name="$name@@" 'index($3, name) == 1 { print $1 }')
    # Before glibc 2.34, that one is in libpthread.
    [[ $address || $name != pthread_* ]] || continue
    expect_equal "shared $name" "$(lookup "$libc" <<<"$address" | cut -d'|' -f1)" $name
    expect_equal "static $name" "$(addresses static $name | chains static)" $name
done

# check_stubs MODULE OBJDUMP: each instruction of a stub has the name that binutils gives it.
check_stubs() {
    "$2" -d "$1" | awk '/>:$/ { name = $2 ~ /^<[a-z_]*@plt>/ ? substr($2, 2, length($2) - 3) : "" }
        /^ / && name { print $1, name }' >stubs
    expect_match stubs 'puts@plt'
    expect_equal "stubs of $1" "$(cut -d: -f1 stubs | lookup "$1" | cut -d'|' -f1)" "$(cut -d' ' -f2 stubs)"
}

variants=('-Wl,-z,lazy' '-Wl,-z,now' -no-pie -fuse-ld=lld)
[[ $(uname -m) == x86_64 ]] && variants+=('-Wl,-z,ibtplt')
for flag in "${variants[@]}"; do
    build_sample "app$flag" -s "$flag"
    check_stubs "./app$flag" objdump
done
if command -v aarch64-linux-gnu-gcc >/dev/null; then
    aarch64-linux-gnu-gcc -O2 "$HERE/sample.c" -o arm
    check_stubs arm aarch64-linux-gnu-objdump
fi

build_sample app
address=$(nm app | awk '$3 == "sizeless" { print $1 }')
expect_equal "a symbol without a size" "$(printf '%x\n' $((0x$address + 3)) | chains app)" sizeless

# The exported neighbour must not lend its name.
build_sample exported -rdynamic -fno-toplevel-reorder
addresses exported hidden >hidden.txt
strip exported
expect_equal "stripped" "$(chains exported <hidden.txt)" "exported+0x$(head -1 hidden.txt)"

if grep -q '\[vdso\]' /proc/self/maps; then
    seq 0 4 16000 | xargs printf '%x\n' | chains '[vdso]' >names
    expect_match names '( |__kernel_)clock_gettime'
fi
