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

dnl NEED(PIECE, PREFIX, MODULES): PIECE is its name in packaging/packages.txt.
AC_DEFUN([NEED], [PKG_CHECK_MODULES([$2], [$3], [], [LACKING([$1], [$3])])])
dnl LACKING(PIECE, WHAT WAS LOOKED FOR)
AC_DEFUN([LACKING], [missing="$missing $1" looked_for="$looked_for
  $1: $2"])

missing= looked_for=
PKG_PROG_PKG_CONFIG([], [:])
AS_IF([test -z "$PKG_CONFIG"], [LACKING([pkg-config], [the program])])
dnl No newer than RHEL 8's.
NEED([GLib], [GLIB], [glib-2.0 >= 2.56])
NEED([elfutils], [ELFUTILS], [libdw >= 0.176 libelf])
NEED([libunwind], [UNWIND], [libunwind-generic >= 1.3])
NEED([Capstone], [CAPSTONE], [capstone >= 4])
NEED([Jansson], [JANSSON], [jansson >= 2.11])
NEED([zstd], [ZSTD], [libzstd >= 1.4.0])
NEED([xz], [LZMA], [liblzma])
NEED([zlib], [ZLIB], [zlib])

AC_ARG_VAR([PAPI_DIR], [the default for --with-papi])
AC_ARG_WITH([papi], [AS_HELP_STRING([--with-papi=DIR],
            [the PAPI in DIR (by default in $PAPI_DIR, or where pkg-config or the compiler finds one)])],
            [], [with_papi=$PAPI_DIR])
AS_CASE([$with_papi],
        [no], [AC_MSG_ERROR([prof-sample cannot be built without PAPI])],
        [yes|""], [PKG_CHECK_MODULES([PAPI], [papi], [], [PAPI_LIBS=-lpapi])],
        [AS_IF([test ! -f "$with_papi/include/papi.h"],
               [AC_MSG_ERROR([there is no $with_papi/include/papi.h; give --with-papi the prefix of a PAPI])])
         with_papi=$(cd "$with_papi" && pwd)
         PAPI_CFLAGS="-I$with_papi/include" PAPI_LIBS="-L$with_papi/lib -L$with_papi/lib64 -lpapi"])

given_CPPFLAGS=$CPPFLAGS given_LIBS=$LIBS
CPPFLAGS="$PAPI_CFLAGS $CPPFLAGS" LIBS="$PAPI_LIBS -lpfm $LIBS"
AC_MSG_CHECKING([for PAPI with libpfm4])
AC_LINK_IFELSE([AC_LANG_PROGRAM([#include <papi.h>
#include <perfmon/pfmlib_perf_event.h>], [return PAPI_num_components() + pfm_initialize();])],
               [AC_MSG_RESULT([yes])
                PAPI_LIBS="$PAPI_LIBS -lpfm"],
               [AC_MSG_RESULT([no])
                LACKING([PAPI], [papi.h and -lpapi, or --with-papi=DIR])
                LACKING([libpfm4], [perfmon/pfmlib.h and -lpfm, which PAPI may bring])])
CPPFLAGS=$given_CPPFLAGS LIBS=$given_LIBS

AC_CHECK_LIB([iberty], [cplus_demangle_v3_callback], [:], [LACKING([libiberty], [-liberty])])
AC_CHECK_LIB([iberty], [rust_demangle_callback],
             [AC_DEFINE([HAVE_RUST_DEMANGLER], [1], [libiberty is from 2020 or later.])])

AS_IF([test -n "$missing"], [advice=$(sh "$srcdir/packaging/packages.sh" advice $missing)
AC_MSG_ERROR([these are missing or too old:$looked_for
Load their modules, or add their directories to PKG_CONFIG_PATH, or install them:
$advice])])

PKG_CHECK_MODULES([CHECK], [check], [], [AC_MSG_WARN([without Check, "make check" will not build])])
AC_ARG_VAR([REGION_ZSTD_LIBS], [how the region library links zstd, if not as the command does])
: "${REGION_ZSTD_LIBS:=$ZSTD_LIBS}"
AC_SUBST([REPORT_CFLAGS], ["$CAPSTONE_CFLAGS $ELFUTILS_CFLAGS $JANSSON_CFLAGS $LZMA_CFLAGS $ZLIB_CFLAGS"])
AC_SUBST([REPORT_LIBS], ["$ELFUTILS_LIBS $CAPSTONE_LIBS $JANSSON_LIBS $LZMA_LIBS $ZLIB_LIBS -liberty"])

dnl Before glibc 2.34, these were libraries of their own.
AC_SEARCH_LIBS([dlmopen], [dl])
AC_SEARCH_LIBS([pthread_create], [pthread])

dnl What is built remembers where the loader finds its libraries now, with the modules loaded. An
dnl RPATH, unlike a RUNPATH, also serves their own needs, and holds against a job's LD_LIBRARY_PATH.
AC_MSG_CHECKING([for library directories to remember])
given_LIBS=$LIBS remembered=
LIBS="-Wl,--no-as-needed $PAPI_LIBS $UNWIND_LIBS $REPORT_LIBS $ZSTD_LIBS $GLIB_LIBS $LIBS"
searched=$(printf '%s\n' $LDFLAGS $LIBS | sed -n 's/^-L//p' | tr '\n' :)$LD_LIBRARY_PATH:$LIBRARY_PATH
AS_IF([test "$cross_compiling" = no], [AC_LINK_IFELSE([AC_LANG_PROGRAM()],
      [remembered=$(LD_LIBRARY_PATH=$searched ldd ./conftest | sed -n 's|.* => \(/.*\)/.*|\1|p' |
                    xargs -r realpath -s | grep -Ev '^(/usr)?/lib(64)?(/[[^/]]*-linux-gnu)?$' | awk '!seen[[$ 0]]++')])])
LIBS=$given_LIBS RPATH_LDFLAGS=-Wl,--disable-new-dtags
for directory in $remembered; do
    RPATH_LDFLAGS="$RPATH_LDFLAGS -Wl,-rpath,$directory"
    dnl A linker with a sysroot would look for it in there.
    LDFLAGS="$LDFLAGS -Wl,-rpath-link,$directory"
done
AC_SUBST([RPATH_LDFLAGS])
AC_MSG_RESULT([$(echo ${remembered:-none})])

AC_CONFIG_FILES([Makefile])
AC_OUTPUT
