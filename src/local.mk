src/command.$(OBJEXT): AM_CPPFLAGS += -DBINDIR='"$(bindir)"' \
	-DHELPERDIR_FROM_BINDIR='"$(shell realpath -ms --relative-to="$(bindir)" "$(pkglibdir)")"'
