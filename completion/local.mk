bashcompletiondir = $(datadir)/bash-completion/completions
dist_bashcompletion_DATA = completion/prof-sample
zshcompletiondir = $(datadir)/zsh/site-functions
dist_zshcompletion_DATA = completion/_prof-sample
