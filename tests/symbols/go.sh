#!/bin/bash
# shellcheck source=tests/symbols/lib.sh
. "$SOURCE_DIR/tests/symbols/lib.sh"
need go llvm-symbolizer python3

export GOCACHE=$SCRATCH/cache GOPATH=$SCRATCH/go GOFLAGS='' GOTOOLCHAIN=local
go build -o app "$HERE/counter.go"
agree app
addresses app 'main[.].*(add|cold)' >main.txt
expect_equal "with DWARF" "$(chains app <main.txt)" \
    "main.(*counter).add main.(*counter).add;main.square main.cold"
strip app
expect_equal "stripped" "$(chains app <main.txt)" "main.(*counter).add main.cold"
mutate app 50 <main.txt
