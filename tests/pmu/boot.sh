#!/bin/bash
# boot.sh SOURCE WORK SCRIPT: cross-builds SOURCE for aarch64 and runs SCRIPT under QEMU, whose
# emulated PMU has the kernel's real driver behind it. The files that it writes end up in WORK/out.
set -euo pipefail
source=$(realpath "$1") work=$(realpath -m "$2") script=$(realpath "$3")
here=$(dirname "$(realpath "$0")")
sysroot=$work/sysroot/root guest=$work/guest libs=aarch64-linux-gnu

[[ -e $work/sysroot/vmlinuz ]] || "$here/sysroot.sh" "$work/sysroot"

mkdir -p "$work/build"
cd "$work/build"
unset MAKEFLAGS PKG_CONFIG_PATH # Those of the host's build.
export PKG_CONFIG_SYSROOT_DIR=$sysroot PKG_CONFIG_LIBDIR=$sysroot/usr/lib/$libs/pkgconfig
if [[ ! -e Makefile ]]; then
    "$source/configure" -q --host=$libs --prefix=/usr CC=$libs-gcc CXX=no FC=no CFLAGS=-O1 \
        STRICT="${STRICT:-}" CPPFLAGS="-isystem $sysroot/usr/include -I$sysroot/usr/include/$libs" \
        LDFLAGS="-L$sysroot/usr/lib/$libs -Wl,-rpath-link,$sysroot/usr/lib/$libs:$sysroot/lib/$libs"
fi
rm -rf "$guest" "$work/out"
make -s -j"$(nproc)" install-exec install-helperPROGRAMS DESTDIR="$guest" >make.log 2>&1 ||
    { tail -n 40 make.log && exit 1; }

cd "$guest"
mkdir -p bin lib etc proc sys dev tmp out
compile() {
    $libs-gcc -O1 -pthread "$here/split.c" "$@"
}
compile -o bin/split
compile -o bin/split-signed -mbranch-protection=standard
compile -o bin/split-static -static
cp -a "$sysroot"/{,usr/}lib/$libs/*.so* lib 2>/dev/null || true
cp "$(find "$sysroot" -name busybox -type f -executable -path '*/bin/*')" bin
cp "$script" script
cp "$here/init" init
find . | cpio --quiet -o -H newc -R 0:0 >"$work/initrd"

cd "$work"
# -icount makes an instruction one cycle and one nanosecond, however busy the host is.
timeout 600 qemu-system-aarch64 -M virt -cpu cortex-a57 -m 1024 -icount shift=0,sleep=off \
    -nic none -display none -monitor none -serial file:console -no-reboot \
    -kernel sysroot/vmlinuz -initrd initrd -append "console=ttyAMA0 quiet panic=-1" </dev/null
# QEMU exits with 0 whatever the guest did.
grep -q '^END OF RESULTS' console || { cat console && exit 1; }
tr -d '\r' <console | sed -n 's/^RESULT //p' | base64 -d | tar -xzm
