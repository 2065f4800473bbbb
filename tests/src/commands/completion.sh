#!/bin/bash
# Types at real shells, and reads the line back after Tab.
# shellcheck source=tests/support/lib.sh
. "$SOURCE_DIR/tests/support/lib.sh"
need zsh python3

touch unique-recording.prof
cat >bashrc <<END
PS1='' HISTFILE=/dev/null
. '$SOURCE_DIR/completion/prof-sample'
bind -x '"\C-t": printf "<<%s>>" "\$READLINE_LINE"; READLINE_LINE='
END
cat >.zshrc <<END
PS1='' fpath=('$SOURCE_DIR/completion' \$fpath)
autoload -U compinit && compinit -u -D
show() { print -rn -- "<<\$BUFFER>>"; BUFFER= }
zle -N show && bindkey -e '^T' show
END

# What is typed, a tab, and what it must become.
cat >cases <<'END'
fla	flame
flame --ti --tit	flame --ti --title
diff a b --fail	diff a b --fail-above
--fla	--flame
-q -e page-faults@100 --dur	-q -e page-faults@100 --duration
report --by mod	report --by module
report --sort=t	report --sort=total
report --tre	report --tree
export -f sp	export -f speedscope
--source ti	--source timer
bench thr	bench throttle
bench throttle --qui	bench throttle --quick
fold uniq	fold unique-recording.prof
flame -o x.svg uniq	flame -o x.svg unique-recording.prof
-o uniq	-o unique-recording.prof
-o x.prof sha256su	-o x.prof sha256sum
-- sha256su	-- sha256sum
sha256su	sha256sum
cat uniq	cat unique-recording.prof
cat --dur	cat --dur
END
for subcommand in $(prof-sample --help | sed -n '/^Subcommands:/,/^$/s/^  \([a-z]*\) .*/\1/p'); do
    [[ $subcommand != bench ]] || subcommand='bench timers'
    printf '%s --usa\t%s --usage\n' "$subcommand" "$subcommand"
done >>cases

python3 "$SOURCE_DIR/tests/src/commands/type.py" cases bash --noprofile --rcfile bashrc -i
ZDOTDIR=$PWD python3 "$SOURCE_DIR/tests/src/commands/type.py" cases zsh -d -i
[[ ! -e prof-sample.prof ]] || fail "completion ran a command"
