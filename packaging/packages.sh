#!/bin/sh
# packages.sh apt|dnf|zypper|conda NAME...: prints that system's packages for each NAME, which is a
# group or a piece in packages.txt.
# packages.sh advice NAME...: prints how to install them on each system.
set -eu

table=$(dirname "$0")/packages.txt

packages_for() {
    case $1 in
    apt) column=3 ;;
    dnf) column=4 ;;
    zypper) column=5 ;;
    conda) column=6 ;;
    esac
    shift
    awk -v column="$column" -v wanted=" $* " -v cpu="$(uname -m | sed 's/x86_64/64/')" '
        !/^#/ && (index(wanted, " " $1 " ") || index(wanted, " " $2 " ")) {
            sub("@CPU@", cpu, $column)
            count = split($column, names, ",")
            for (i = 1; i <= count; i++)
                if (names[i] != "-" && !seen[names[i]]++)
                    printf "%s%s", (printed++ ? " " : ""), names[i]
        }
        END { print "" }' "$table"
}

if [ "$1" != advice ]; then
    packages_for "$@"
    exit
fi
shift
cat <<END
  Debian, Ubuntu:      apt-get install $(packages_for apt "$@")
  RHEL, Rocky, Alma:   dnf install $(packages_for dnf "$@")
  SLES, openSUSE:      zypper install $(packages_for zypper "$@")
  Without root:        conda install -c conda-forge $(packages_for conda "$@")
END
case $(packages_for dnf "$@") in
*libunwind*) echo "RHEL, Rocky and Alma have libunwind in EPEL." ;;
esac
