ACLOCAL_AMFLAGS = -I m4

driverdir = $(pkglibdir)
templatedir = $(pkgdatadir)

AM_CPPFLAGS = -D_GNU_SOURCE -I$(top_srcdir)/src \
	-DPARTREAD_DRIVER_DIR='"$(driverdir)"' -DPARTREAD_TEMPLATE_DIR='"$(templatedir)/templates"'
AM_CFLAGS = -std=c11 -pthread -Wall -Wextra -Wconversion -Wshadow -Wstrict-prototypes \
	-Wmissing-prototypes $(WERROR_CFLAGS) $(GLIB_CFLAGS) $(JANSSON_CFLAGS) $(CODECS_CFLAGS) $(CURL_CFLAGS)

bin_PROGRAMS =
check_PROGRAMS =
noinst_LTLIBRARIES =
driver_LTLIBRARIES =
man_MANS =
TESTS =
CLEANFILES =
EXTRA_DIST = CHANGELOG.md LICENSE README.md pyproject.toml bench debian docs examples scripts \
	tests/conftest.py tests/fuzz tests/system

# The library's code, apart from its exported face, so that unit tests can link all of it.
noinst_LTLIBRARIES += libcore.la
libcore_la_SOURCES =
libcore_la_LIBADD = $(GLIB_LIBS) $(JANSSON_LIBS) $(CODECS_LIBS)

lib_LTLIBRARIES = libpartread.la
libpartread_la_SOURCES =
libpartread_la_LIBADD = libcore.la
# Arrays call back into the library when they are released, which may be after a dlclose.
STAY_LOADED = -Wl,-z,nodelete
libpartread_la_LDFLAGS = -version-info 1:0:1 -no-undefined -export-symbols-regex '^partread_' $(STAY_LOADED)
include_HEADERS = src/include/partread.h src/include/partread_arrow.h src/include/partread_driver.h \
	src/include/partread_follower.h src/include/partread_loader.h src/include/partread_partitioner.h src/include/partread_type.h

pkgconfigdir = $(libdir)/pkgconfig
pkgconfig_DATA = partread.pc

nobase_dist_template_DATA = \
	templates/cassandra/dialect.ini \
	templates/cassandra/odbc.sql \
	templates/csv/dialect.ini \
	templates/db2/ddl.ini \
	templates/db2/ddl.sql \
	templates/db2/dialect.ini \
	templates/db2/odbc.sql \
	templates/generic/dialect.ini \
	templates/hive/ddl.ini \
	templates/hive/ddl.sql \
	templates/hive/dialect.ini \
	templates/hive/odbc.sql \
	templates/mysql/binlog.sql \
	templates/mysql/catalog.sql \
	templates/mysql/ddl.ini \
	templates/mysql/ddl.sql \
	templates/mysql/definition.sql \
	templates/mysql/dialect.ini \
	templates/mysql/dialect.sql \
	templates/mysql/evolve.sql \
	templates/mysql/follow.sql \
	templates/mysql/load.sql \
	templates/mysql/making.sql \
	templates/mysql/mirror.sql \
	templates/mysql/odbc.sql \
	templates/mysql/sequences.sql \
	templates/oracle/ddl.ini \
	templates/oracle/ddl.sql \
	templates/oracle/dialect.ini \
	templates/oracle/dialect.sql \
	templates/oracle/odbc.sql \
	templates/postgresql/carry.sql \
	templates/postgresql/catalog.sql \
	templates/postgresql/ddl.ini \
	templates/postgresql/ddl.sql \
	templates/postgresql/definition.sql \
	templates/postgresql/dialect.ini \
	templates/postgresql/dialect.sql \
	templates/postgresql/evolve.sql \
	templates/postgresql/follow.sql \
	templates/postgresql/load.sql \
	templates/postgresql/making.sql \
	templates/postgresql/mirror.sql \
	templates/postgresql/odbc.sql \
	templates/postgresql/sequences.sql \
	templates/sqlite/carry.sql \
	templates/sqlite/catalog.sql \
	templates/sqlite/ddl.ini \
	templates/sqlite/definition.sql \
	templates/sqlite/dialect.ini \
	templates/sqlite/dialect.sql \
	templates/sqlite/evolve.sql \
	templates/sqlite/follow.sql \
	templates/sqlite/load.sql \
	templates/sqlite/making.sql \
	templates/sqlite/mirror.sql \
	templates/sqlite/odbc.sql \
	templates/sqlserver/ddl.ini \
	templates/sqlserver/ddl.sql \
	templates/sqlserver/dialect.ini \
	templates/sqlserver/odbc.sql

# Another's plug-in or dialect keeps its folder.
uninstall-hook:
	for folder in '$(DESTDIR)$(templatedir)' '$(DESTDIR)$(driverdir)' '$(DESTDIR)$(pkglibexecdir)'; do \
	    test ! -d "$$folder" || find "$$folder" -depth -type d -empty -delete; \
	done

dist-hook:
	cd '$(srcdir)' && find src drivers -name '*.h' -exec cp -f --parents -t '$(abs_builddir)/$(distdir)' {} +
	find '$(distdir)' \( -name __pycache__ -o -name '*.egg-info' \) -prune -exec rm -rf {} +

include src/base/local.mk
include src/plan/local.mk
include src/rows/local.mk
include src/source/local.mk
include src/sink/local.mk
include src/engine/local.mk
include src/command/local.mk
include src/adbc/local.mk
include src/cli/local.mk
include drivers/local.mk
include tests/unit/local.mk
include tools/local.mk
include docs/local.mk
include completion/local.mk
include bindings/local.mk
