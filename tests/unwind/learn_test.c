/* The learned rules are held against libdw's reading of the same tables: this C library's. */

#include "unwind/learn/learn.h"

#include <dlfcn.h>
#include <dwarf.h>
#include <elfutils/libdw.h>
#include <fcntl.h>
#include <glib.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "elf/eh_frame.h"
#include "tests/support/suite.h"
#include "unwind/arch/code.h"
#include "unwind/learn/publish.h"

enum {
    MODULE = 5,
    OTHER_MODULE = 9,
    PAGE = 1 << TABLE_PAGE_BITS,
    ROW_STEP = 16,
};

static const struct image *image_of(uint32_t module, void *image)
{
    return module == MODULE ? image : NULL;
}

static int open_libc(void)
{
    Dl_info libc;
    ck_assert(dladdr((void *)getpid, &libc));
    return open(libc.dli_fname, O_RDONLY);
}

static struct unwind_table *learn_all(struct image *image)
{
    struct unwind_table *table = g_new0(struct unwind_table, 1);
    struct learner *learner = learner_new(table, (struct learner_modules){image_of, NULL, image});
    learner_queue_module(learner, MODULE);
    while (learner_work_ahead(learner, 64))
        continue;
    learner_free(learner);
    return table;
}

/* Compares the frame's address and the return address's place, if libdw has them in plain form. */
static bool compare_with(Dwarf_Frame *frame, const struct unwind_rule *rule, uint64_t address)
{
    Dwarf_Op *cfa, *saved, room[3];
    size_t count;
    if (dwarf_frame_cfa(frame, &cfa, &count) != 0 || count != 1 || cfa->atom != DW_OP_bregx)
        return false;
    /* In setcontext() and longjmp(), the stack pointer has a rule of its own. */
    if (cfa->number != REGISTER_SP && cfa->number != REGISTER_FP)
        return false;
    ck_assert_msg(!rule->sp.loads && rule->sp.base == cfa->number &&
                      rule->sp.offset == (int64_t)cfa->number2,
                  "the frame at %#lx differs", address);
    const int column = dwarf_frame_info(frame, NULL, NULL, NULL);
    if (dwarf_frame_register(frame, column, room, &saved, &count) == 0 && count == 2 &&
        saved[1].atom == DW_OP_plus_uconst)
        ck_assert_msg(rule->pc.loads && rule->pc.base == BASE_CALLER_SP &&
                          rule->pc.offset == (int64_t)saved[1].number,
                      "the return address at %#lx differs", address);
    return true;
}

START_TEST(rules_agree_with_libdw)
{
    const int fd = open_libc();
    struct elf_file *file = elf_file_open(NULL, fd);
    struct image *image = image_new(file);
    g_autofree struct unwind_table *table = learn_all(image);
    Elf *elf = elf_begin(open_libc(), ELF_C_READ_MMAP, NULL);
    Dwarf_CFI *cfi = dwarf_getcfi_elf(elf);

    g_autoptr(GRand) random = g_rand_new_with_seed(7);
    unsigned described = 0, compared = 0;
    for (int i = 0; i < 30000; i++) {
        const uint64_t address =
            image->code_start + g_rand_int(random) % (image->code_end - image->code_start);
        const uint16_t rule = table_find_rule(table, unwind_frame_at(MODULE, address));
        Dwarf_Frame *frame;
        if (dwarf_cfi_addrframe(cfi, address, &frame) != 0) {
            ck_assert_uint_eq(rule, RULE_NOT_LEARNED);
            continue;
        }
        /* Some of glibc's assembly pushes registers under one rule for all of it, which we mend. */
        uint64_t start = 0, end = 0, row_start, row_end;
        dwarf_frame_info(frame, &row_start, &row_end, NULL);
        eh_frame_extent(image, address, &start, &end);
        if (row_start == start && row_end == end &&
            arch_may_open_frame(image_bytes_from(image, start))) {
            free(frame);
            continue;
        }
        described++;
        compared += rule >= RULE_FIRST && compare_with(frame, &table->rules[rule], address);
        free(frame);
    }
    ck_assert_uint_gt(described, 25000);
    ck_assert_uint_gt(compared, described * 99 / 100);
    dwarf_cfi_end(cfi);
    elf_end(elf);
    image_free(image);
    elf_file_close(file);
}
END_TEST

