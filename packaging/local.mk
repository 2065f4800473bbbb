EXTRA_DIST += packaging/bundle.cmake packaging/packages.sh packaging/packages.txt \
	packaging/portable.sh
