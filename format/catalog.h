/*
 * What recordings have in common: modules, the sampled addresses in them, their names, and region
 * paths. A writer fills one; any number of recordings may be read into one, where equal entries
 * get one id, so that an address is named once however many ranks sampled it.
 */
#pragma once

#include <glib.h>
#include <sys/stat.h>

#include "base/pair_map.h"
#include "format/recording.h"

/* These values are stored in recordings. */
enum module_kind {
    MODULE_KIND_MARKER,
    MODULE_KIND_KERNEL,
    MODULE_KIND_FILE,
    MODULE_KIND_ANONYMOUS, /* Code outside any file: a JIT's, or an interpreter's frames. */
    MODULE_KIND_COUNT,
};

enum {
    CATALOG_MAX_INLINE_DEPTH = 256,
    CATALOG_MAX_PROBLEM_LINES = 6,
    CATALOG_MAX_REGION_DEPTH = 4096, /* A deeper region counts as its ancestor at this depth. */
};

struct catalog_module {
    enum module_kind kind;
    uint32_t pid;            /* Of anonymous code. */
    struct module_file file; /* For anonymous code, its descriptor is of the process's own /tmp. */
    /*
     * Identifies code that has no build id. For a file it is the size and modification time, and
     * for the kernel the boot id. For anonymous code it is the boot id and the start of the run,
     * then the time at which the code replaced earlier code, if it did. It is empty for an
     * interpreter's frames, whose addresses are only keys that the writer has already named.
     * catalog_process_start() and catalog_has_own_tmp() read what may follow.
     */
    const char *origin;
    /* Only in a writer's catalog: a debug file from the target's own root. -1 if there is none. */
    int debug_fd;
};

/* One function at an address: a struct symbol_frame, with string ids in place of its strings. */
struct catalog_frame {
    uint32_t name;
    uint32_t full_name;
    uint32_t file;
    uint32_t line;
    uint32_t first_line;
};

/* A sampled address. Its frames are the real function and then those inlined into it. */
struct catalog_location {
    uint64_t address;
    uint32_t module;
    uint32_t first_frame; /* An index into the catalog's frames. */
    uint32_t frame_count; /* 0 until it is named. A marker is never named. */
};

/* A region path: the innermost region, and the id of the path that encloses it. */
struct catalog_region {
    uint32_t parent;
    uint32_t kind; /* String ids. */
    uint32_t name;
    uint32_t depth;
};

/* An entry's id is its index in its array. The functions below do not take the locks. */
struct catalog {
    GPtrArray *strings;  /* String 0 is empty. */
    GArray *modules;     /* struct catalog_module */
    GArray *locations;   /* struct catalog_location; 0 is unused. */
    GArray *frames;      /* struct catalog_frame */
    GArray *regions;     /* struct catalog_region; 0 is the root. */
    GPtrArray *problems; /* Messages about modules that could not be named. */
    /* Reading a recording and naming take this, so several threads may do those at once. */
    GMutex lock;

    uint32_t first_unnamed; /* Earlier locations need no naming. */
    GHashTable *string_ids;
    GHashTable *module_ids;
    GHashTable *shared_names_seen; /* The paths at which SHARED_NAMES_FILE was looked for. */
    GRecMutex shared_names_lock;
    struct pair_map location_ids;
    struct pair_map region_ids;
};

/*
 * Gives names to a catalog's locations, through catalog_offer_names(), and adds what goes wrong to
 * its `problems`. The format itself only stores names; symbols/naming.h has such functions.
 */
typedef void catalog_namer(struct catalog *catalog);

/* The origin of a file with that status, for struct catalog_module. Free it with g_free(). */
char *catalog_file_origin(const struct stat *status);

/* Whether a file with that status can be the one that has this origin. */
bool catalog_file_has_origin(const struct stat *status, const char *origin);

/* In the origin of anonymous code, each is followed by a number. */
#define ORIGIN_STARTED " started="
#define ORIGIN_TMP_OF " tmp-of="

/* When the process of anonymous code started, in nanoseconds of Unix time; 0 if unknown. */
int64_t catalog_process_start(const struct catalog_module *module);

/* Whether that process had another /tmp than its launcher. */
bool catalog_has_own_tmp(const struct catalog_module *module);

/* Adds a copy of `message` to the catalog's problems, unless it is there. */
void catalog_add_problem(struct catalog *catalog, const char *message);

/* The first few problems, a line for each, as the value of UNNAMED_KEY. Free it with g_free(). */
char *catalog_problem_lines(const struct catalog *catalog);

/* Free it with catalog_free(), which also closes the modules' descriptors. */
struct catalog *catalog_new(void);
void catalog_free(struct catalog *catalog);
typedef struct catalog Catalog; /* For g_autoptr(). */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Catalog, catalog_free)

/*
 * Each catalog_intern function returns the id of the equal entry, which it adds if there is none.
 * This one copies `string`, cut to 64 KiB. NULL and "" have id 0.
 */
uint32_t catalog_intern_string(struct catalog *catalog, const char *string);

/* A copy that lasts as long as the catalog. NULL becomes "". */
const char *catalog_keep_string(struct catalog *catalog, const char *string);

/* Takes over module->file.fd, ignores module->debug_fd, and copies the rest. */
uint32_t catalog_intern_module(struct catalog *catalog, const struct catalog_module *module);

/* `module` is a module's id, and `address` is as for writer_intern_frame(). */
uint32_t catalog_intern_location(struct catalog *catalog, uint32_t module, uint64_t address);

/* `parent` is the id of the enclosing path, or 0 for an outermost region. */
uint32_t catalog_intern_region(struct catalog *catalog, uint32_t parent, const char *kind,
                               const char *name);

/*
 * Gives a location a copy of `count` frames (at least one, outermost first), if they say more than
 * the names it has: inlined frames say more than a line, a line than a symbol, and a symbol than an
 * offset. Returns whether it did.
 */
bool catalog_offer_names(struct catalog *catalog, uint32_t location,
                         const struct catalog_frame *frames, uint32_t count);

/*
 * These look up an id, which must be valid. A string lasts as long as the catalog. The other
 * pointers last only until an entry of their kind is added.
 */
static inline const char *catalog_string(const struct catalog *catalog, uint32_t id)
{
    return g_ptr_array_index(catalog->strings, id);
}

static inline struct catalog_module *catalog_module(const struct catalog *catalog, uint32_t id)
{
    return &g_array_index(catalog->modules, struct catalog_module, id);
}

static inline struct catalog_location *catalog_location(const struct catalog *catalog, uint32_t id)
{
    return &g_array_index(catalog->locations, struct catalog_location, id);
}

static inline struct catalog_frame *catalog_frames(const struct catalog *catalog,
                                                   const struct catalog_location *location)
{
    return &g_array_index(catalog->frames, struct catalog_frame, location->first_frame);
}

static inline struct catalog_region *catalog_region(const struct catalog *catalog, uint32_t id)
{
    return &g_array_index(catalog->regions, struct catalog_region, id);
}
