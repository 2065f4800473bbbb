#!/bin/bash
# sysroot.sh DIR: unpacks Debian's arm64 libraries and shells into DIR/root.
set -euo pipefail
# shellcheck source=tests/pmu/apt.sh
. "$(dirname "$0")/apt.sh"

# Those of configure.ac, then those that their pkg-config files ask for.
headers=(libglib2.0-dev libzstd-dev libdw-dev libelf-dev libjansson-dev zlib1g-dev liblzma-dev
    libcapstone-dev libunwind-dev libpapi-dev libpfm4-dev libiberty-dev libpcre2-dev)
# The guest's tools, the shell behind system(), allocators to preload, and OpenMP.
for_guest=(busybox-static dash libjemalloc2 libtcmalloc-minimal4 libgomp1)

wanted="${headers[*]} ${for_guest[*]}"
[[ -e $1/packages && $(<"$1/packages") == "$wanted" ]] && exit
rm -rf "$1"
mkdir -p "$1/root"
cd "$1"
# shellcheck disable=SC2119 # The cross compiler's C library is of this machine's release.
use_release
# The header packages depend on tools too, such as Python, which a cross-build does not run.
mapfile -t libraries < <(dependencies "${headers[@]}" | grep -E '^z?lib' | grep -Ev -- '-(dev|bin)')
arm64 apt-get install --download-only --no-install-recommends "${libraries[@]}" "${for_guest[@]}" ||
    unavailable "apt cannot download the arm64 libraries"
(cd apt/archives && arm64 apt-get download "${headers[@]}") ||
    unavailable "apt cannot download the arm64 headers"

for package in apt/archives/*.deb; do
    dpkg -x "$package" root
done
find root -type l -lname '/*' -print0 | while read -r -d '' link; do
    ln -sfnr "root$(readlink "$link")" "$link"
done
rm -r apt
echo "$wanted" >packages
