noinst_PROGRAMS = docs/option_list
docs_option_list_SOURCES = docs/option_list.c src/base/options/table.c
docs_option_list_CFLAGS = $(AM_CFLAGS)
docs_option_list_LDADD = $(GLIB_LIBS)

if WITH_SCDOC
man_MANS += docs/partread.1
CLEANFILES += docs/partread.1

docs/partread.1: docs/partread.1.scd docs/option_list$(EXEEXT)
	$(AM_V_GEN)docs/option_list <$(srcdir)/docs/partread.1.scd >$@.in && scdoc <$@.in >$@.tmp && mv $@.tmp $@ && rm $@.in
endif
