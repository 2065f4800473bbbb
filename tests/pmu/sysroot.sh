#!/bin/bash
# sysroot.sh DIR: unpacks Debian's arm64 libraries into DIR/root and a kernel into DIR/vmlinuz.
# It uses the mirror that this machine is set up for, needs no privilege and installs nothing.
set -euo pipefail

# Those of configure.ac, then those that their pkg-config files ask for.
headers=(libglib2.0-dev libzstd-dev libdw-dev libelf-dev libjansson-dev zlib1g-dev liblzma-dev
    libprotobuf-c-dev libisal-dev libunwind-dev libpapi-dev libpfm4-dev libiberty-dev libpcre2-dev)

mkdir -p "$1"/{lists/partial,archives/partial,root,boot}
cd "$1"
# shellcheck disable=SC2016 # These are apt's variables.
apt-get indextargets --format 'deb $(REPO_URI) $(RELEASE) main' 'Origin: Debian' \
    'Identifier: Packages' | sort -u >sources.list
if [[ ! -s sources.list ]]; then
    echo "SKIP: apt knows no Debian mirror to take arm64 packages from (run apt-get update)" >&2
    exit 77
fi
private=(-qq -o APT::Architecture=arm64 -o APT::Architectures=arm64 -o Acquire::Languages=none
    -o Dir::Etc::SourceList="$PWD/sources.list" -o Dir::Etc::SourceParts=-
    -o Dir::State::Lists="$PWD/lists" -o Dir::State::Status=/dev/null -o Dir::Cache="$PWD"
    -o Dir::Cache::pkgcache=packages.bin -o APT::Sandbox::User="$(id -un)" -o Debug::NoLocking=1)

dependencies() {
    apt-cache "${private[@]}" -q=0 depends --important "$@" | awk '$1 ~ /Depends:/ { print $2 }'
}

apt-get "${private[@]}" update
# The header packages depend on tools too, such as Python, which a cross-build does not run.
mapfile -t libraries < <(dependencies "${headers[@]}" | grep -E '^z?lib' | grep -Ev -- '-(dev|bin)')
apt-get "${private[@]}" install --download-only --no-install-recommends "${libraries[@]}" \
    busybox-static
(cd archives && apt-get "${private[@]}" download "${headers[@]}")
(cd boot && apt-get "${private[@]}" download "$(dependencies linux-image-cloud-arm64)")

for package in archives/*.deb; do
    dpkg -x "$package" root
done
find root -type l -lname '/*' -print0 | while read -r -d '' link; do
    ln -sfnr "root$(readlink "$link")" "$link"
done
dpkg --fsys-tarfile boot/*.deb | tar -xO --wildcards './boot/vmlinuz*' >kernel
rm -r archives boot lists
mv kernel vmlinuz
