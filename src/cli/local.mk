# All but main, so that unit tests can link it.
noinst_LTLIBRARIES += libcli.la
libcli_la_SOURCES = \
	src/cli/arguments.c src/cli/arguments.h \
	src/cli/call.c src/cli/call.h \
	src/cli/console.c src/cli/console.h \
	src/cli/differences.c \
	src/cli/differences.h \
	src/cli/flags.c src/cli/flags.h \
	src/cli/help.c src/cli/help.h \
	src/cli/hold.c src/cli/hold.h \
	src/cli/render.c src/cli/render.h \
	src/cli/save.c src/cli/save.h \
	src/cli/summary.c src/cli/summary.h \
	src/cli/terminal.c src/cli/terminal.h \
	src/cli/watcher.c src/cli/watcher.h

bin_PROGRAMS += partread
partread_SOURCES = src/cli/main.c
partread_LDADD = libcli.la libpartread.la $(GLIB_LIBS) $(JANSSON_LIBS)
