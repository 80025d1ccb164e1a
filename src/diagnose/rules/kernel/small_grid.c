/* A grid of less than one wave leaves SMs empty, or leaves each with too few warps to hide its
 * waits. By Little's law, the pace grows with the warps in flight until some unit fills up. */
#include "diagnose/rules/rule.h"

/* Two warps a scheduler. With fewer, even arithmetic waits on itself. */
#define FEW_WARPS_AN_SM 8.0

/* More warps would hide these waits too, but so would a change to the work that each has. */
static bool has_own_cure(const struct subject *subject)
{
    bool uneven = subject->traits.active_share < BOUND_SHARE;
    return uneven || waits_within_thread(subject) >= 0.5 ||
           experiment_that_gained(subject, "chain") || chases_pointers(subject);
}

static bool check(const struct subject *subject, struct cause *cause)
{
    double sm_share = ratio(subject->blocks, subject->sms);
    double waves = or_else(subject->kernel->occupancy.waves, sm_share);
    double warps_an_sm = sm_share * ceil(subject->block_threads / WARP_THREADS);
    bool sms_idle = sm_share < ATTAINABLE_SHARE;
    /* Without counters, SMs with few warps may be working flat out, as in a tensor GEMM. */
    bool starved = waves <= 0.5 && !(subject->peak_utilization >= BOUND_SHARE) &&
                   (subject->sm_observed ||
                    (warps_an_sm <= FEW_WARPS_AN_SM && known(subject->peak_utilization)));
    if (!sms_idle && (!starved || has_own_cure(subject)))
        return false;

    double fill = fmin(waves, sm_share);
    fix_add_warps(&cause->fix, 1 / fill);
    cause->certainty = sms_idle                             ? CERTAINTY_COUNTED
                       : warps_an_sm <= 2 * FEW_WARPS_AN_SM ? CERTAINTY_SHAPE
                                                            : CERTAINTY_CURE;
    cause->blame = sms_idle ? "Idle SMs take" : "Waits that too few warps cannot hide take";
    cause->outcome = "with a full wave of blocks";
    cause->finding.evidence =
        sms_idle ? SAY(subject, "The grid has %s block%s for %s SMs, so %s of them get no work.",
                       SHOW(subject->blocks, UNIT_COUNT), subject->blocks == 1 ? "" : "s",
                       SHOW(subject->sms, UNIT_COUNT), SHOW(1 - sm_share, UNIT_SHARE))
                 : SAY(subject,
                       "The grid's %s blocks are %s of what the GPU holds at once, which leaves "
                       "an SM too few warps to hide its waits with: %.2g.",
                       SHOW(subject->blocks, UNIT_COUNT), SHOW(waves, UNIT_SHARE), warps_an_sm);
    cause->finding.advice =
        SAY(subject,
            "Split the work over %s blocks or more, or batch several problems in "
            "one launch.",
            SHOW(subject->blocks / fill, UNIT_COUNT));
    return true;
}

const struct rule rule_small_grid = {
    .id = "small-grid",
    .label = "Small grid",
    .needs_no_source = true,
    .check = check,
};
