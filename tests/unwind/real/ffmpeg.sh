#!/usr/bin/env bash
# The codecs and the scaler of ffmpeg.
# shellcheck source=tests/unwind/real/lib.sh
. "$SOURCE_DIR/tests/unwind/real/lib.sh"
need ffmpeg

run=(ffmpeg -nostdin -loglevel error -y)
expect_whole encoding '' "${run[@]}" -f lavfi -i testsrc2=size=1280x720:duration=6 -c:v libx264 -preset veryfast video.mkv
expect_whole decoding '' "${run[@]}" -i video.mkv -vf scale=640:480 -c:v mpeg4 -f null -
