AC_INIT([partread], [0.2.0])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_MACRO_DIRS([m4])
AC_CONFIG_SRCDIR([src/include/partread.h])
AM_INIT_AUTOMAKE([foreign subdir-objects -Wall -Wno-portability])
AM_SILENT_RULES([yes])

AC_PROG_CC
AM_PROG_AR
AC_SYS_LARGEFILE
LT_INIT([dlopen disable-static])
PKG_PROG_PKG_CONFIG

PKG_CHECK_MODULES([GLIB], [glib-2.0 >= 2.68])
PKG_CHECK_MODULES([JANSSON], [jansson >= 2.13])
PKG_CHECK_MODULES([CODECS], [zlib libzstd snappy liblz4 libbrotlidec libxxhash])
PKG_CHECK_MODULES([BINLOG], [zlib libzstd])
# Only its headers are needed, since it is loaded at its first use.
PKG_CHECK_MODULES([CURL], [libcurl >= 7.80.0])
AC_CHECK_TYPE([__int128], [], [AC_MSG_ERROR([partread needs a 64-bit system, and a compiler with __int128])])
AC_SEARCH_LIBS([dlopen], [dl])
AC_SEARCH_LIBS([floor], [m])

AC_ARG_ENABLE([werror],
  [AS_HELP_STRING([--enable-werror], [treat compiler warnings as errors])])
AS_IF([test "x$enable_werror" = xyes], [AC_SUBST([WERROR_CFLAGS], [-Werror])])

dnl PARTREAD_DRIVER(name, VARIABLE, pkg-config module, other module, Debian package)
dnl Builds the driver if its client library is found; --with-NAME insists on it.
AC_DEFUN([PARTREAD_DRIVER], [
  AC_ARG_WITH([$1], [AS_HELP_STRING([--without-$1], [leave the $1 driver out])])
  have_$1="no (left out)"
  AS_IF([test "x$with_$1" != xno], [
    module="$3"
    m4_ifnblank([$4], [PKG_CHECK_EXISTS([$3], [], [module=$4])])
    PKG_CHECK_MODULES([$2], [$module],
      [have_$1="yes (${module%% *} $($PKG_CONFIG --modversion "${module%% *}" 2>/dev/null))"],
      [have_$1="no (install $5)"
       AS_IF([test "x$with_$1" = xyes], [AC_MSG_ERROR([the $1 driver needs $5])])])
  ])
  AM_CONDITIONAL([WITH_$2], [test "${have_$1%% *}" = yes])
])
PARTREAD_DRIVER([postgresql], [POSTGRESQL], [libpq], [], [libpq-dev])
PARTREAD_DRIVER([mysql], [MYSQL], [mysqlclient], [libmariadb], [libmariadb-dev])
PARTREAD_DRIVER([sqlite], [SQLITE], [sqlite3 >= 3.37.0], [], [libsqlite3-dev 3.37.0 or later])
PARTREAD_DRIVER([odbc], [ODBC], [odbc], [], [unixodbc-dev])
PARTREAD_DRIVER([hive], [HIVE], [openssl krb5-gssapi], [], [libssl-dev and libkrb5-dev])
PARTREAD_DRIVER([cassandra], [CASSANDRA], [openssl], [], [libssl-dev])
AM_CONDITIONAL([WITH_WIRE], [test "${have_hive%% *}" = yes || test "${have_cassandra%% *}" = yes])

PKG_CHECK_MODULES([CHECK], [check], [have_check=yes], [have_check="no (install check)"])
AM_CONDITIONAL([WITH_CHECK], [test "$have_check" = yes])
AC_CHECK_PROG([have_scdoc], [scdoc], [yes], [no (install scdoc)])
AM_CONDITIONAL([WITH_SCDOC], [test "$have_scdoc" = yes])

AC_CONFIG_FILES([Makefile partread.pc])
AC_OUTPUT

AC_MSG_RESULT([
partread $PACKAGE_VERSION
  driver postgresql: $have_postgresql
  driver mysql:      $have_mysql
  driver sqlite:     $have_sqlite
  driver hive:       $have_hive
  driver cassandra:  $have_cassandra
  driver odbc:       $have_odbc
  unit tests:        $have_check
  man page:          $have_scdoc
  prefix:            $prefix
])
