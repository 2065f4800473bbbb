AC_INIT([prof-sample], [0.2.0])
AC_CONFIG_SRCDIR([src/main.c])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_MACRO_DIR([m4])
AC_CONFIG_HEADERS([config.h])
AM_INIT_AUTOMAKE([foreign subdir-objects tar-ustar -Wall -Wno-portability])
AM_SILENT_RULES([yes])
AC_CANONICAL_HOST

AC_PROG_CC
AC_PROG_CXX
AC_PROG_FC
: "${AR_FLAGS=cr}"
AC_SUBST([ARFLAGS], [cr])
AM_PROG_AR
LT_INIT([disable-static])
PKG_INSTALLDIR
AC_ARG_VAR([STRICT], [further flags for the source but not the tests, such as -Werror])
AC_ARG_VAR([SANITIZE], [flags such as -fsanitize=address, for all but what runs in a target])
AM_CONDITIONAL([HAVE_FORTRAN], [test "${FC:-no}" != no])

AS_CASE([$host_cpu], [x86_64|aarch64], [],
        [AC_MSG_ERROR([prof-sample runs on x86_64 and aarch64, not on $host_cpu])])
AM_CONDITIONAL([AARCH64], [test "$host_cpu" = aarch64])
AM_CONDITIONAL([X86_64], [test "$host_cpu" = x86_64])

AC_CHECK_FUNC([_dl_find_object], [], [AC_MSG_ERROR([glibc 2.35 or later is needed])])
PKG_CHECK_MODULES([GLIB], [glib-2.0 >= 2.68])
PKG_CHECK_MODULES([ZSTD], [libzstd])
PKG_CHECK_MODULES([REPORT], [libdw libelf jansson zlib liblzma libprotobuf-c libisal])
PKG_CHECK_MODULES([UNWIND], [libunwind-generic])
PKG_CHECK_MODULES([PAPI], [papi])
AC_CHECK_LIB([pfm], [pfm_get_os_event_encoding], [PAPI_LIBS="$PAPI_LIBS -lpfm"],
             [AC_MSG_ERROR([libpfm4 is needed (Debian: libpfm4-dev)])])
AC_CHECK_LIB([iberty], [cplus_demangle], [REPORT_LIBS="$REPORT_LIBS -liberty"],
             [AC_MSG_ERROR([libiberty is needed (Debian: libiberty-dev)])])
AC_CHECK_PROG([PROTOC_C], [protoc-c], [protoc-c])
AS_IF([test -z "$PROTOC_C"], [AC_MSG_ERROR([protoc-c is needed (Debian: protobuf-c-compiler)])])
PKG_CHECK_MODULES([CHECK], [check], [], [AC_MSG_WARN([without Check, "make check" will not build])])

AC_CONFIG_FILES([Makefile])
AC_OUTPUT
