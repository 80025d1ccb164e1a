/* Causes are taken in turn, the one that gains most first. Each is given the time that its fix
 * saves once the earlier ones are made, so that no time is counted twice. */
#include "diagnose/account/account.h"

#include <ctype.h>
#include <string.h>

#include "diagnose/account/breakdown.h"
#include "diagnose/evidence/experiments.h"

/* A finding is worth reading where its fix would save a twentieth of the time. */
#define LEAST_SPEEDUP (1 / 0.95)
/* A further cause is told where its fix would save this much of the present time. */
#define LEAST_FURTHER_SHARE 0.03
/* A cause that another hides is told where it comes to this much of the time. */
#define LEAST_HIDDEN_SHARE 0.1

/* An experiment stands alone unless the model expects this much more of the fix. */
#define SHORTFALL 1.1

#define FULL_PIPE_SHARE 0.75

/* Between causes that explain the same time, the surer one leads unless the other gains far more.
 * These weigh the logarithms of their gains. */
static const double WEIGHTS[] = {
    [CERTAINTY_COUNTED] = 1,
    [CERTAINTY_SHAPE] = 0.85,
    [CERTAINTY_CURE] = 0.65,
    [CERTAINTY_REST] = 0.3,
};
#define MEASURED_WEIGHT 1.45

static bool is_cleared(const struct cause *cause)
{
    return (cause->test && cause->test->cleared) || (cause->limit && cause->limit->cleared);
}

static const char *time_text(const struct subject *subject, double share)
{
    return SAY(subject, "%s", SHOW(share * subject->kernel->time_s, UNIT_SECONDS));
}

static const char *model_text(const struct subject *subject, const struct pace *pace)
{
    return SAY(subject, "%s then needs %s, and the warps' waits %s", part_phrase(pace->busiest),
               time_text(subject, pace->units), time_text(subject, pace->waiting));
}

static bool twin_only_starts_blocks(const struct subject *subject, const struct cause *cause)
{
    return cause->fix.blocks < 1 &&
           subject->traits.dispatch_share * cause->test->speedup >= ATTAINABLE_SHARE;
}

/* An experiment outranks the model, but no fix passes the least time, as a twin can. */
static void estimate_gain(const struct subject *subject, struct cause *cause)
{
    struct finding *finding = &cause->finding;
    const struct kernel *kernel = subject->kernel;
    if (known(finding->speedup) || cause->informs)
        return;
    cause->is_lead = !cause->test && (cause->is_lead || !pace_is_known(subject));
    if (cause->is_lead)
        return;
    struct pace pace = pace_after(subject, &cause->fix);
    double least = cause->changes_work || subject->least_is_guessed
                       ? 0
                       : or_else(kernel->least_s / kernel->time_s, 0);
    double time = pace.time;
    const char *reason = model_text(subject, &pace);
    const struct experiment_result *tried = cause->test ? cause->test : cause->limit;
    bool falls_short = cause->test && time * SHORTFALL < 1 / tried->speedup;
    if (falls_short && twin_only_starts_blocks(subject, cause)) {
        reason =
            SAY(subject, "%s; the twin still starts every block, and the fix merges them", reason);
    } else if (falls_short && tried->has_overhead) {
        time = fmin(fmax(sqrt(time / tried->speedup), least / ATTAINABLE_SHARE), 1);
        reason =
            SAY(subject,
                "the geometric mean of %s in the %s experiment, whose twin has costs of its own, "
                "and %s by the model",
                time_text(subject, 1 / tried->speedup), tried->id, time_text(subject, pace.time));
    } else if (cause->test) {
        time = fmin(fmax(1 / tried->speedup, least / ATTAINABLE_SHARE), 1);
        finding->basis = time <= 1 / tried->speedup ? BASIS_MEASURED : BASIS_ESTIMATED;
        reason =
            finding->basis == BASIS_MEASURED
                ? SAY(subject, "timed in the %s experiment", tried->id)
                : SAY(subject, "the least time at %s of the roof, which the %s experiment passed",
                      SHOW(ATTAINABLE_SHARE, UNIT_SHARE), tried->id);
    } else if (tried && tried->whole && 1 / tried->speedup > time) {
        time = 1 / tried->speedup;
        reason = SAY(subject, "no less than in the %s experiment", tried->id);
    }
    finding->speedup = 1 / time;
    finding->derivation =
        SAY(subject, "%s now / %s %s (%s) = %s", time_text(subject, 1), time_text(subject, time),
            cause->outcome, reason, SHOW(finding->speedup, UNIT_FACTOR));
    if (tried) {
        finding->tried = experiment_sentence(tried, subject->arena);
        finding->source = tried->source ? tried->source : finding->source;
    }
}

