/* Reads the table of metrics backwards: from metrics to the counters to ask a profiler for. */
#include <string.h>

#include "base/number.h"
#include "base/text.h"
#include "import/import.h"
#include "import/ncu/chips.h"
#include "import/sheet/metric_table.h"

#define LIKELIEST_CAPABILITY 90

/* The counters behind a result, if the profiler has them all. */
struct needs {
    bool possible;
    uint64_t counters[MAX_COUNTERS / 64];
};

struct profiler {
    bool is_nvprof;
    counter_filter *chip_has;
    void *context;
};

static bool offers(const struct profiler *profiler, const char *name)
{
    struct span whole = span_of(name);
    if (span_starts(whole, NVPROF_PREFIX) != profiler->is_nvprof ||
        span_starts(whole, PAGE_PREFIX) || span_starts(whole, "derived__") ||
        span_starts(whole, "memory_l2_sectors"))
        return false; /* ncu's sections make the derived ones; the last is a name from before 2021.2
                       */
    /* These are not counted, so every chip has them and ncu does not list them. */
    if (!profiler->chip_has || span_starts(whole, "launch__") || span_starts(whole, "device__") ||
        span_starts(whole, "profiler__") ||
        span_is(whole, "sm__maximum_warps_per_active_cycle_pct"))
        return true;
    struct text counter = {0};
    text_append(&counter, name, strcspn(name, "."));
    bool has = profiler->chip_has(text_string(&counter), profiler->context);
    text_free(&counter);
    return has;
}

static void add_needs(struct needs *needs, const struct needs *more)
{
    for (size_t i = 0; more->possible && i < COUNT_OF(needs->counters); i++)
        needs->counters[i] |= more->counters[i];
}

static struct needs needs_of_rule(const struct metric_rule *rule, const struct needs *results,
                                  const struct profiler *profiler)
{
    struct needs stack[MAX_FORMULA_DEPTH + 1] = {0};
    struct needs *top = stack;
    for (size_t i = 0; i < rule->steps.count; i++) {
        const struct formula_step *step = &rule->steps.items[i];
        if (step->operation == OPERATION_NUMBER) {
            *++top = (struct needs){.possible = true};
        } else if (step->operation == OPERATION_RESULT) {
            *++top = results[step->index];
        } else if (step->operation == OPERATION_COUNTER) {
            const char *name = metric_table()->counters.list.items[step->index].name;
            *++top = (struct needs){.possible = offers(profiler, name)};
            top->counters[step->index / 64] = UINT64_C(1) << (step->index % 64);
        } else if (step->operation == OPERATION_OR_ZERO) {
            *top = top->possible ? *top : (struct needs){.possible = true};
        } else if (top > stack) {
            top--;
            add_needs(top, top + 1);
            top->possible &= top[1].possible || step->operation == OPERATION_UNLESS;
        }
    }
    return *top;
}

/* For each result, what its first possible formula needs. */
static struct needs *needs_of_results(struct arena *arena, const struct profiler *profiler)
{
    const struct metric_table *table = metric_table();
    struct needs *results = ARENA_NEW(arena, struct needs, table->results.count);
    for (size_t i = 0; i < table->rules.count; i++) {
        const struct metric_rule *rule = &table->rules.items[i];
        struct needs *result = &results[rule->target];
        if (result->possible != (rule->kind == '!'))
            continue;
        struct needs needs = needs_of_rule(rule, results, profiler);
        add_needs(result, &needs);
        result->possible |= needs.possible;
    }
    return results;
}

static string_list names_of(struct arena *arena, const struct needs *needs, bool attributes)
{
    string_list names = {0};
    const struct counter_set *counters = &metric_table()->counters;
    for (size_t i = 0; i < counters->list.count; i++) {
        const char *name = counters->list.items[i].name, *colon = strchr(name, ':');
        if (((needs->counters[i / 64] >> (i % 64)) & 1U) &&
            (attributes || !strstr(name, "device__")))
            *LIST_ADD(arena, names) = colon ? colon + 1 : name;
    }
    return names;
}

static string_list wanted_counters(struct arena *arena, const struct metric_set *wanted,
                                   const struct profiler *profiler)
{
    const struct needs *results = needs_of_results(arena, profiler);
    struct needs all = {0};
    for (enum metric_id metric = 0; metric < METRIC_COUNT; metric++) {
        if (!wanted || metric_set_has(wanted, metric))
            add_needs(&all, &results[metric]);
    }
    return names_of(arena, &all, true);
}

string_list import_ncu_metrics(struct arena *arena, const struct metric_set *wanted,
                               counter_filter *chip_has, void *context)
{
    return wanted_counters(arena, wanted, &(struct profiler){false, chip_has, context});
}

static const char *with_commas(struct arena *arena, string_list names)
{
    struct text text = {0};
    for (size_t i = 0; i < names.count; i++)
        text_printf(&text, "%s%s", i ? "," : "", names.items[i]);
    return text_finish(&text, arena);
}

static bool has_counter(const char *counter, void *capability)
{
    return capability_has_counter(*(const double *)capability, counter);
}

const char *import_command_for(struct arena *arena, const struct profile *profile,
                               const struct metric_set *wanted)
{
    const char *tool = profile->collection.tool, *program = profile_pasteable_program(profile);
    double capability = profile->gpus.count ? profile->gpus.items[0].capability : UNKNOWN;
    capability = or_else(capability, LIKELIEST_CAPABILITY);
    struct profiler profiler = {.is_nvprof = tool && strcmp(tool, "nvprof") == 0};
    if (!profiler.is_nvprof)
        profiler = (struct profiler){.chip_has = has_counter, .context = &capability};
    string_list names = wanted_counters(arena, wanted, &profiler);
    if (!profiler.is_nvprof) {
        return names.count ? arena_printf(arena,
                                          "ncu --csv --page raw --print-units base --clock-control "
                                          "none --log-file more.csv --metrics %s %s",
                                          with_commas(arena, names), program)
                           : NULL;
    }
    struct text command = {0};
    if (names.count)
        text_printf(&command, "nvprof --csv --log-file more.csv --metrics %s %s",
                    with_commas(arena, names), program);
    if (!wanted || metric_set_has(wanted, METRIC_TIME_S))
        text_printf(&command, "%snvprof --csv --log-file times.csv --print-gpu-trace %s",
                    names.count ? "; " : "", program);
    return command.length ? text_finish(&command, arena) : NULL;
}

const char *metric_table_ncu_names(struct arena *arena, size_t nvprof_counter)
{
    const struct metric_table *table = metric_table();
    const struct needs *results = needs_of_results(arena, &(struct profiler){0});
    for (size_t i = 0; i < table->rules.count; i++) {
        const struct metric_rule *rule = &table->rules.items[i];
        for (size_t at = 0; at < rule->steps.count; at++) {
            const struct formula_step *step = &rule->steps.items[at];
            if (step->operation == OPERATION_COUNTER && step->index == nvprof_counter &&
                results[rule->target].possible && rule->target != metric_table_result("rate_s"))
                return with_commas(arena, names_of(arena, &results[rule->target], false));
        }
    }
    return NULL;
}
