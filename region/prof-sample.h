/*
 * Names the phases of your program, and times them exactly. See prof-sample(3).
 *
 *     cc app.c $(pkg-config --cflags --libs prof-sample)
 *
 * Define PROF_DISABLE to compile all of it out; the library is then not needed.
 *
 * Any thread may call any function, but not from a signal handler. Strings are copied. A function
 * that can fail returns -1 or NULL, and leaves the cause in errno and prof_error().
 */
#ifndef PROF_SAMPLE_H
#define PROF_SAMPLE_H

#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

/*
 * Annotations. They belong to the calling thread, and nest. While nothing records they cost one
 * test, and their arguments are not evaluated.
 */

/* PROF_END() ends a region of any kind. */
#define PROF_BEGIN(name) PROF_WHEN_(prof_begin(name))
#define PROF_BEGIN_KIND(kind, name) PROF_WHEN_(prof_begin_kind(kind, name))
#define PROF_END(name) PROF_WHEN_(prof_end(name))

#define PROF_FUNCTION_BEGIN() PROF_BEGIN_KIND("function", __func__)
#define PROF_FUNCTION_END() PROF_END(__func__)
#define PROF_PHASE_BEGIN(name) PROF_BEGIN_KIND("phase", name)
#define PROF_PHASE_END(name) PROF_END(name)
#define PROF_LOOP_BEGIN(name) PROF_BEGIN_KIND("loop", name)
#define PROF_LOOP_END(name) PROF_END(name)

/* Attributes go with each traced snapshot. Those of different keys may end in any order. */
#define PROF_ATTRIBUTE_BEGIN_INT(key, value) PROF_WHEN_(prof_attribute_begin_int(key, value))
#define PROF_ATTRIBUTE_BEGIN_STRING(key, value) PROF_WHEN_(prof_attribute_begin_string(key, value))
#define PROF_ATTRIBUTE_END(key) PROF_WHEN_(prof_attribute_end(key))

/* An iteration is an integer attribute whose key is the loop's name. */
#define PROF_ITERATION_BEGIN(loop, number) PROF_ATTRIBUTE_BEGIN_INT(loop, PROF_INT64_(number))
#define PROF_ITERATION_END(loop) PROF_ATTRIBUTE_END(loop)

/* Declarations that end by themselves with the enclosing block, in C as in C++. */
#define PROF_SCOPE(name) PROF_GUARD_(prof_scope_begin(PROF_NULL_, name))
#define PROF_SCOPE_KIND(kind, name) PROF_GUARD_(prof_scope_begin(kind, name))
#define PROF_SCOPE_INT(key, value) PROF_GUARD_(prof_scope_begin_int(key, value))
#define PROF_SCOPE_STRING(key, value) PROF_GUARD_(prof_scope_begin_string(key, value))
#define PROF_FUNCTION() PROF_SCOPE_KIND("function", __func__)
#define PROF_PHASE(name) PROF_SCOPE_KIND("phase", name)
#define PROF_LOOP(name) PROF_SCOPE_KIND("loop", name)
#define PROF_ITERATION(loop, number) PROF_SCOPE_INT(loop, PROF_INT64_(number))

/* Names that end in an underscore are this header's own. */
#if defined __GNUC__ && !defined __clang__ && !defined __NVCOMPILER && !defined __INTEL_COMPILER
#define PROF_GCC_
#endif

#ifdef PROF_DISABLE
#define PROF_API_ static __inline__ __attribute__((__unused__))
/* The declaration at the end takes the semicolon that follows. */
#define PROF_OR_(result)                                                                           \
    {                                                                                              \
        return result;                                                                             \
    }                                                                                              \
    struct prof_scope
#define PROF_TRACKING_ 0
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wunused-parameter"
#pragma GCC diagnostic ignored "-Wredundant-decls"
#else
#ifdef PROF_GCC_
#define PROF_API_ __attribute__((__visibility__("default"), __noplt__))
#else
#define PROF_API_ __attribute__((__visibility__("default")))
#endif
#define PROF_OR_(result)
#define PROF_TRACKING_ __builtin_expect(__atomic_load_n(&prof_tracking_, __ATOMIC_RELAXED), 0)
#endif