static double weight_of(const struct cause *cause)
{
    return cause->test && cause->certainty != CERTAINTY_REST ? MEASURED_WEIGHT
                                                             : WEIGHTS[cause->certainty];
}

/* What the fixes so far have made of the kernel. */
struct fixes_made {
    struct fix fix;
    double time; /* a share of the present time */
    size_t causes;
};

/* The model says how much of a cause is left after other fixes, even where it was measured. */
static double gain_after(const struct subject *subject, const struct fixes_made *made,
                         const struct cause *cause)
{
    double alone = cause->finding.speedup;
    if (made->causes == 0 || !known(alone))
        return alone;
    struct fix both = fix_joined(&made->fix, &cause->fix);
    double further = pace_after(subject, &made->fix).time / pace_after(subject, &both).time;
    double modelled = 1 / pace_after(subject, &cause->fix).time;
    if (cause->test && modelled < LEAST_SPEEDUP)
        return alone;
    return cause->test || cause->limit ? fmin(further, alone) : further;
}

static struct cause *next_cause(const struct subject *subject, const struct fixes_made *made,
                                struct cause *causes, size_t count)
{
    struct cause *best = NULL;
    double best_score = 0;
    for (size_t i = 0; i < count; i++) {
        struct cause *cause = &causes[i];
        double gain = gain_after(subject, made, cause);
        if (gain >= LEAST_SPEEDUP && log(gain) * weight_of(cause) > best_score) {
            best_score = log(gain) * weight_of(cause);
            best = cause;
        }
    }
    return best;
}

static void take(struct subject *subject, struct fixes_made *made, struct cause *cause)
{
    struct kernel *kernel = subject->kernel;
    struct finding finding = cause->finding;
    double least = or_else(kernel->least_s / kernel->time_s, 0);
    double time = made->time / gain_after(subject, made, cause);
    double share = fmax(made->time, least) - fmax(time, least);
    if (made->causes == 0)
        kernel->verdict =
            SAY(subject, "%s %s of it%s.", cause->blame, share_in_words(1 - time, subject->arena),
                time < least - LEAST_HIDDEN_SHARE
                    ? ", though its least time counts some of that as work"
                    : "");
    if (made->causes > 0 && made->time - time < LEAST_FURTHER_SHARE)
        return;
    if (finding.speedup < LEAST_SPEEDUP) {
        if (share < LEAST_HIDDEN_SHARE)
            return;
        finding.evidence =
            SAY(subject, "%s This matters only after the fixes above.", finding.evidence);
        finding.speedup = UNKNOWN;
        finding.derivation = NULL;
    }
    breakdown_add(kernel, finding.id, finding.label, share, finding.basis, subject->arena);
    *LIST_ADD(subject->arena, kernel->findings) = finding;
    kernel->saving_s = fmax(kernel->saving_s, kernel->time_s * (1 - 1 / finding.speedup));
    *made = (struct fixes_made){fix_joined(&made->fix, &cause->fix), time, made->causes + 1};
}

/* Where only a unit's utilization is known, all of its work was taken to be needed. A fix that
 * keeps the algorithm shows that it is not. */
