noinst_PROGRAMS = tools/option_list
tools_option_list_SOURCES = tools/option_list.c src/base/options/table.c
tools_option_list_CFLAGS = $(AM_CFLAGS)
tools_option_list_LDADD = $(GLIB_LIBS)