#if defined __cplusplus && __cplusplus >= 201103L
#define PROF_NULL_ nullptr
#else
#define PROF_NULL_ NULL
#endif

#ifdef __cplusplus
#define PROF_INT64_(number) static_cast<int64_t>(number)
#else
#define PROF_INT64_(number) ((int64_t)(number))
#endif

#ifdef __cplusplus
extern "C" {
#endif

extern __attribute__((__visibility__("default"))) int prof_tracking_;

/* What the macros call. A NULL kind is "region". */
PROF_API_ void prof_begin(const char *name) PROF_OR_();
PROF_API_ void prof_begin_kind(const char *kind, const char *name) PROF_OR_();
PROF_API_ void prof_end(const char *name) PROF_OR_();
PROF_API_ void prof_attribute_begin_int(const char *key, int64_t value) PROF_OR_();
PROF_API_ void prof_attribute_begin_string(const char *key, const char *value) PROF_OR_();
PROF_API_ void prof_attribute_end(const char *key) PROF_OR_();

/*
 * The same, with a token to end by, so that the name need not be kept. The token needs no freeing.
 * It may be NULL, which prof_scope_end() accepts.
 */
typedef struct prof_scope prof_scope;
PROF_API_ prof_scope *prof_scope_begin(const char *kind, const char *name) PROF_OR_(PROF_NULL_);
PROF_API_ prof_scope *prof_scope_begin_int(const char *key, int64_t value) PROF_OR_(PROF_NULL_);
PROF_API_ prof_scope *prof_scope_begin_string(const char *key, const char *value)
    PROF_OR_(PROF_NULL_);
PROF_API_ void prof_scope_end(prof_scope *scope) PROF_OR_();

/* Zero when annotations are being ignored: no launcher, profile or channel is there. */
PROF_API_ int prof_is_tracking(void) PROF_OR_(0);

/* How many annotations were wrong. The first of each sort is reported on stderr. */
PROF_API_ uint64_t prof_mistake_count(void) PROF_OR_(0);

/* Why this thread's last failed call failed. It lasts until the next one fails. */
PROF_API_ const char *prof_error(void) PROF_OR_("prof-sample was compiled out");

/* Facts about the run, for its recordings. A key keeps its last value. */
PROF_API_ void prof_metadata_set_string(const char *key, const char *value) PROF_OR_();
PROF_API_ void prof_metadata_set_int(const char *key, int64_t value) PROF_OR_();

/* Stop and resume this process's sampling under prof-sample. Regions are timed throughout. */
PROF_API_ void prof_pause(void) PROF_OR_();
PROF_API_ void prof_resume(void) PROF_OR_();

/*
 * Profiles: time by region name, summed over threads, with no launcher. A new one is stopped.
 * Create it before the regions that it should see begin.
 */
typedef struct prof_profile prof_profile;
typedef struct prof_times prof_times;

PROF_API_ prof_profile *prof_profile_create(void) PROF_OR_(PROF_NULL_);
PROF_API_ void prof_profile_destroy(prof_profile *profile) PROF_OR_();
PROF_API_ int prof_profile_start(prof_profile *profile) PROF_OR_(0);
PROF_API_ int prof_profile_stop(prof_profile *profile) PROF_OR_(0);
PROF_API_ int prof_profile_clear(prof_profile *profile) PROF_OR_(0);

/*
 * The figures so far, open regions included, for one kind or (NULL) for all. A region of another
 * kind leaves its time with the nearest parent of this one. An unknown kind fails with EINVAL.
 * Free the result with prof_times_free().
 */
PROF_API_ prof_times *prof_profile_query(prof_profile *profile, const char *kind)
    PROF_OR_(PROF_NULL_);
PROF_API_ int prof_profile_print(prof_profile *profile, const char *kind, FILE *out) PROF_OR_(0);

PROF_API_ void prof_times_free(prof_times *times) PROF_OR_();

/* The names, in strcmp() order; NULL past the last. */
PROF_API_ size_t prof_times_count(const prof_times *times) PROF_OR_(0);
PROF_API_ const char *prof_times_name(const prof_times *times, size_t index) PROF_OR_(PROF_NULL_);

/* Seconds, and begins. Recursion counts once in inclusive time. Zero for a name not listed. */
PROF_API_ double prof_times_inclusive(const prof_times *times, const char *name) PROF_OR_(0);
PROF_API_ double prof_times_exclusive(const prof_times *times, const char *name) PROF_OR_(0);
PROF_API_ uint64_t prof_times_visits(const prof_times *times, const char *name) PROF_OR_(0);

/* Seconds in any selected region (the sum of the exclusive times), and seconds profiled. */
PROF_API_ double prof_times_selected(const prof_times *times) PROF_OR_(0);
PROF_API_ double prof_times_profiled(const prof_times *times) PROF_OR_(0);

/* Channels: independent collectors of snapshots. A new one is stopped. */
typedef struct prof_channel prof_channel;
typedef struct prof_snapshot prof_snapshot;
typedef void prof_snapshot_callback(const prof_snapshot *snapshot, void *data);

enum prof_channel_mode {
    PROF_AGGREGATE = 1, /* A PROF_SNAPSHOT_TOTAL for each region path in each thread. */
    PROF_TRACE = 2      /* A snapshot for every begin and end. */
};

PROF_API_ prof_channel *prof_channel_create(enum prof_channel_mode mode) PROF_OR_(PROF_NULL_);
PROF_API_ void prof_channel_destroy(prof_channel *channel) PROF_OR_();
PROF_API_ int prof_channel_start(prof_channel *channel) PROF_OR_(0);
PROF_API_ int prof_channel_stop(prof_channel *channel) PROF_OR_(0);

/* A trace that holds this many bytes (256 MiB at first) drops snapshots until it is flushed. */
PROF_API_ int prof_channel_set_limit(prof_channel *channel, size_t bytes) PROF_OR_(0);
PROF_API_ uint64_t prof_channel_dropped(const prof_channel *channel) PROF_OR_(0);

/*
 * Empty the channel, running or not, and return the number of snapshots. They come thread by
 * thread, each thread's in order. A NULL callback discards them. Writing again to the same
 * recording adds to it; a failed write keeps the snapshots.
 */
PROF_API_ int64_t prof_channel_flush(prof_channel *channel, prof_snapshot_callback *callback,
                                     void *data) PROF_OR_(0);
PROF_API_ int64_t prof_channel_write(prof_channel *channel, const char *path) PROF_OR_(0);

/*
 * Reads back what prof_channel_write() wrote, and returns the number of snapshots. From a damaged
 * file, it passes on those that are whole and then fails.
 */
PROF_API_ int64_t prof_recording_read(const char *path, prof_snapshot_callback *callback,
                                      void *data) PROF_OR_(0);

/* Snapshots. One lasts, with its strings and arrays, until the callback returns. */
enum prof_snapshot_type {
    PROF_SNAPSHOT_BEGIN = 1,
    PROF_SNAPSHOT_END = 2,
    PROF_SNAPSHOT_ATTRIBUTE_BEGIN = 3,
    PROF_SNAPSHOT_ATTRIBUTE_END = 4,
    PROF_SNAPSHOT_TOTAL = 5
};

PROF_API_ enum prof_snapshot_type prof_snapshot_get_type(const prof_snapshot *snapshot)
    PROF_OR_(PROF_SNAPSHOT_TOTAL);

/* The name of the region, or the key of the attribute, that the snapshot is about. */
PROF_API_ const char *prof_snapshot_name(const prof_snapshot *snapshot) PROF_OR_(PROF_NULL_);

/* Threads count from 0. One that has ended hands its number on to a later one. */
PROF_API_ uint32_t prof_snapshot_thread(const prof_snapshot *snapshot) PROF_OR_(0);

/* CLOCK_MONOTONIC. */
PROF_API_ uint64_t prof_snapshot_time_ns(const prof_snapshot *snapshot) PROF_OR_(0);

/* The open regions, one that begins or ends included. Level 0 is the innermost; NULL past them. */
PROF_API_ size_t prof_snapshot_depth(const prof_snapshot *snapshot) PROF_OR_(0);
PROF_API_ const char *prof_snapshot_region(const prof_snapshot *snapshot, size_t level)
    PROF_OR_(PROF_NULL_);
PROF_API_ const char *prof_snapshot_kind(const prof_snapshot *snapshot, size_t level)
    PROF_OR_(PROF_NULL_);

/*
 * The open attributes, oldest first, one that begins or ends included. Returns their number, and
 * sets each array asked for. An attribute whose string is NULL is an integer.
 */
PROF_API_ size_t prof_snapshot_attributes(const prof_snapshot *snapshot, const char *const **keys,
                                          const char *const **strings, const int64_t **integers)
    PROF_OR_(0);

/* The newest value of a key, or `otherwise` if it has none of that type. */
PROF_API_ int64_t prof_snapshot_int(const prof_snapshot *snapshot, const char *key,
                                    int64_t otherwise) PROF_OR_(otherwise);
PROF_API_ const char *prof_snapshot_string(const prof_snapshot *snapshot, const char *key,
                                           const char *otherwise) PROF_OR_(otherwise);

/* A PROF_SNAPSHOT_TOTAL's begins and seconds since the last flush. Zero for other types. */
PROF_API_ uint64_t prof_snapshot_visits(const prof_snapshot *snapshot) PROF_OR_(0);
PROF_API_ double prof_snapshot_inclusive(const prof_snapshot *snapshot) PROF_OR_(0);
PROF_API_ double prof_snapshot_exclusive(const prof_snapshot *snapshot) PROF_OR_(0);

#ifdef __cplusplus
}
#endif

