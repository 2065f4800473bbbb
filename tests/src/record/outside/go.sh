#!/usr/bin/env bash
# Go programs, with and without cgo.
# shellcheck source=tests/support/lib.sh
. "$SOURCE_DIR/tests/support/lib.sh"
# shellcheck source=tests/src/record/outside/expect_split.sh
. "$SOURCE_DIR/tests/src/record/outside/expect_split.sh"

need go
need_perf
cp "$SOURCE_DIR"/tests/src/record/outside/programs/*.go .
export GOCACHE=${GOCACHE:-$SCRATCH/cache} GOFLAGS=-buildvcs=false
CGO_ENABLED=0 go build -ldflags='-s -w' -o pure split.go pure.go
CGO_ENABLED=1 CC=gcc go build -o with_c split.go with_c.go

for program in pure with_c; do
    prof-sample -q -o go.prof ./$program
    expect_equal source "$(json go.prof .source)" outside
    expect_split go.prof "^$program;runtime.goexit[^;]*;runtime.main;main.main;main."
    expect_between "frameless leaves" "$(folded_percent folded 'solve;main.repeat;main.leaf' solve)" 90 100
done
expect_between "C under its Go callers" "$(folded_percent folded 'assemble;.*;leaf_in_c' assemble)" 90 100

[[ $(uname -m) == x86_64 ]] || exit 0
prof-sample -q -o go.prof ./with_c sort
prof-sample fold go.prof >folded
expect_between "the C library under them" "$(folded_percent folded 'main.assemble;.*;sort_in_c' ';sort_in_c')" 75 100
