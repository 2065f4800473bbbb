#!/usr/bin/env bash
# systems.sh TARBALL: the two commands in a bare Debian 11, as root and as a user who has only
# micromamba; then that user's portable archive in bare Debian 11 and 13. It takes half an hour.
# SYSTEMS='root user archive' chooses among them.
# shellcheck source=tests/support/lib.sh
. "$SOURCE_DIR/tests/support/lib.sh"
# shellcheck source=tests/packaging/archive.sh
. "$SOURCE_DIR/tests/packaging/archive.sh"
need debootstrap micromamba cmake pkg-config jq
((EUID == 0)) || skip "debootstrap needs root"
unset MAKEFLAGS MAKELEVEL
tarball=$1 parts=${SYSTEMS:-root user archive}
# shellcheck disable=SC2016 # This is apt's variable.
mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Origin: Debian' 'Label: Debian' | head -n 1)

# new_system RELEASE: a bare one in ./system, with a user whose home is the working directory's.
new_system() {
    cd "$SCRATCH"
    [[ -d $1 ]] || debootstrap --variant=minbase "$1" "$1" "$mirror" >log 2>&1 || fail "$(tail log)"
    rm -rf system
    cp -a "$1" system
    # However this machine reaches the network.
    mkdir -p system/{etc/ssl/certs,old}
    cp -L /etc/{hosts,resolv.conf} system/etc
    cp -L /etc/ssl/certs/ca-certificates.crt system/etc/ssl/certs
    chroot system useradd --create-home --uid 4242 user
    cd system/home/user
}

# as USER COMMAND...: in the system, in that user's home. Unlike chroot, this leaves namespaces usable.
as() {
    # shellcheck disable=SC2016 # For the inner shell.
    unshare --mount sh -ec 'cd ../../.. && mount --bind system system
        for place in /proc /sys /dev; do mount --rbind $place system$place; done
        pivot_root system system/old && cd /home/user && user=$1 && shift
        exec env -i HOME=/home/user PATH=/home/user/bin:/usr/sbin:/usr/bin:/sbin:/bin \
            setpriv --reuid "$user" --regid "$user" --clear-groups "$@"' sh "$@"
}

unpack() {
    new_system bullseye
    mkdir source bin
    tar xf "$tarball" -C source --strip-components 1
    chown -R 4242 .
}

# expect_two_commands USER
expect_two_commands() {
    expect_status 0 as "$1" source/bootstrap demo
    expect_match stderr ' solve '
    expect_between "lines of the demo" "$(cat stdout stderr | wc -l)" 5 40
    as "$1" source/bootstrap check >stdout 2>&1 || fail "$(cat stdout source/build/test-suite.log)"
    grep -E '^(SKIP|# (PASS|SKIP))' stdout
}

if [[ $parts == *root* ]]; then
    unpack
    expect_two_commands root
fi

unpack
expect_status 1 as user source/bootstrap demo
expect_match stderr 'administrator to run: apt-get install .*libpapi-dev'
cp "$(type -P micromamba)" bin
[[ $parts != *user* ]] || expect_two_commands user
[[ $parts == *archive* ]] || exit 0

expect_status 0 as user source/bootstrap portable
cp source/build/prof-sample-*-linux-*.tar.xz "$SCRATCH/archive.tar.xz"
as user source/build/portable/conda/bin/gcc -D_GNU_SOURCE -O2 -g -o split source/examples/split.c
cp split "$SCRATCH"
for release in bullseye trixie; do
    new_system $release
    xz -d <"$SCRATCH/archive.tar.xz" >archive.tar
    cp "$SCRATCH/split" .
    as user sh -c 'mkdir "my tools" && tar xf archive.tar -C "my tools" --strip-components 1'
    echo "$release:"
    expect_profiles "my tools/bin/prof-sample" ./split as user
done
expect_self_contained "$PWD/my tools"
expect_equal "packages without a licence" "$(find "my tools/share/licenses" -empty)" ""
expect_regions_build "$PWD/my tools"