#ifdef PROF_DISABLE
#pragma GCC diagnostic pop
#endif

static __inline__ __attribute__((__unused__)) void prof_leave_scope_(prof_scope *const *scope)
{
    if (*scope)
        prof_scope_end(*scope);
}

#define PROF_WHEN_(call) (PROF_TRACKING_ ? (call) : (void)0)
#define PROF_PASTE_(left, right) left##right
#define PROF_NUMBERED_(number) PROF_PASTE_(prof_guard_, number)

#ifdef __cplusplus
/* Always inline, or the linker could give every file the copy of one that has PROF_DISABLE. */
class prof_guard_
{
  public:
    explicit prof_guard_(prof_scope *scope) : scope_(scope)
    {
    }
    __attribute__((__always_inline__)) ~prof_guard_()
    {
        prof_leave_scope_(&scope_);
    }

  private:
    prof_guard_(const prof_guard_ &);
    prof_guard_ &operator=(const prof_guard_ &);
    prof_scope *scope_;
};
#define PROF_GUARD_(call)                                                                          \
    const prof_guard_ PROF_NUMBERED_(__COUNTER__)(PROF_TRACKING_ ? (call) : PROF_NULL_)
#else
#ifdef PROF_GCC_
/* GCC would end a guard that a goto skipped. It refuses a jump past a variably modified type. */
#define PROF_NO_JUMP_PAST_                                                                         \
    _Pragma("GCC diagnostic push")                                                                 \
        _Pragma("GCC diagnostic ignored \"-Wvla\"") __extension__ typedef char PROF_NUMBERED_(     \
            __COUNTER__)[((void)0, 1)] __attribute__((__unused__));                                \
    _Pragma("GCC diagnostic pop")
#else
#define PROF_NO_JUMP_PAST_
#endif
#define PROF_GUARD_(call)                                                                          \
    PROF_NO_JUMP_PAST_ prof_scope *const PROF_NUMBERED_(__COUNTER__)                               \
        __attribute__((__cleanup__(prof_leave_scope_), __unused__)) =                              \
            PROF_TRACKING_ ? (call) : PROF_NULL_
#endif

#endif
