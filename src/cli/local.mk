# All but main, so that unit tests can link it.
noinst_LTLIBRARIES += libcli.la
libcli_la_SOURCES = \
	src/cli/arguments.c \
	src/cli/call.c \
	src/cli/console.c \
	src/cli/differences.c \
	src/cli/help.c \
	src/cli/hold.c \
	src/cli/render.c \
	src/cli/render_progress.c \
	src/cli/render_summary.c \
	src/cli/save.c \
	src/cli/summary.c \
	src/cli/terminal.c \
	src/cli/watcher.c \
	src/cli/words.c

bin_PROGRAMS += partread
# The library exports no table and no reader of config files, so the command has its own.
partread_SOURCES = src/cli/main.c src/base/error.c src/base/options/config.c src/base/options/option_file.c \
	src/base/options/parse.c src/base/options/table.c
partread_CFLAGS = $(AM_CFLAGS)
partread_LDADD = libcli.la libpartread.la $(GLIB_LIBS) $(JANSSON_LIBS)
