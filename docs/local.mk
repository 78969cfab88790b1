if WITH_SCDOC
man_MANS += docs/partread.1
CLEANFILES += docs/partread.1

docs/partread.1: docs/partread.1.scd tools/option_list$(EXEEXT)
	$(AM_V_GEN)$(MKDIR_P) docs && tools/option_list <$(srcdir)/docs/partread.1.scd >$@.in && scdoc <$@.in >$@.tmp && mv $@.tmp $@ && rm $@.in
endif
