#include "diagnose/notes.h"

#include <string.h>

#include "base/number.h"
#include "import/import.h"

#define MOST_METRICS 10
/* A figure counts as lacking where the kernels without it take this much of the time. */
#define LACKING_SHARE 0.25

static bool lacks_time(const struct kernel *kernel)
{
    return !known(kernel->time_s);
}

static bool lacks_flop(const struct kernel *kernel)
{
    return !known(kernel->flop_total);
}

static bool lacks_dram(const struct kernel *kernel)
{
    return !known(kernel->bytes.at[LEVEL_DRAM]);
}

static bool lacks_caches(const struct kernel *kernel)
{
    return !known(kernel->bytes.at[LEVEL_L1] + kernel->bytes.at[LEVEL_L2]);
}

/* No counter gives the bytes that asynchronous copies ask for, so collecting more would not help.
 */
static bool lacks_accesses(const struct kernel *kernel)
{
    return !known(packed_metric(kernel->metrics, METRIC_LOAD_SECTORS) +
                  packed_metric(kernel->metrics, METRIC_LOAD_BYTES)) &&
           !(packed_metric(kernel->metrics, METRIC_ASYNC_COPY_BYTES) > 0);
}

static bool lacks_activity(const struct kernel *kernel)
{
    return !known(packed_metric(kernel->metrics, METRIC_PTX_OTHER)) &&
           !known(fmax(packed_metric(kernel->metrics, METRIC_BUSY_ISSUE),
                       packed_metric(kernel->metrics, METRIC_IPC)));
}

/* A list of metrics ends at its first zero. That is the time's id, which is always wanted. */
static const struct {
    const char *what;
    bool (*lacks)(const struct kernel *kernel);
    enum metric_id metrics[MOST_METRICS];
} NEEDS[] = {
    {"times", lacks_time, {METRIC_SM_HZ}},
    {"FLOPs",
     lacks_flop,
     {METRIC_FLOP_FP64, METRIC_FLOP_FP32, METRIC_FLOP_FP16, METRIC_FLOP_TENSOR_FP64,
      METRIC_FLOP_TENSOR_TF32, METRIC_FLOP_TENSOR_FP16, METRIC_FLOP_TENSOR_BF16,
      METRIC_FLOP_TENSOR_FP8, METRIC_FLOP_TENSOR_INT8, METRIC_TENSOR_INSTRUCTIONS}},
    {"DRAM bytes", lacks_dram, {METRIC_DRAM_READ_BYTES, METRIC_DRAM_WRITE_BYTES}},
    {"cache traffic", lacks_caches, {METRIC_L1_BYTES, METRIC_L2_READ_BYTES, METRIC_L2_WRITE_BYTES}},
    {"access patterns",
     lacks_accesses,
     {METRIC_LOAD_BYTES, METRIC_STORE_BYTES, METRIC_LOAD_REQUESTS, METRIC_STORE_REQUESTS,
      METRIC_LOAD_SECTORS, METRIC_STORE_SECTORS, METRIC_SHARED_WAVEFRONTS,
      METRIC_SHARED_CONFLICTS}},
    {"the SMs' activity",
     lacks_activity,
     {METRIC_BUSY_ISSUE, METRIC_BUSY_XU, METRIC_BUSY_L1_DATA, METRIC_ACTIVE_THREADS,
      METRIC_STALL_LONG_SCOREBOARD}},
};

static void find_lacking(struct analysis *analysis, struct arena *arena)
{
    for (size_t need = 0; need < COUNT_OF(NEEDS); need++) {
        double share = 0;
        for (size_t i = 0; i < analysis->kernels.count; i++) {
            const struct kernel *kernel = &analysis->kernels.items[i];
            if (NEEDS[need].lacks(kernel))
                share += or_else(kernel->time_share, 1 / (double)analysis->kernels.count);
        }
        if (share < LACKING_SHARE)
            continue;
        *LIST_ADD(arena, analysis->lacking) = NEEDS[need].what;
        analysis->waste_unseen |= NEEDS[need].lacks == lacks_accesses;
        metric_set_add(&analysis->wanted, METRIC_TIME_S);
        for (size_t i = 0; i < MOST_METRICS; i++)
            metric_set_add(&analysis->wanted, NEEDS[need].metrics[i]);
    }
}

