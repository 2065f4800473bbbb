# shellcheck shell=bash
# Sourced: an apt for arm64 that keeps its state in the working directory. It uses the mirror that
# this machine is set up for, needs no privilege and installs nothing.

unavailable() {
    echo "$*" >&2
    exit 77
}

# arm64 apt-get|apt-cache ARGUMENT...
arm64() {
    "$1" -qq -o APT::Architecture=arm64 -o APT::Architectures=arm64 -o Acquire::Languages=none \
        -o Dir::Etc::SourceList="$apt_state/sources.list" -o Dir::Etc::SourceParts=- \
        -o Dir::State::Lists="$apt_state/lists" -o Dir::State::Status=/dev/null \
        -o Dir::Cache="$apt_state" -o Dir::Cache::pkgcache=packages.bin \
        -o APT::Sandbox::User="$(id -un)" -o Debug::NoLocking=1 "${@:2}"
}

# use_release [CODENAME]: by default, the release that this machine runs, with its updates.
use_release() {
    apt_state=$PWD/apt
    mkdir -p "$apt_state"/{lists,archives}/partial
    # shellcheck disable=SC2016 # These are apt's variables.
    local release=${1:-'$(RELEASE)'} uri='$(REPO_URI)'
    apt-get indextargets --format "deb $uri $release main" 'Origin: Debian' 'Identifier: Packages' \
        ${1:+'Label: Debian'} | sort -u >"$apt_state/sources.list"
    [[ -s $apt_state/sources.list ]] ||
        unavailable "apt knows no Debian mirror to take arm64 packages from (run apt-get update)"
    arm64 apt-get update --error-on=any ||
        unavailable "apt cannot read $(cat "$apt_state/sources.list")"
}

# dependencies PACKAGE...
dependencies() {
    arm64 apt-cache -q=0 depends --important "$@" | awk '$1 ~ /Depends:/ { print $2 }'
}
