noinst_PROGRAMS += examples/split
examples_split_SOURCES = examples/split.c
EXTRA_DIST += examples/regions/heat.c examples/regions/pi.f90 examples/regions/sort.cpp \
	examples/words.py
