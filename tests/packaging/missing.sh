#!/usr/bin/env bash
# What configure and ./bootstrap say and do when packages are missing. The package managers are mocks.
# shellcheck source=tests/support/lib.sh
. "$SOURCE_DIR/tests/support/lib.sh"
need pkg-config
unset CC PKG_CONFIG_PATH

mkdir configured none
# One that knows no package. conda's own would add its directory to any path.
# shellcheck disable=SC2016 # For the mock.
printf '#!/bin/sh\n[ "$1" = --atleast-pkgconfig-version ]\n' >pkg-config
chmod +x pkg-config
(cd configured && PKG_CONFIG=$SCRATCH/pkg-config expect_status 1 "$SOURCE_DIR/configure" FC=no CXX=no)
expect_match configured/stderr 'GLib: glib-2.0 >= 2.56'
expect_match configured/stderr 'apt-get install .*libunwind-dev libdw-dev libelf-dev .*libglib2.0-dev .* zlib1g-dev$'
expect_match configured/stderr 'dnf install .*elfutils-devel .*glib2-devel jansson-devel'
expect_match configured/stderr 'zypper install .*libdw-devel .*libjansson-devel'
expect_match configured/stderr 'conda-forge .*elfutils .*glib jansson'
(cd configured && expect_status 1 "$SOURCE_DIR/configure" FC=no CXX=no --with-papi="$SCRATCH/none")
expect_match configured/stderr 'no .*none/include/papi.h'

# A machine with no compiler, on which only make is installed.
mkdir -p tree machine
cp -r "$SOURCE_DIR"/{bootstrap,packaging} tree
for program in bash sh awk sed grep cat tail dirname mkdir rm uname xargs echo id env tr; do
    ln -s "$(type -P $program)" machine
done
chmod -R a+rwX .

# mock NAME SCRIPT
mock() {
    printf '#!/bin/sh\necho "%s $*" >>%s/calls\n%s\n' "$1" "$SCRATCH" "$2" >"machine/$1"
    chmod a+rx "machine/$1"
}

# bootstrap ARGUMENT...: as an ordinary user. It can never succeed here.
bootstrap() {
    rm -f calls
    expect_status 1 unprivileged env PATH="$SCRATCH/machine" tree/bootstrap "$@"
}

bootstrap demo
expect_match stderr 'dnf install autoconf .* papi-devel'
expect_match stderr 'with conda, mamba or micromamba on PATH'

# shellcheck disable=SC2016 # For the mock.
mock rpm 'test "$4" = make'
for manager in dnf zypper; do
    mock $manager 'exit 1'
    mock sudo 'exit 1'
    bootstrap check
    expect_match stderr "administrator to run: $manager install autoconf automake libtool pkg.* check-devel .*python3.?11"
    expect_equal "calls without the right to" "$(grep -v ^rpm calls | sort -u)" "sudo -n -l"

    # shellcheck disable=SC2016
    mock sudo 'test "$1" = -n || "$@"'
    bootstrap demo
    expect_match calls "^sudo $manager -[yn] install .*autoconf automake libtool pkg.* papi-devel"

    mock micromamba 'echo no network; exit 1'
    bootstrap demo
    expect_match calls '^micromamba create -y -p .*/build/conda --override-channels -c conda-forge .* papi '
    expect_match stderr 'no network'
    rm machine/{$manager,micromamba}
done

# A failed autoreconf must not leave its configure behind, nor a failed conda take a build away.
mock gcc ''
mock make ''
# shellcheck disable=SC2016
mock autoreconf 'echo >"$3/configure"; exit 1'
bootstrap demo
[[ ! -e tree/configure ]] || fail "a broken configure is left"
echo 'CXX = g++' | tee tree/build/Makefile >expected
mock micromamba 'exit 1'
bootstrap check
cmp tree/build/Makefile expected
rm machine/micromamba

bootstrap portable
expect_match stderr 'conda, mamba or micromamba'
