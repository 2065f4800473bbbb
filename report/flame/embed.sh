#!/bin/sh
# embed.sh TEMPLATE: prints its bytes as a C initializer, with each "@include FILE" line replaced
# by that file of the same folder.
set -eu
folder=$(dirname "$1")
text=$(
    while IFS= read -r line; do
        case $line in
        '@include '*) cat "$folder/${line#@include }" ;;
        *) printf '%s\n' "$line" ;;
        esac
    done <"$1"
)
printf '%s\n' "$text" | od -An -v -tu1 | sed 's/[0-9][0-9]*/&,/g'
