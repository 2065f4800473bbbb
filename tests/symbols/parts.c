/* The parts of naming that need no compiler: names, ranges and text listings. */
#include <glib/gstdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/ranges.h"
#include "symbols/listing.h"
#include "symbols/names/demangle.h"
#include "symbols/names/libiberty.h"
#include "symbols/object/debuginfod.h"
#include "symbols/symbols.h"
#include "tests/support/suite.h"

static const struct {
    const char *symbol, *name, *full_name;
} names[] = {
    {"main", "main"},
    {"parse.cold", "parse"},
    {"parse.constprop.0.isra.0.cold.1", "parse"},
    {"parse.part.3.lto_priv.0", "parse"},
    {"parse.partial", "parse.partial"},
    {"solve._omp_fn.2.cold", "solve._omp_fn.2"},
    {"__libc_start_main@@GLIBC_2.34", "__libc_start_main"},
    {"__GI___libc_write", "__libc_write"},
    {"_Zebra", "_Zebra"},
    {"_Z5solvei._omp_fn.0", "solve._omp_fn.0", "solve(int)._omp_fn.0"},
    {"_ZN2ns3BoxIiE3getIlEET_v.isra.0", "ns::Box::get", "long ns::Box<int>::get<long>()"},
    {"_ZNK2ns3BoxIiEltERKS1_", "ns::Box::operator<",
     "ns::Box<int>::operator<(ns::Box<int> const&) const"},
    {"_ZlsIcEvi", "operator<<", "void operator<< <char>(int)"},
    {"_ZN3PtrIiEptEv", "Ptr::operator->", "Ptr<int>::operator->()"},
    {"_Znam", "operator new[]", "operator new[](unsigned long)"},
    {"_ZN12_GLOBAL__N_14workB5cxx11Ev", "(anonymous namespace)::work",
     "(anonymous namespace)::work[abi:cxx11]()"},
    {"_ZZNK1A3runEiENKUllE0_clEl", "A::run::{lambda#2}::operator()",
     "A::run(int) const::{lambda(long)#2}::operator()(long) const"},
    {"_ZN4CallIPFviEE2goEv", "Call::go", "Call<void (*)(int)>::go()"},
    {"_ZThn8_N1A1fEv", "non-virtual thunk to A::f", "non-virtual thunk to A::f()"},
#ifdef HAVE_RUST_DEMANGLER
    {"_ZN5alloc3vec12Vec$LT$T$GT$4push17h0123456789abcdefE.llvm.42", "alloc::vec::Vec::push",
     "alloc::vec::Vec<T>::push"},
    {"_ZN47_$LT$a..B$LT$T$GT$$u20$as$u20$a..cold..Drop$GT$4drop17h0123456789abcdefE",
     "<a::B as a::cold::Drop>::drop", "<a::B<T> as a::cold::Drop>::drop"},
    {"_RINvMCs1_1aINtB3_1BlE3getmEB3_", "a::B::get", "<a::B<i32>>::get::<u32>"},
#endif
    {"_Dmain", "D main"},
    {"_DYNAMIC", "_DYNAMIC"},
    {"_D4mesh6refineFiZv.part.0", "mesh.refine", "mesh.refine(int)"},
    {"_D4mesh4Cell4areaMxFZd", "mesh.Cell.area", "mesh.Cell.area() const"},
    {"_D4mesh10__T3BoxTiZ3Box3getMFZi", "mesh.Box.get", "mesh.Box!(int).Box.get()"},
    {"__physics_MOD_relax", "physics::relax"},
    {"physics_mp_relax_", "physics::relax"},
    {"_QMphysicsPrelax", "physics::relax"},
    {"s_mp_add", "s_mp_add"},
};

START_TEST(symbols_get_their_known_names)
{
    g_autoptr(GStringChunk) strings = g_string_chunk_new(256);
    struct symbol_frame frame;
    demangle_symbol(names[_i].symbol, strings, &frame);
    ck_assert_str_eq(frame.name, names[_i].name);
    ck_assert_str_eq(frame.full_name, names[_i].full_name ?: names[_i].name);
}
END_TEST

