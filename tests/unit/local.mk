if WITH_CHECK
if WITH_SQLITE
check_PROGRAMS += tests/unit/run
check_LTLIBRARIES = tests/unit/faulty.la
TESTS += tests/unit/run
endif
endif

UNIT_CPPFLAGS = $(AM_CPPFLAGS) -I$(top_srcdir)/tests/unit \
	-DSOURCE_DIR='"$(abs_top_srcdir)"' -DBUILD_DIR='"$(abs_top_builddir)"'

tests_unit_run_SOURCES = \
	tests/unit/main.c \
	tests/unit/suites.h \
	tests/unit/support/arrow_rows.c tests/unit/support/arrow_rows.h \
	tests/unit/support/binlog_files.h \
	tests/unit/support/command.c tests/unit/support/command.h \
	tests/unit/support/fast_clock.c tests/unit/support/fast_clock.h \
	tests/unit/support/faulty_disk.c tests/unit/support/faulty_disk.h \
	tests/unit/support/faulty_driver.h \
	tests/unit/support/options.c tests/unit/support/options.h \
	tests/unit/support/oracle.c tests/unit/support/oracle.h \
	tests/unit/support/pg_feed.h \
	tests/unit/support/pick.h \
	tests/unit/support/scratch.c tests/unit/support/scratch.h \
	tests/unit/support/shop.c tests/unit/support/shop.h \
	tests/unit/support/sql.c tests/unit/support/sql.h \
	tests/unit/support/wrap.h \
	tests/unit/base/account_test.c \
	tests/unit/base/batch_test.c \
	tests/unit/base/names_test.c \
	tests/unit/base/request_test.c \
	tests/unit/cli/arguments_test.c \
	tests/unit/cli/render_test.c \
	tests/unit/command/verify_test.c \
	tests/unit/drivers/binlog_test.c \
	tests/unit/drivers/cql_test.c \
	tests/unit/drivers/hive_test.c \
	tests/unit/drivers/pack_test.c \
	tests/unit/drivers/pgoutput_test.c \
	tests/unit/drivers/warnings_test.c \
	tests/unit/drivers/zone_test.c \
	tests/unit/engine/faults_test.c \
	tests/unit/engine/nodes_test.c \
	tests/unit/engine/schedule_test.c \
	tests/unit/engine/selection_test.c \
	tests/unit/plan/cuts_test.c \
	tests/unit/plan/flow_test.c \
	tests/unit/plan/lexer_test.c \
	tests/unit/plan/planner_test.c \
	tests/unit/plan/routine_test.c \
	tests/unit/rows/calendar_test.c \
	tests/unit/rows/canonical_test.c \
	tests/unit/rows/encoder_test.c \
	tests/unit/rows/expression_test.c \
	tests/unit/rows/steps_test.c \
	tests/unit/sink/carry_test.c \
	tests/unit/sink/convert_test.c \
	tests/unit/sink/ddl_test.c \
	tests/unit/sink/delta_test.c \
	tests/unit/sink/formats_test.c \
	tests/unit/sink/increment_test.c \
	tests/unit/sink/load_test.c \
	tests/unit/sink/mirror_test.c \
	tests/unit/sink/output_test.c \
	tests/unit/sink/reduce_test.c \
	tests/unit/sink/routed_test.c \
	tests/unit/sink/tables_test.c \
	tests/unit/sink/watermark_test.c \
	tests/unit/source/csv_test.c \
	tests/unit/source/files_test.c \
	tests/unit/source/jsonl_test.c \
	tests/unit/source/parquet_test.c \
	tests/unit/source/scan_test.c
tests_unit_run_CPPFLAGS = $(UNIT_CPPFLAGS) $(SQLITE_CFLAGS) $(HIVE_UNIT_CPPFLAGS) $(CASSANDRA_UNIT_CPPFLAGS) \
	$(MYSQL_UNIT_CPPFLAGS)
tests_unit_run_CFLAGS = $(AM_CFLAGS) $(CHECK_CFLAGS)
# The calls that faulty_disk.c and fast_clock.c stand in for.
tests_unit_run_LDFLAGS = -Wl,--wrap=open,--wrap=openat,--wrap=write,--wrap=pwrite,--wrap=pread,--wrap=fsync \
	-Wl,--wrap=ftruncate,--wrap=fchmod,--wrap=flock,--wrap=mkdirat,--wrap=linkat \
	-Wl,--wrap=rename,--wrap=renameat,--wrap=renameat2 \
	-Wl,--wrap=g_get_monotonic_time,--wrap=pthread_cond_timedwait
tests_unit_run_LDADD = libcli.la libcore.la $(HIVE_UNIT_LIBS) $(CASSANDRA_UNIT_LIBS) $(MYSQL_UNIT_LIBS) \
	libpgformats.la libkit.la $(CHECK_LIBS) $(SQLITE_LIBS)
EXTRA_tests_unit_run_DEPENDENCIES = sqlite.la tests/unit/faulty.la

tests_unit_faulty_la_SOURCES = tests/unit/support/faulty_driver.c
tests_unit_faulty_la_CPPFLAGS = $(UNIT_CPPFLAGS)
# It is never installed, but libtool makes a module only for a folder.
tests_unit_faulty_la_LDFLAGS = -module -avoid-version -rpath $(driverdir)
