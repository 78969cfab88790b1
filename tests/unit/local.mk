if WITH_CHECK
check_PROGRAMS += tests/unit/run
TESTS += tests/unit/run
endif

tests_unit_run_SOURCES = \
	tests/unit/main.c tests/unit/suites.h \
	tests/unit/options.c tests/unit/options.h \
	tests/unit/sql.c tests/unit/sql.h \
	tests/unit/arguments_test.c \
	tests/unit/batch_test.c \
	tests/unit/cuts_test.c \
	tests/unit/flow_test.c \
	tests/unit/lexer_test.c \
	tests/unit/warnings_test.c \
	tests/unit/watermark_test.c \
	tests/unit/zone_test.c \
	tests/unit/encoder_test.c \
	tests/unit/output_test.c \
	tests/unit/render_test.c \
	tests/unit/routine_test.c \
	tests/unit/scan_test.c \
	tests/unit/request_test.c
tests_unit_run_CPPFLAGS = $(AM_CPPFLAGS) -DSOURCE_DIR='"$(abs_top_srcdir)"'
tests_unit_run_CFLAGS = $(AM_CFLAGS) $(CHECK_CFLAGS)
tests_unit_run_LDADD = libcli.la libcore.la libkit.la $(CHECK_LIBS)
