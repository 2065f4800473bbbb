#!/bin/bash
# shellcheck source=tests/support/lib.sh
. "$SOURCE_DIR/tests/support/lib.sh"
need python3
python3 "$SOURCE_DIR/tests/report/flame/noise.py"
