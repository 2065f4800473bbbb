/* The launcher's reading of the shared area, which a faulty target may have written over. */

#include "region/shared/area.h"
#include "src/record/recorder/regions.h"
#include "tests/region/support.h"

enum {
    AREA_SIZE = 8192,
    REGION_COUNT = 20,
    THREAD_SLOT = 1,
};

static struct slot *add_slot(const struct area *area, enum slot_type type, const char *name)
{
    struct slot *slot = &area->slots[++area->slots[0].header.slots_used];
    slot->type = type;
    slot->text_offset = area->slots[0].header.text_used;
    slot->text_size = sprintf(area->text + slot->text_offset, "region%c%s", '\0', name) + 1;
    area->slots[0].header.text_used += slot->text_size;
    return slot;
}

/* A thread, then a binary tree of regions in which the second is "chosen". */
static struct area new_area(void)
{
    const struct area area = area_of(memset(aligned_alloc(64, AREA_SIZE), 0, AREA_SIZE), AREA_SIZE);
    add_slot(&area, SLOT_THREAD, "thread")->thread.pid = getpid();
    for (uint32_t i = 1; i <= REGION_COUNT; i++) {
        struct slot *slot = add_slot(&area, SLOT_REGION, i == 2 ? "chosen" : i % 2 ? "a" : "b");
        slot->region.thread = THREAD_SLOT;
        slot->region.parent = i > 1 ? THREAD_SLOT + i / 2 : 0;
        region_timer_open(&slot->region.timer, 1000);
    }
    add_slot(&area, SLOT_METADATA, "value")->metadata_version = 2;
    return area;
}

static struct writer *new_writer(void)
{
    const struct recording_run run = {.argv = (char *[]){"test", NULL}, .host = "host"};
    struct writer *writer = writer_open("t.prof", &run, NULL);
    ck_assert_ptr_nonnull(writer);
    return writer;
}

START_TEST(only_samples_inside_the_chosen_region_are_kept)
{
    const struct area area = new_area();
    area.slots[THREAD_SLOT + 7].type = SLOT_UNFINISHED; /* Its writer was killed. */
    struct writer *writer = new_writer();
    struct regions *regions = regions_new(area.slots, AREA_SIZE, writer, "chosen");
    for (uint32_t i = REGION_COUNT; i > 0; i--) {
        uint32_t ancestor = i;
        while (ancestor > 3)
            ancestor /= 2;
        uint32_t id;
        ck_assert_int_eq(regions_resolve(regions, THREAD_SLOT + i, &id), ancestor == 2);
        ck_assert_int_eq(id == WRITER_ROOT, i == 7 || i / 2 == 7);
    }
    uint32_t id;
    ck_assert(!regions_resolve(regions, 0, &id));
    ck_assert(!regions_resolve(regions, UINT32_MAX, &id));
    ck_assert(regions_saw_only_region(regions));
    regions_free(regions);
    writer_discard(writer);
    free(area.slots);
}

START_TEST(a_corrupt_area_still_gives_a_recording)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(3);
    struct writer *writer = new_writer();
    for (int round = 0; round < 3000; round++) {
        const struct area area = new_area();
        struct regions *regions = regions_new(area.slots, AREA_SIZE, writer, NULL);
        for (int step = 1; step <= 3; step++) {
            for (int left = 15; left > 0; left--)
                ((uint32_t *)area.slots)[g_rand_int_range(random, 0, (REGION_COUNT + 3) * 16)] =
                    g_rand_int(random) >> (round % 2 ? 27 : g_rand_int_range(random, 0, 32));
            uint32_t id;
            ck_assert(regions_resolve(regions, g_rand_int_range(random, 0, 100), &id));
            regions_flush(regions, step);
        }
        regions_free(regions);
        free(area.slots);
    }
    ck_assert(writer_finish(writer, NULL));
    ck_assert_int_eq(system("\"$BUILD_DIR/prof-sample\" report t.prof >/dev/null"), 0);
}

static bool is_called_incomplete(uint64_t slots_used)
{
    const struct area area = new_area();
    area.slots[0].header.slots_used = slots_used;
    struct writer *writer = new_writer();
    struct regions *regions = regions_new(area.slots, AREA_SIZE, writer, NULL);
    regions_flush(regions, 1);
    regions_free(regions);
    free(area.slots);
    ck_assert(writer_finish(writer, NULL));
    return system("\"$BUILD_DIR/prof-sample\" report t.prof | grep -q regions=incomplete") == 0;
}

START_TEST(an_overflow_is_recorded)
{
    const size_t slot_count = AREA_SIZE / 2 / sizeof(struct slot);
    ck_assert(!is_called_incomplete(slot_count - 1));
    ck_assert(is_called_incomplete(slot_count));
}

SUITE_OF("area", an_overflow_is_recorded, only_samples_inside_the_chosen_region_are_kept,
         a_corrupt_area_still_gives_a_recording)
