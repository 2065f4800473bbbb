#!/bin/bash
# Inline chains, files and lines match llvm-symbolizer's, whichever way C++ was built.
# shellcheck source=tests/symbols/lib.sh
. "$SOURCE_DIR/tests/symbols/lib.sh"
need g++ clang++ ld.lld llvm-symbolizer python3

while read -r name compiler flags; do
    read -ra flags <<<"$flags"
    "$compiler" -O2 "${flags[@]}" "$HERE/containers.cc" -o "$name"
    agree "$name"
done <<END
gcc5 g++ -gdwarf-5 -ffunction-sections
gcc4-split g++ -gdwarf-4 -gsplit-dwarf -no-pie
gcc-lto g++ -g -flto -gz
clang4 clang++ -gdwarf-4 -no-pie -fuse-ld=lld
clang5-split clang++ -gdwarf-5 -gsplit-dwarf
END

for name in gcc5 clang4; do
    addresses $name '.*(Ledger|sort|main).*' | lookup $name | tr '\t' '\n' | cut -d'|' -f1 | sort -u >names
    expect_match names '^shop::Ledger::add$'
    expect_match names '^shop::\(anonymous namespace\)::Item::operator<$'
    expect_match names '^std::vector::push_back$'
    expect_match names '^main::\{lambda line [0-9]+\}::operator\(\)$'
done
addresses gcc5 '.*LedgerIlE3add.*' | lookup --full gcc5 | cut -d'|' -f1 | sort -u >names
expect_equal "whole name of a function and its cold part" "$(cat names)" \
    'shop::Ledger<long>::add(long const&, long)'

# llvm-symbolizer is no reference here: it gives the dropped function's lines to the code at its place.
g++ -O2 -g -ffunction-sections -Wl,--gc-sections "$HERE/containers.cc" -o collected
symbols='main|.*(Ledger|sort|heap).*'
expect_equal "frames once unused code is dropped" \
    "$(addresses collected "$symbols" | lookup collected | cksum)" \
    "$(addresses gcc5 "$symbols" | lookup gcc5 | cksum)"
