REGION_SHARED_FILES = region/shared/area.h region/shared/clock.c region/shared/clock.h \
	region/shared/meter.h
EXTRA_DIST += src/launch/regions.c src/launch/regions.h $(REGION_SHARED_FILES)
