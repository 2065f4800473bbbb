#!/bin/bash
# build.sh SOURCE WORK: cross-builds SOURCE for aarch64, and makes the files that all guests share:
# WORK/guest, packed as WORK/initrd.
set -euo pipefail
source=$(realpath "$1") work=$(realpath -m "$2")
here=$(dirname "$(realpath "$0")")
sysroot=$work/sysroot/root guest=$work/guest triplet=aarch64-linux-gnu

"$here/sysroot.sh" "$work/sysroot"

mkdir -p "$work/build"
cd "$work/build"
unset MAKEFLAGS PKG_CONFIG_PATH # Those of the host's build.
export PKG_CONFIG_SYSROOT_DIR=$sysroot PKG_CONFIG_LIBDIR=$sysroot/usr/lib/$triplet/pkgconfig
cxx=$(type -P $triplet-g++) || cxx=no
if ! grep -qsx "CXX = $cxx" Makefile; then
    libraries=$sysroot/usr/lib/$triplet
    "$source/configure" -q --host=$triplet --prefix=/usr CC=$triplet-gcc CXX="$cxx" FC=no \
        CFLAGS=-O1 CXXFLAGS=-O1 STRICT="${STRICT:-}" \
        CPPFLAGS="-isystem $sysroot/usr/include -I$sysroot/usr/include/$triplet" \
        LDFLAGS="-L$libraries -Wl,-rpath-link,$libraries:$sysroot/lib/$triplet"
fi
rm -rf "$guest"
for goals in pmu-targets "install-exec install-helperPROGRAMS"; do
    # shellcheck disable=SC2086 # A list.
    make -s -j"$(nproc)" $goals DESTDIR="$guest" >make.log 2>&1 ||
        { tail -n 40 make.log && exit 1; }
done

cd "$guest"
mkdir -p bin/plugins lib etc proc sys dev tmp
cp "$work/build/sampler-target" "$work/build/tests/unwind/walk_twice" bin
cp "$work"/build/.libs/sampler-*.so bin/plugins

# compile NAME SOURCE [FLAG...]
compile() {
    $triplet-gcc -D_GNU_SOURCE -O1 -Wall -pthread -o "bin/$1" "$here/$2" "${@:3}"
}
compile split split.c
compile split-signed split.c -mbranch-protection=standard
compile split-sve split.c -march=armv8.2-a+sve -fomit-frame-pointer
compile split-static split.c -static
compile phases phases.c
compile openmp ../parallel/phases.c -fopenmp -I"$here/../.."
compile capture capture.c -static

# workload NAME COMPILER...
workload() {
    make -s -C "$work/build" unwind-workload WORKLOAD="$guest/bin/workload-$1.so" WORKLOAD_CC="${*:2}"
}
workload gcc $triplet-gcc -O2 -fomit-frame-pointer -fstack-protector-strong
! type -P clang >/dev/null || workload clang clang --target=$triplet -O2 -fomit-frame-pointer -s

# Each is in one of the two places, by release. The brackets let the other drop out.
shopt -s nullglob
cp -a "$sysroot"/{,usr/}lib/$triplet/*.so* lib
cp "$sysroot"/{,usr/}bin/busybo[x] bin
cp "$sysroot"/{,usr/}bin/das[h] bin/sh
cp "$here/init" init
chmod -R a+rX .
find . | cpio --quiet -o -H newc -R 0:0 >"$work/initrd"
