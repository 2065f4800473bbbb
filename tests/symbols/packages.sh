#!/bin/bash
# A .dwp package gives all that its .dwo files gave, and only to the build that it belongs to.
# shellcheck source=tests/symbols/lib.sh
. "$SOURCE_DIR/tests/symbols/lib.sh"
need gcc clang dwp llvm-dwp

# Two units, so that the second lies at an offset in every section.
builds=0
while read -r packer build; do
    # gcc makes a unit's id from its declarations, so each build has one of its own.
    builds=$((builds + 1))
    read -ra build <<<"$build -Dcell=cell$builds"
    sed 's/sizeless/unused/g' "$HERE/sample.c" >first.c
    "${build[@]}" -O2 -gsplit-dwarf -c first.c -Dmain=other -Dinner=other_inner
    "${build[@]}" -O2 -gsplit-dwarf -c "$HERE/sample.c"
    gcc first.o sample.o -o app
    addresses app 'hidden|main|other' >all
    lookup app <all >from-dwo
    expect_match from-dwo '^hidden.*middle.*\binner'
    "$packer" first.dwo sample.dwo -o packed.dwp
    rm ./*.dwo
    if [[ -e app.dwp ]]; then
        expect_equal "${build[*]}: another build's package" "$(chains app <all)" "hidden main other"
    fi
    mv packed.dwp app.dwp
    expect_equal "${build[*]}" "$(lookup app <all)" "$(cat from-dwo)"
done <<END
dwp gcc -gdwarf-4
dwp gcc -gdwarf-4 -fno-reorder-functions
llvm-dwp clang -gdwarf-4 -fno-split-dwarf-inlining
llvm-dwp clang -gdwarf-5 -fno-split-dwarf-inlining
llvm-dwp clang -gdwarf-5 -fno-split-dwarf-inlining -ffunction-sections -fno-unroll-loops
END

mkdir kept
mv app.dwp kept
expect_equal "on a debug path" "$(lookup app kept <all)" "$(cat from-dwo)"
"$BUILD_DIR/tests/report/export/synthesize" r.prof "$PWD/app" label \
    <<<"0 0 1000000 $(paste all from-dwo | awk '/\tinner/ && !found++ { print $1 }')"
prof-sample symbolize --debug-path kept/app.dwp r.prof
expect_equal "given to symbolize" "$(prof-sample fold r.prof)" "app;hidden;middle;inner 1"

# Whichever word of its index is damaged, the functions keep their names.
read -r start size < <(readelf -SW kept/app.dwp |
    sed -En 's/.*\.debug_cu_index +[A-Z]+ +[0-9a-f]+ ([0-9a-f]+) ([0-9a-f]+).*/\1 \2/p')
for ((at = 0x$start; at < 0x$start + 0x$size; at += 4)); do
    cp kept/app.dwp .
    printf '\377\377\377\377' | dd of=app.dwp bs=1 seek=$at conv=notrunc status=none
    lookup app <all >damaged
    expect_equal "damage at $at" "$(cut -d'|' -f1 damaged | sort -u | xargs)" "hidden main other"
done
