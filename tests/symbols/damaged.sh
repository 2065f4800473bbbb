#!/bin/bash
# No damage to a file makes naming crash, hang or give no name.
# shellcheck source=tests/symbols/lib.sh
. "$SOURCE_DIR/tests/symbols/lib.sh"

for flag in -gdwarf-4 -gdwarf-5 -gz -s; do
    build_sample app $flag
    read -r start < <(readelf -h app | awk '/Entry point/ { print $4 }')
    seq $((start - 400)) 5 $((start + 400)) | xargs printf '%x\n' >addresses.txt
    mutate app "${ROUNDS:-1000}" <addresses.txt
done

for size in 0 3 64 1000; do
    head -c $size app >short
    expect_equal "cut to $size bytes" "$(chains short <<<1234)" short+0x1234
done
