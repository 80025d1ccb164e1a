#include "diagnose/evidence/experiments.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

/* A twin's machine code is scheduled afresh, which alone moves its time by a few percent. */
#define CLEARING_SPEEDUP 1.07
/* A twin that is slower than this paid more for its change than the change could show. */
#define LEAST_TELLING_SPEEDUP 0.88
/* So may one whose control is this much slower than the kernel, or that left part of the cost in.
 */
#define MOST_CONTROL_COST 1.3
#define WHOLE_COVERAGE 0.8
/* A difference of two times can come out near zero, and then says only that the cost is all. */
#define LEAST_TIME_SHARE 0.002

static const struct {
    const char *id, *label, *change;
    bool has_overhead; /* the twin does work that the real fix would not */
} KINDS[] = {
    {"loads", "loads", "without its loads", false},
    {"stores", "stores", "without its stores", false},
    {"banks", "bank conflicts", "without bank conflicts", false},
    {"barriers", "barriers", "without barriers", false},
    {"atomics", "atomics", "without atomics", false},
    {"fastmath", "exact math functions", "with approximate math", false},
    {"fp32", "FP64 instructions", "with FP32 in place of FP64", false},
    {"division", "integer divisions", "without the cost of integer division", false},
    {"local", "arrays in local memory", "without its accesses to local memory", true},
    {"chain", "chains of dependent instructions", "with its longest chain cut in four", true},
    {"coalescing", "scattered accesses", "with its accesses coalesced", true},
    {"divergence", "divergent branches", "with each warp on one path", false},
    {"occupancy", "unused bytes of shared memory", "with only the shared memory that it uses",
     false},
    {"registers", "register limits", "with all the registers that it wants", false},
};

/* A control has the twin's added instructions without their effect, so the two compare directly.
 * That of division instead does each division twice, and the time that this adds is their cost. */
static double time_without_cost(const struct experiment *experiment)
{
    double unchanged_s = experiment->unchanged_s, control_s = experiment->control_s;
    if (!(control_s > 0))
        return experiment->time_s;
    if (strcmp(experiment->id, "division") == 0)
        return experiment->time_s - (control_s - unchanged_s);
    return unchanged_s * experiment->time_s / control_s;
}

static struct experiment_result result_of(const struct subject *subject,
                                          const struct experiment *experiment)
{
    struct experiment_result result = {.id = experiment->id,
                                       .label = experiment->id,
                                       .change = SAY(subject, "in its %s twin", experiment->id),
                                       .failure = experiment->failure};
    for (size_t i = 0; i < COUNT_OF(KINDS); i++)
        if (strcmp(experiment->id, KINDS[i].id) == 0) {
            result.label = KINDS[i].label;
            result.change = KINDS[i].change;
            result.has_overhead = KINDS[i].has_overhead;
        }
    double unchanged_s = experiment->unchanged_s;
    double time_s = time_without_cost(experiment);
    bool timed = !experiment->failure && known(time_s) && unchanged_s > 0;
    result.time_s = timed ? fmax(time_s, LEAST_TIME_SHARE * unchanged_s) : UNKNOWN;
    result.speedup = unchanged_s / result.time_s;
    bool burdened = strcmp(experiment->id, "division") != 0 &&
                    experiment->control_s > MOST_CONTROL_COST * unchanged_s;
    result.has_overhead |= burdened;
    result.whole = !(experiment->coverage < WHOLE_COVERAGE) && !burdened;
    result.cleared = result.whole && result.speedup >= LEAST_TELLING_SPEEDUP &&
                     result.speedup < CLEARING_SPEEDUP + or_else(experiment->noise, 0);
    if (experiment->file && result.speedup >= CLEARING_SPEEDUP)
        result.source = SAY(subject, "%s:%.0f", experiment->file, experiment->line);
    return result;
}

static int compare_speedups(const void *left, const void *right)
{
    const struct experiment_result *one = left, *other = right;
    double a = or_else(one->speedup, 0), b = or_else(other->speedup, 0);
    return a == b ? strcmp(one->id, other->id) : (a < b) - (a > b);
}

void experiments_read(struct subject *subject)
{
    struct kernel *kernel = subject->kernel;
    const struct reading *twins = close_look_reading(subject->look, EVIDENCE_TWINS);
    for (size_t i = 0; twins && i < twins->experiments.count; i++)
        *LIST_ADD(subject->arena, kernel->experiments) =
            result_of(subject, &twins->experiments.items[i]);
    if (kernel->experiments.items)
        qsort(kernel->experiments.items, kernel->experiments.count,
              sizeof *kernel->experiments.items, compare_speedups);
}

const struct experiment_result *experiment_named(const struct subject *subject, const char *id)
{
    for (size_t i = 0; i < subject->kernel->experiments.count; i++) {
        const struct experiment_result *result = &subject->kernel->experiments.items[i];
        if (strcmp(result->id, id) == 0 &&
            result->speedup >= (result->whole ? LEAST_TELLING_SPEEDUP : CLEARING_SPEEDUP))
            return result;
    }
    return NULL;
}

bool experiment_failed(const struct subject *subject, const char *id)
{
    for (size_t i = 0; i < subject->kernel->experiments.count; i++)
        if (strcmp(subject->kernel->experiments.items[i].id, id) == 0)
            return subject->kernel->experiments.items[i].failure;
    return false;
}

static const char *capitalised(char *sentence)
{
    sentence[0] = (char)toupper((unsigned char)sentence[0]);
    return sentence;
}

const char *experiment_sentence(const struct experiment_result *result, struct arena *arena)
{
    return capitalised(arena_printf(
        arena, "%s it ran in %s, %.*fx faster.", result->change, SHOW(result->time_s, UNIT_SECONDS),
        result->speedup < 1.1 ? 2 : result->speedup < 10, result->speedup));
}

/* These twins keep much of what the finding's fix removes: the steps around each barrier, the wait
 * for each moved access, a block's start. So their gaining nothing does not clear it. */
static const struct {
    const char *experiment, *finding;
} PARTIAL[] = {
    {"barriers", "barriers"},      {"coalescing", "uncoalesced"}, {"loads", "narrow-accesses"},
    {"stores", "narrow-accesses"}, {"local", "local-memory"},     {"chain", "dependent-chain"},
    {"divergence", "divergence"},
};

static bool has_finding(const struct kernel *kernel, const char *id)
{
    for (size_t i = 0; i < kernel->findings.count; i++)
        if (strcmp(kernel->findings.items[i].id, id) == 0)
            return true;
    return false;
}

void experiments_yield_to_findings(struct kernel *kernel)
{
    for (struct experiment_result *result = kernel->experiments.items;
         result < LIST_END(kernel->experiments); result++)
        for (size_t i = 0; i < COUNT_OF(PARTIAL); i++)
            if (strcmp(result->id, PARTIAL[i].experiment) == 0 &&
                has_finding(kernel, PARTIAL[i].finding))
                result->cleared = false;
}

const char *experiments_cleared(const struct subject *subject)
{
    struct text text = {0};
    for (size_t i = 0; i < subject->kernel->experiments.count; i++) {
        const struct experiment_result *result = &subject->kernel->experiments.items[i];
        if (result->cleared)
            text_printf(&text, "%s%s (%.2fx%s)", text.length ? ", " : "", result->label,
                        result->speedup, text.length ? "" : " without them");
    }
    if (text.length == 0)
        return NULL;
    text_add(&text, ".");
    return capitalised(text_finish(&text, subject->arena));
}
