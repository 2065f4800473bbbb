#!/bin/bash
# The library adds nothing to a program but the header's names, libc and zstd.
# shellcheck source=tests/support/lib.sh
source "$SOURCE_DIR/tests/support/lib.sh"
need nm readelf
library=$BUILD_DIR/.libs/libprof-sample.so

nm -D --defined-only --portability "$library" | cut -d' ' -f1 | sort >exported
{
    echo prof_tracking_
    grep '^PROF_API_' "$SOURCE_DIR/region/prof-sample.h" | grep -o 'prof_[a-z_]*(' | tr -d '('
} | sort >declared
diff declared exported || fail "the exported names are not the header's"

while read -r name; do
    [[ $name == *_ ]] || expect_match "$SOURCE_DIR/man/prof-sample.3" "\\b$name\\b"
done <declared

needed=$(readelf -d "$library" | grep -Po 'NEEDED.*\[\K[^.]*' | grep -Ev '^(ld-|libdl|libpthread|libzstd)' | xargs)
expect_equal "libraries needed" "$needed" libc
if nm -D --undefined-only "$library" | grep -Ew 'abort|exit|_exit|__assert_fail'; then
    fail "the library can end the program"
fi
