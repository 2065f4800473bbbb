#!/usr/bin/env bash
# install.sh TARBALL: the release tarball and a clone each give a command that works on its own.
# shellcheck source=tests/support/lib.sh
. "$SOURCE_DIR/tests/support/lib.sh"

PATH=${PATH#"$BUILD_DIR":}
# Optimising the product is most of a build's time, and not what is tested here.
export CFLAGS=-O0 FC=no
unset MAKEFLAGS MAKELEVEL
chmod a+rx .
mkdir -m 777 elsewhere
compile elsewhere/split examples/split.c

# check_installed PREFIX
check_installed() {
    local source
    for source in auto perf papi timer; do
        rm -f elsewhere/split.prof
        (cd elsewhere && unprivileged "$1/bin/prof-sample" -q --source $source -e cpu-time -o split.prof ./split 1) ||
            [[ $source == p* ]] || fail "$1 did not record"
        [[ -e elsewhere/split.prof ]] || { need_perf unprivileged && fail "$1 did not record through $source"; }
        "$1/bin/prof-sample" fold elsewhere/split.prof >folded
        expect_between "$1, $source" "$(folded_percent folded ';main;solve' ';main;')" 46 54
    done
    [[ -f $1/share/man/man1/prof-sample.1 && -f $1/share/man/man5/prof-sample.5 ]] ||
        fail "$1 has no manual"
}

# A PAPI and a Jansson as a module would give them: where no loader looks.
mkdir -p papi/{lib,include} jansson
cp -a "$(pkg-config --variable=libdir papi)"/lib{papi,pfm}.so* papi/lib
cp "$(pkg-config --variable=includedir papi)"/papi.h papi/include
cp -L "$(pkg-config --variable=libdir jansson)"/libjansson.so* jansson
printf 'Name: Jansson\nDescription: -\nVersion: 2.14\nLibs: -L%s -ljansson\n' "$SCRATCH/jansson" >jansson/jansson.pc

tar xf "$1"
(cd prof-sample-* && PKG_CONFIG_PATH=$SCRATCH/jansson ./configure -q --with-papi="$SCRATCH/papi" \
    --prefix="$SCRATCH/from-tarball" && make -s -j "$(nproc)" install) >log 2>&1 ||
    fail "$(tail -30 log)"
rm -r prof-sample-*
check_installed "$SCRATCH/from-tarball"
ldd from-tarball/{bin/prof-sample,lib/prof-sample/libprof-sample-papi.so} >found
expect_equal "the modules' libraries" "$(grep -Ec "=> $SCRATCH/(papi/lib/lib(papi|pfm)|jansson/)" found)" 5

git -C "$SOURCE_DIR" rev-parse --git-dir >/dev/null 2>&1 || skip "this is not a git checkout"
git clone -q "file://$SOURCE_DIR" clone
expect_status 0 clone/bootstrap demo
expect_match stderr ' solve '
expect_between "lines before the summary" "$(grep -c ^bootstrap: stderr)" 1 3
! grep -E '^ +(CC|GEN) |^checking' stderr || fail "the demo shows the build's output"
[[ -s flame.html ]] || fail "the demo drew no flame graph"
expect_equal "files that the build left in the clone" "$(git -C clone status --porcelain)" ""
make -s -C clone/build install DESTDIR="$SCRATCH/from-clone" >log 2>&1 || fail "$(tail -30 log)"
rm -rf clone
check_installed "$SCRATCH/from-clone/usr/local"
