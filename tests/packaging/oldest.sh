#!/usr/bin/env bash
# oldest.sh TARBALL: builds the portable archive with RHEL 8's GCC, GLib and libunwind, and runs the
# sampler's tests with glibc 2.28 as the only C library. All come from conda-forge.
# shellcheck source=tests/support/lib.sh
. "$SOURCE_DIR/tests/support/lib.sh"
# shellcheck source=tests/packaging/archive.sh
. "$SOURCE_DIR/tests/packaging/archive.sh"
need micromamba cmake pkg-config jq
[[ $(uname -m) == x86_64 ]] || skip "conda-forge has these versions for x86-64 only"
unshare --mount true || skip "it takes root to change the C library"
unset MAKEFLAGS MAKELEVEL
chmod a+rwx .

tar xf "$1"
unpacked=$(echo "$SCRATCH"/prof-sample-*)
built=$unpacked/build/portable
# GCC 8 mistakes some designated initialisers for incomplete ones.
STRICT="${STRICT:-} -Wno-missing-field-initializers" \
    PROF_SAMPLE_CONDA_SPECS="gcc=8.5 gxx glib=2.56 libunwind=1.3.1 check" \
    "$unpacked/bootstrap" portable >archive
PATH=$built/conda/bin:$PATH make -s -C "$built" -j "$(nproc)" sampler-targets >log 2>&1 ||
    fail "$(tail -30 log)"

mkdir "my tools"
tar xf "$(<archive)" -C "my tools" --strip-components 1
expect_self_contained "$SCRATCH/my tools"
expect_regions_build "$SCRATCH/my tools"
"$built/conda/bin/gcc" -O2 -g -o split "$SOURCE_DIR/examples/split.c" -D_GNU_SOURCE
expect_profiles "$SCRATCH/my tools/bin/prof-sample" ./split unprivileged

CONDA_OVERRIDE_GLIBC=2.28 micromamba create -q -y -p "$SCRATCH/tools" --override-channels -c conda-forge \
    bash coreutils python >log 2>&1 || fail "$(tail -30 log)"
mkdir -p root/{usr,etc,proc,sys,dev,tmp,old}
cp -a "$built"/conda/*/sysroot/lib64 root
cp -L tools/lib/libgcc_s.so.1 root/lib64
ln -sf bash tools/bin/sh
ln -s ../lib64 root/usr/lib64
ln -s "$SCRATCH/tools/bin" root/bin
ln -s "$SCRATCH/tools/bin" root/usr/bin
cp /etc/{passwd,group} root/etc
chmod 1777 root/tmp

# on_old_glibc COMMAND...: in the same directory. Unlike chroot, this leaves namespaces usable.
on_old_glibc() {
    # shellcheck disable=SC2016 # For the inner shell.
    unshare --mount sh -ec 'mount --bind root root
        for place in /proc /sys /dev; do mount --rbind $place root$place; done
        mkdir -p "root$PWD" && mount --bind "$PWD" "root$PWD"
        here=$PWD && pivot_root root root/old && cd "$here"
        PATH=/bin exec "$@"' sh "$@"
}
expect_equal "the C library" "$(on_old_glibc python3 -c 'import os; print(os.confstr("CS_GNU_LIBC_VERSION"))')" "glibc 2.28"
expect_profiles "$SCRATCH/my tools/bin/prof-sample" ./split on_old_glibc

cp -r "my tools" threaded
"$built/conda/bin/patchelf" --add-needed libpthread.so.0 threaded/lib/prof-sample/bundled/libpapi.so.*
expect_status 125 on_old_glibc threaded/bin/prof-sample --source papi -e cpu-time true
expect_match stderr 'needs libpthread|forbid'
if ! grep -q forbid stderr; then
    on_old_glibc threaded/bin/prof-sample -q -o run.prof -e perf::TASK-CLOCK ./split 0.1 >/dev/null
    expect_equal "the source of PAPI's events then" "$(json run.prof .source)" perf
fi

BUILD_DIR=$built SOURCE_DIR=$unpacked on_old_glibc python3 -B "$unpacked/tests/sampler/programs.py" >log 2>&1 ||
    fail "$(grep -v ^PASS log)"
tail -n 1 log
