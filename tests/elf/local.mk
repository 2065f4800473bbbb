check_PROGRAMS += tests/elf/image_test
tests_elf_image_test_SOURCES = tests/elf/image_test.c
tests_elf_image_test_CFLAGS = $(TEST_CFLAGS)
tests_elf_image_test_LDADD = $(SUITE_LIBS) $(OFFLINE_LIBS)
SANITIZED_TESTS += tests/elf/image_test