START_TEST(long_symbols_are_demangled_and_endless_names_cut)
{
    g_autoptr(GStringChunk) strings = g_string_chunk_new(256);
    struct symbol_frame frame;
    g_autoptr(GString) symbol = g_string_new("_Z4evalI");
    for (int i = 0; i < 500; i++)
        g_string_append_printf(symbol, "7Term%03d", i);
    demangle_symbol(g_string_append(symbol, "Evv")->str, strings, &frame);
    ck_assert_str_eq(frame.name, "eval");

#ifdef HAVE_RUST_DEMANGLER /* An older libiberty takes for ever to size it up. */
                           /* Each parameter is a pair of the one before: 2^35 characters in all. */
    g_string_assign(symbol, "_Z1f1PIiiE");
    for (const char *digit = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXY"; *digit; digit++)
        g_string_append_printf(symbol, "S_IS%c_S%c_E", *digit, *digit);
    demangle_symbol(symbol->str, strings, &frame);
    ck_assert_str_eq(frame.name, "f");
    ck_assert(g_str_has_suffix(frame.full_name, "..."));
    ck_assert_uint_lt(strlen(frame.full_name), 70000);
#endif
}
END_TEST

START_TEST(ranges_agree_with_a_linear_search)
{
    enum {
        COUNT = 40,
        SPACE = 300
    };
    g_autoptr(GRand) random = g_rand_new_with_seed(_i);
    struct range added[COUNT];
    struct ranges ranges = {0};
    for (int i = 0; i < COUNT; i++) {
        added[i].start = g_rand_int_range(random, 0, SPACE);
        added[i].end = added[i].start + g_rand_int_range(random, 0, i % 8 ? 8 : 80);
        ranges_add(&ranges, added[i].start, added[i].end, i);
    }
    ranges_sort(&ranges);
    for (uint64_t address = 0; address < SPACE; address++) {
        int best = -1, holding = 0;
        for (int i = 0; i < COUNT; i++) {
            if (address < added[i].start || address >= added[i].end)
                continue;
            holding++;
            if (best < 0 || added[i].start > added[best].start)
                best = i;
        }
        const struct range *found = ranges_find(&ranges, address);
        ck_assert_int_eq(found ? (int)found->value : -1, best);
        for (; found; found = ranges_find_next(&ranges, address, found))
            holding--;
        ck_assert_int_eq(holding, 0);
    }
    ranges_clear(&ranges);
}
END_TEST

static const char *name_at(struct symbols *symbols, uint64_t address)
{
    g_autoptr(GArray) frames = g_array_new(false, false, sizeof(struct symbol_frame));
    symbols_lookup(symbols, address, frames);
    ck_assert_uint_eq(frames->len, 1);
    return g_array_index(frames, struct symbol_frame, 0).name;
}

START_TEST(a_perf_map_names_generated_code)
{
    g_autofree char *path = g_strdup_printf("/tmp/perf-%d.map", getpid());
    const struct perf_map map = {getpid(), .tmp_fd = -1};
    ck_assert(g_file_set_contents(path,
                                  "1010 20 dropped\n\nnonsense\n0x2000 0x10 JS:*fib a.js:1:13\r\n"
                                  "1000 100 reused\n3000 10 _Z3jiti",
                                  -1, NULL));
    struct symbols *symbols = symbols_open_anonymous(&map, NULL);
    g_unlink(path);
    ck_assert_str_eq(name_at(symbols, 0x1018), "reused");
    ck_assert_str_eq(name_at(symbols, 0x200f), "JS:*fib a.js:1:13");
    ck_assert_str_eq(name_at(symbols, 0x2010), "[anonymous code]");
    ck_assert_str_eq(name_at(symbols, 0x3000), "jit");
    symbols_close(symbols);

    ck_assert_int_eq(mkfifo(path, 0600), 0);
    symbols = symbols_open_anonymous(&map, NULL);
    g_unlink(path);
    ck_assert_str_eq(name_at(symbols, 0x1018), "[anonymous code]");
    symbols_close(symbols);
}
END_TEST

/* Returns the path of a file in a new directory; remove_scratch() removes both. */
static char *write_scratch(const char *name, const char *text)
{
    g_autofree char *directory = g_dir_make_tmp(NULL, NULL);
    char *path = g_build_filename(directory, name, NULL);
    ck_assert(g_file_set_contents(path, text, -1, NULL));
    return path;
}

static void remove_scratch(const char *path)
{
    g_autofree char *directory = g_path_get_dirname(path);
    g_unlink(path);
    g_rmdir(directory);
}

START_TEST(kernel_symbols_reach_to_the_next)
{
    g_autofree char *path = write_scratch("list", "0000000000000000 T hidden\n"
                                                  "ffffffff81000000 T schedule\n"
                                                  "ffffffff81000100 t ext4_read\t[ext4]\n"
                                                  "ffffffff82000000 D jiffies\n");
    struct listing *listing = listing_read_kernel(path);
    remove_scratch(path);
    ck_assert_pstr_eq(listing_find(listing, 0xffffffff810000ff), "schedule");
    ck_assert_pstr_eq(listing_find(listing, 0xffffffff81000100), "ext4_read");
    ck_assert_pstr_eq(listing_find(listing, 0xffffffff82000000), NULL);
    ck_assert_pstr_eq(listing_find(listing, 8), NULL);
    listing_free(listing);
}
END_TEST

START_TEST(a_distributions_server_is_not_the_users_choice)
{
    g_autofree char *path = write_scratch("system.urls", "https://system.invalid\n");
    g_autofree char *directory = g_path_get_dirname(path);
    ck_assert(!debuginfod_user_chose("https://system.invalid ", directory));
    ck_assert(debuginfod_user_chose("https://system.invalid https://own.invalid", directory));
    remove_scratch(path);
    ck_assert(debuginfod_user_chose("https://system.invalid", directory));
}
END_TEST

START_TEST(another_build_is_refused)
{
    const struct module_file module = {"/proc/self/exe", (const uint8_t *)"\x12\x34", 2, -1};
    g_autoptr(GError) error = NULL;
    struct symbols *symbols = symbols_open(&module, -1, NULL, &error);
    ck_assert_ptr_nonnull(error);
    ck_assert_ptr_nonnull(strstr(error->message, "not 1234"));
    ck_assert_str_eq(name_at(symbols, 0x5000), "exe+0x5000");
    symbols_close(symbols);
}
END_TEST

Suite *make_suite(void)
{
    TCase *tests = tcase_create("parts");
    tcase_set_timeout(tests, 60);
    tcase_add_loop_test(tests, symbols_get_their_known_names, 0, G_N_ELEMENTS(names));
    tcase_add_test(tests, long_symbols_are_demangled_and_endless_names_cut);
    tcase_add_loop_test(tests, ranges_agree_with_a_linear_search, 0, 20);
    tcase_add_test(tests, a_perf_map_names_generated_code);
    tcase_add_test(tests, kernel_symbols_reach_to_the_next);
    tcase_add_test(tests, a_distributions_server_is_not_the_users_choice);
    tcase_add_test(tests, another_build_is_refused);
    Suite *suite = suite_create("symbols");
    suite_add_tcase(suite, tests);
    return suite;
}