static void lower_least_time(const struct subject *subject, const cause_list *causes)
{
    struct kernel *kernel = subject->kernel;
    for (const struct cause *cause = causes->items; cause < LIST_END(*causes); cause++)
        if (subject->least_is_guessed && !cause->changes_work &&
            cause->finding.speedup > kernel->headroom) {
            kernel->headroom = cause->finding.speedup;
            kernel->least_s = kernel->time_s / kernel->headroom;
        }
}

/* No roof counts integer work, comparisons or special functions. A kernel that fills a pipe with
 * them, and shows no waste, is taken to need them all. */
static void raise_least_time(const struct subject *subject, const cause_list *causes)
{
    struct kernel *kernel = subject->kernel;
    for (const struct cause *cause = causes->items; cause < LIST_END(*causes); cause++)
        if (cause->finding.speedup >= AT_ROOF_HEADROOM && cause->certainty != CERTAINTY_CURE)
            return;
    struct demand *fullest = NULL;
    for (struct demand *demand = kernel->demands.items;
         demand < LIST_END(kernel->demands) && !fullest; demand++)
        if (strcmp(demand->id, part_id(PART_ISSUE)) == 0)
            fullest = demand;
    if (!fullest || subject->busiest < PART_CEILINGS || !(fullest->share >= FULL_PIPE_SHARE) ||
        !(fullest->busy_s > kernel->least_s))
        return;
    kernel->least_s = fullest->least_s = fmin(fullest->busy_s, kernel->time_s);
    kernel->headroom = kernel->time_s / kernel->least_s;
    kernel_mark_estimated(kernel, "headroom", subject->arena);
    *LIST_ADD(subject->arena, kernel->caveats) =
        "Its least time takes all of its instructions to be needed, which no count can show.";
}

static void remove_cause(cause_list *causes, struct cause *cause)
{
    causes->count--;
    memmove(cause, cause + 1, (size_t)(LIST_END(*causes) - cause) * sizeof *cause);
}

void account_for_time(struct subject *subject, cause_list *causes)
{
    struct kernel *kernel = subject->kernel;
    for (size_t i = causes->count; i-- > 0;) {
        if (is_cleared(&causes->items[i]))
            remove_cause(causes, &causes->items[i]);
        else
            estimate_gain(subject, &causes->items[i]);
    }
    lower_least_time(subject, causes);
    raise_least_time(subject, causes);
    breakdown_start(kernel, subject->arena);
    struct fixes_made made = {fix_none(), 1, 0};
    for (struct cause *cause; (cause = next_cause(subject, &made, causes->items, causes->count));) {
        take(subject, &made, cause);
        remove_cause(causes, cause);
    }
    for (int informs = 0; informs < 2; informs++)
        for (const struct cause *cause = causes->items; cause < LIST_END(*causes); cause++) {
            bool vague = cause->certainty != CERTAINTY_COUNTED && kernel->verdict;
            /* A kernel that a change would speed up is at the roof only of its present work. */
            bool outdone =
                made.time < 1 / AT_ROOF_HEADROOM && strcmp(cause->finding.id, "at-roof") == 0;
            if (outdone)
                continue;
            if (informs ? !cause->informs : !cause->is_lead || vague)
                continue;
            if (!kernel->verdict && !informs)
                kernel->verdict = cause->verdict
                                      ? cause->verdict
                                      : SAY(subject, "The likely cause is %c%s.",
                                            tolower((unsigned char)cause->finding.label[0]),
                                            cause->finding.label + 1);
            *LIST_ADD(subject->arena, kernel->findings) = cause->finding;
        }
    breakdown_explain_rest(subject, &made.fix);
    breakdown_finish(kernel, subject->arena);
}

void account_by_findings(struct kernel *kernel, struct arena *arena)
{
    breakdown_start(kernel, arena);
    const struct finding *first = kernel->findings.count ? &kernel->findings.items[0] : NULL;
    if (first && known(first->speedup))
        breakdown_add(kernel, first->id, first->label ? first->label : first->id,
                      1 - 1 / first->speedup, first->basis, arena);
    breakdown_finish(kernel, arena);
}