START_TEST(damaged_tables_are_survived)
{
    const int libc = open_libc();
    struct elf_file *whole_file = elf_file_open(NULL, libc);
    struct image *whole = image_new(whole_file);
    const size_t size = (size_t)lseek(libc, 0, SEEK_END);
    g_autofree uint8_t *bytes = g_malloc(size);
    ck_assert_int_eq(pread(libc, bytes, size, 0), size);
    g_autoptr(GRand) random = g_rand_new_with_seed((guint32)_i);
    for (int i = 0; i < 3000; i++)
        bytes[whole->index_base + 12 + g_rand_int(random) % 150000] = (uint8_t)g_rand_int(random);

    const int fd = memfd_create("damaged", 0);
    ck_assert_int_eq(write(fd, bytes, size), size);
    struct elf_file *damaged_file = elf_file_open(NULL, fd);
    struct image *damaged = image_new(damaged_file);
    g_autofree struct unwind_table *table = learn_all(damaged);
    unsigned pages = 0;
    for (size_t i = 0; i < TABLE_PAGE_SLOTS; i++)
        pages += table->pages[i] != 0;
    ck_assert_uint_ge(pages, (whole->code_end - whole->code_start) / PAGE);
    image_free(damaged);
    elf_file_close(damaged_file);
    image_free(whole);
    elf_file_close(whole_file);
}
END_TEST

/* Returns libc's pages, exported from a table in which its rules have other indexes. */
static struct buffer export_libc(const struct unwind_table *learned, const struct image *image)
{
    g_autofree struct unwind_table *table = g_new0(struct unwind_table, 1);
    struct publisher publisher;
    publisher_init(&publisher, table);
    for (uint64_t page = image->code_end / PAGE * PAGE; page >= image->code_start; page -= PAGE) {
        uint32_t rows[PAGE];
        for (uint32_t offset = 0; offset < PAGE; offset += ROW_STEP) {
            const uint16_t rule = table_find_rule(learned, unwind_frame_at(MODULE, page + offset));
            rows[offset / ROW_STEP] =
                offset << 16 |
                (rule < RULE_FIRST ? rule : publish_rule(&publisher, &learned->rules[rule]));
        }
        publish_page(&publisher, unwind_frame_at(MODULE, page), rows, PAGE / ROW_STEP);
    }
    struct buffer exported = {0};
    publisher_export(&publisher, MODULE, &exported);
    publisher_clear(&publisher);
    return exported;
}

/* Round 0 imports the pages as they are. The others damage them, or cut them short. */
START_TEST(imported_pages_keep_their_rules)
{
    struct elf_file *file = elf_file_open(NULL, open_libc());
    struct image *image = image_new(file);
    g_autofree struct unwind_table *learned = learn_all(image);
    struct buffer exported = export_libc(learned, image);
    g_autoptr(GRand) random = g_rand_new_with_seed((guint32)_i);
    const bool is_damaged = _i % 2 == 1;
    for (int i = 0; is_damaged && i < 50 * _i; i++)
        exported.data[g_rand_int(random) % exported.size] = (uint8_t)g_rand_int(random);
    const size_t size = _i == 0 || is_damaged ? exported.size : g_rand_int(random) % exported.size;

    g_autofree struct unwind_table *table = g_new0(struct unwind_table, 1);
    struct publisher publisher;
    publisher_init(&publisher, table);
    publish_rule(&publisher, &FRAME_POINTER_RULE);
    publisher_import(&publisher, OTHER_MODULE, cursor_over(exported.data, size));
    for (uint64_t address = image->code_start + PAGE; address < image->code_end; address++) {
        const uint16_t got = table_find_rule(table, unwind_frame_at(OTHER_MODULE, address));
        const uint16_t wanted = table_find_rule(learned, unwind_frame_at(MODULE, address));
        const bool is_same =
            wanted < RULE_FIRST
                ? got == wanted
                : memcmp(&table->rules[got], &learned->rules[wanted], sizeof *table->rules) == 0;
        if (got >= publisher.rule_count || (!is_damaged && address % ROW_STEP == 0 && !is_same &&
                                            (_i == 0 || got != RULE_NOT_LEARNED)))
            ck_abort_msg("the rule at %#lx differs", address);
    }
    publisher_clear(&publisher);
    buffer_free(&exported);
    image_free(image);
    elf_file_close(file);
}
END_TEST

Suite *make_suite(void)
{
    Suite *suite = suite_create("learn");
    TCase *cases = tcase_create("libc");
    tcase_add_test(cases, rules_agree_with_libdw);
    tcase_add_loop_test(cases, damaged_tables_are_survived, 0, 120);
    tcase_add_loop_test(cases, imported_pages_keep_their_rules, 0, 7);
    suite_add_tcase(suite, cases);
    return suite;
}
