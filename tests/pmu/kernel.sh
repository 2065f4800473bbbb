#!/bin/bash
# kernel.sh DIR CODENAME VERSION: puts the arm64 kernel of a Debian release in DIR/vmlinuz.
set -euo pipefail
# shellcheck source=tests/pmu/apt.sh
. "$(dirname "$0")/apt.sh"

[[ -e $1/vmlinuz ]] && exit
rm -rf "$1"
mkdir -p "$1"
cd "$1"
use_release "$2"
package=$(dependencies linux-image-cloud-arm64 | grep -F "linux-image-$3.") ||
    unavailable "Debian $2 has no Linux $3 for arm64 on this machine's mirror"
arm64 apt-get download "$package" || unavailable "apt cannot download $package"
dpkg --fsys-tarfile ./*.deb | tar -xO --wildcards './boot/vmlinuz*' >kernel
rm -r apt ./*.deb
mv kernel vmlinuz
