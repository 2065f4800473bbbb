/* The index of functions, against the C library's own symbols, and a file that is cut short. */

#include <dlfcn.h>
#include <link.h>
#include <sys/mman.h>
#include <unistd.h>

#include "elf/eh_frame.h"
#include "tests/support/suite.h"

static const char *libc_path(void)
{
    Dl_info info;
    ck_assert(dladdr(dlsym(RTLD_DEFAULT, "gnu_get_libc_version"), &info));
    return info.dli_fname;
}

/* A copy of the C library that can be changed. Returns its descriptor. */
static int copy_libc(void)
{
    g_autofree char *bytes = NULL;
    size_t size;
    ck_assert(g_file_get_contents(libc_path(), &bytes, &size, NULL));
    const int fd = memfd_create("libc", 0);
    ck_assert_int_eq(write(fd, bytes, size), size);
    return fd;
}

/* As the linker leaves a static program. */
static void remove_search_table(int fd)
{
    Elf64_Ehdr header;
    ck_assert_int_eq(pread(fd, &header, sizeof header, 0), sizeof header);
    for (size_t i = 0; i < header.e_phnum; i++) {
        Elf64_Word type;
        const off_t at = (off_t)(header.e_phoff + i * sizeof(Elf64_Phdr));
        ck_assert_int_eq(pread(fd, &type, sizeof type, at), sizeof type);
        if (type == PT_GNU_EH_FRAME)
            ck_assert_int_eq(pwrite(fd, &(Elf64_Word){PT_NULL}, sizeof type, at), sizeof type);
    }
}

START_TEST(functions_agree_with_the_loader)
{
    const int fd = copy_libc();
    if (_i == 1)
        remove_search_table(fd);
    struct elf_file *file = elf_file_open(NULL, fd);
    struct image *image = image_new(file);
    ck_assert_int_eq(image->eh_frame_header == 0, _i);

    static const char *const names[] = {"gnu_get_libc_version", "getopt_long", "ftok", "a64l"};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        Dl_info info;
        const ElfW(Sym) * symbol;
        ck_assert(dladdr1(dlsym(RTLD_DEFAULT, names[i]), &info, (void **)&symbol, RTLD_DL_SYMENT));
        const size_t index = image_function_at(image, symbol->st_value + symbol->st_size - 1);
        ck_assert_uint_eq(image_function_start(image, index), symbol->st_value);
        ck_assert_uint_eq(eh_frame_function_size(image, index), symbol->st_size);
    }
    image_free(image);
    elf_file_close(file);
}
END_TEST

START_TEST(what_is_cut_off_reads_as_zeros)
{
    const int fd = copy_libc();
    struct elf_file *file = elf_file_open(NULL, fd);
    struct image *image = image_new(file);
    const size_t last = image->function_count - 1;
    ck_assert_uint_ne(eh_frame_function_size(image, last), 0);

    ck_assert_int_eq(ftruncate(fd, 0), 0);
    uint64_t code = 1;
    ck_assert(image_read(image, image_function_start(image, last), &code, sizeof code));
    ck_assert_uint_eq(code, 0);
    ck_assert_uint_eq(eh_frame_function_size(image, last), 0);
    image_free(image);
    elf_file_close(file);
}
END_TEST

Suite *make_suite(void)
{
    Suite *suite = suite_create("image");
    TCase *cases = tcase_create("libc");
    tcase_add_loop_test(cases, functions_agree_with_the_loader, 0, 2);
    tcase_add_test(cases, what_is_cut_off_reads_as_zeros);
    suite_add_tcase(suite, cases);
    return suite;
}