static const char *setting(const char *value, const char *usual, const char *if_usual,
                           const char *otherwise, const char *if_unknown)
{
    if (!value)
        return if_unknown;
    return strcmp(value, usual) == 0 ? if_usual : otherwise;
}

/* Why a profiler's times differ from a timeline's. */
static const char *conditions_of(const struct analysis *analysis, bool has_timeline,
                                 struct arena *arena)
{
    const struct collection *collection = &analysis->collection;
    double sm_hz = analysis->clocks.hz[CLOCK_DOMAIN_SM];
    const char *clocks = setting(collection->clock_control, "none", "clocks left alone",
                                 "clocks held by ncu", "clock control not recorded");
    return arena_printf(
        arena, "%s by ncu, one kernel at a time: %s%s; %s; %s.", has_timeline ? "Counted" : "Timed",
        clocks, known(sm_hz) ? arena_printf(arena, " (SMs at %s)", SHOW(sm_hz, UNIT_HZ)) : "",
        setting(collection->cache_control, "all", "caches flushed before each launch",
                "caches left warm", "caches flushed unless it was told otherwise"),
        collection->replay_mode ? arena_printf(arena, "%s replay", collection->replay_mode)
                                : "replay mode not recorded");
}

/* One small operator whose model overstates its work is no reason to doubt the rest. */
static void warn_of_impossible(struct analysis *analysis, const kernel_list *entries,
                               struct arena *arena)
{
    const struct kernel *first = NULL;
    size_t count = 0;
    for (size_t i = 0; i < entries->count; i++)
        if (entries->items[i].impossible && count++ == 0)
            first = &entries->items[i];
    if (first && (first->launch || (double)count >= LACKING_SHARE * (double)entries->count))
        analysis->warning =
            arena_printf(arena, "%s%s: %s %s", first->short_name,
                         count > 1 ? arena_printf(arena, " and %zu more", count - 1) : "",
                         first->verdict, first->advice);
}

void analysis_add_notes(struct analysis *analysis, const struct profile *profile,
                        struct arena *arena)
{
    bool has_timeline = profile->launches.count && known(profile->launches.items[0].start_s);
    const string_list *of_roofs = &analysis->roofs.notes;
    for (size_t i = 0; i < of_roofs->count; i++)
        *LIST_ADD(arena, analysis->notes) = of_roofs->items[i];
    if (analysis->gpu.name && (analysis->roofs.of[CEILING_FP32].from == ROOF_NONE ||
                               analysis->roofs.of[CEILING_DRAM_READ].from == ROOF_NONE))
        *LIST_ADD(arena, analysis->notes) =
            "Neither the file nor the catalog has the clocks and bus that this GPU's roofs need. "
            "Run `headroom measure -o FILE` on it and give --machine FILE, or name a similar GPU "
            "with --gpu NAME.";
    if (analysis->collection.tool && strcmp(analysis->collection.tool, "ncu") == 0)
        *LIST_ADD(arena, analysis->notes) = conditions_of(analysis, has_timeline, arena);
    warn_of_impossible(analysis, &analysis->kernels, arena);
    warn_of_impossible(analysis, &analysis->operators, arena);
    find_lacking(analysis, arena);
    bool sampled = profile->courses.count > 0 && profile->collection.command;
    if (analysis->lacking.count && sampled)
        analysis->command = arena_printf(arena, "headroom profile --counters -- %s",
                                         profile_pasteable_program(profile));
    else if (analysis->lacking.count && !profile->trace)
        analysis->command = import_command_for(arena, profile, &analysis->wanted);
}
