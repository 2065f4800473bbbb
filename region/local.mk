REGION_CFLAGS = $(AM_CFLAGS) $(HIDDEN_CFLAGS) -fno-plt

# The launcher links this too.
noinst_LTLIBRARIES += region/libshared.la
region_libshared_la_SOURCES = \
	region/shared/area.h \
	region/shared/clock.c region/shared/clock.h \
	region/shared/timer.h
region_libshared_la_CFLAGS = $(REGION_CFLAGS)

noinst_LTLIBRARIES += libregion.la
libregion_la_SOURCES = \
	region/channel/channel.c \
	region/channel/channel_file.c region/channel/channel_file.h \
	region/channel/chunks.c region/channel/chunks.h \
	region/channel/input.c \
	region/mark/control.c region/mark/control.h \
	region/mark/events.h \
	region/mark/launcher.c region/mark/launcher.h \
	region/mark/metadata.c region/mark/metadata.h \
	region/mark/regions.c \
	region/mark/thread.c region/mark/thread.h \
	region/mark/values.c \
	region/profile/accumulator.c region/profile/accumulator.h \
	region/profile/profile.c \
	region/profile/table.c region/profile/table.h \
	region/profile/times.c region/profile/times.h \
	region/stream/decoder.c region/stream/decoder.h \
	region/stream/records.h \
	region/stream/snapshot.c \
	region/stream/stream.c region/stream/stream.h \
	region/support/array.h \
	region/support/attributes.c region/support/attributes.h \
	region/support/errors.c region/support/errors.h \
	region/support/paths.c region/support/paths.h
libregion_la_CFLAGS = $(REGION_CFLAGS)
libregion_la_LIBADD = region/libshared.la format/libcontainer.la base/libbytes.la

lib_LTLIBRARIES += libprof-sample.la
libprof_sample_la_SOURCES =
libprof_sample_la_LIBADD = libregion.la $(REGION_ZSTD_LIBS)
# Never unloaded: threads run its destructor as they end, and the sampler reads its memory.
libprof_sample_la_LDFLAGS = -shared -version-info 0:0:0 -Wl,-z,nodelete $(RPATH_LDFLAGS)
include_HEADERS = region/prof-sample.h

# The command carries a copy of the library, with the inner names as private as in the real one.
region/embedded.o: libregion.la
	$(AM_V_GEN)$(CC) -r -nostdlib -o $@ -Wl,--whole-archive .libs/libregion.a && \
		"$$($(CC) -print-prog-name=objcopy)" --localize-hidden -R '.gnu.*lto_*' $@
CLEANFILES += region/embedded.o

# So does the static library; libtool's would clash with a program's own names.
lib_LIBRARIES = region/libprof-sample.a
region_libprof_sample_a_SOURCES =
region_libprof_sample_a_LIBADD = region/embedded.o

pkgconfig_DATA = region/prof-sample.pc
cmakedir = $(libdir)/cmake/prof-sample
cmake_DATA = region/prof-sample-config.cmake region/prof-sample-config-version.cmake
# They name directories by their own place, so that an installation can be moved.
from_to = $$(realpath -ms --relative-to='$(1)' '$(2)')
RPATH_FOR_USERS = $(if $(filter /usr/lib% /lib%,$(libdir)),,-Wl,-rpath,$${libdir})
$(cmake_DATA) region/prof-sample.pc region/fortran/prof-sample-fortran.pc: %: %.in Makefile
	$(AM_V_GEN)$(MKDIR_P) $(@D) && sed -e 's|[@]VERSION@|$(VERSION)|' \
		-e 's|[@]rpath@|$(RPATH_FOR_USERS)|' \
		-e "s|[@]pkgconfig_to_prefix@|$(call from_to,$(pkgconfigdir),$(prefix))|" \
		-e "s|[@]pkgconfig_to_lib@|$(call from_to,$(pkgconfigdir),$(libdir))|" \
		-e "s|[@]lib_to_include@|$(call from_to,$(libdir),$(includedir))|" \
		-e "s|[@]lib_to_bin@|$(call from_to,$(libdir),$(bindir))|" $< >$@
EXTRA_DIST += region/prof-sample.pc.in region/fortran/prof-sample-fortran.pc.in $(cmake_DATA:=.in)
CLEANFILES += $(pkgconfig_DATA) $(cmake_DATA)

# A module file suits one compiler; the sources are there for the others.
FORTRAN_SOURCES = region/fortran/bindings.f90 region/fortran/prof_sample.f90
fortrandir = $(pkglibdir)/fortran
dist_fortran_DATA = $(FORTRAN_SOURCES)

if HAVE_FORTRAN
lib_LTLIBRARIES += libprof-sample-fortran.la
libprof_sample_fortran_la_SOURCES = $(FORTRAN_SOURCES)
libprof_sample_fortran_la_LIBADD = libprof-sample.la
libprof_sample_fortran_la_LDFLAGS = -version-info 0:0:0
region/fortran/prof_sample.lo: region/fortran/bindings.lo
prof_sample.mod: region/fortran/prof_sample.lo
fortran_DATA = prof_sample.mod
pkgconfig_DATA += region/fortran/prof-sample-fortran.pc
CLEANFILES += prof_sample.mod prof_sample_bindings.mod
endif
