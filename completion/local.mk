bashcompletiondir = $(datadir)/bash-completion/completions
bashcompletion_DATA = completion/partread
zshcompletiondir = $(datadir)/zsh/site-functions
zshcompletion_DATA = completion/_partread
EXTRA_DIST += completion/bash.in completion/zsh.in
CLEANFILES += completion/partread completion/_partread

completion/partread: completion/bash.in tools/option_list$(EXEEXT)
	$(AM_V_GEN)$(MKDIR_P) completion && tools/option_list <$(srcdir)/completion/bash.in >$@.tmp && mv $@.tmp $@

completion/_partread: completion/zsh.in tools/option_list$(EXEEXT)
	$(AM_V_GEN)$(MKDIR_P) completion && tools/option_list <$(srcdir)/completion/zsh.in >$@.tmp && mv $@.tmp $@
