#!/bin/bash
# A debuginfod server is asked only if DEBUGINFOD_URLS names it, and not believed on trust.
# shellcheck source=tests/symbols/lib.sh
. "$SOURCE_DIR/tests/symbols/lib.sh"
need python3
python3 -c 'import ctypes; ctypes.CDLL("libdebuginfod.so.1")' || skip "libdebuginfod is not installed"

for id in 1111111111111111 2222222222222222; do
    build_sample $id -Wl,--build-id=0x$id
    strip $id -o bare-$id
    mkdir -p served/buildid/$id
    cp 1111111111111111 served/buildid/$id/debuginfo
done
addresses 1111111111111111 hidden >hidden.txt

exec {banner}< <(exec python3 -u -m http.server --bind 127.0.0.1 --directory served 0 2>requests)
trap 'kill $!; rm -rf "$SCRATCH"' EXIT
read -r -u "$banner" _ _ _ _ _ port _
export DEBUGINFOD_CACHE_PATH=$SCRATCH/cache no_proxy=127.0.0.1

start=$(head -1 hidden.txt)
expect_equal "unconfigured" "$(chains bare-1111111111111111 <hidden.txt)" "bare-1111111111111111+0x$start"
expect_equal "requests" "$(cat requests)" ""
export DEBUGINFOD_URLS=http://127.0.0.1:$port
expect_equal "configured" "$(chains bare-1111111111111111 <hidden.txt)" \
    "hidden hidden;middle hidden;middle;inner"
expect_equal "another build served" "$(chains bare-2222222222222222 <hidden.txt)" \
    "bare-2222222222222222+0x$start"
expect_match requests 'GET /buildid/2222222222222222/debuginfo'
