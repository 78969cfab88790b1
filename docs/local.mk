EXTRA_DIST += docs/partread.1.scd

if WITH_SCDOC
man_MANS += docs/partread.1
CLEANFILES += docs/partread.1

docs/partread.1: docs/partread.1.scd
	$(AM_V_GEN)$(MKDIR_P) docs && scdoc <$(srcdir)/docs/partread.1.scd >$@.tmp && mv $@.tmp $@
endif
