/* An access costs its instruction, its address arithmetic and its wait whether it moves one byte a
 * thread or sixteen. */
#include "diagnose/rules/rule.h"

#define WIDEST_BYTES 16.0
/* Beyond this many, the instructions are the kernel's real work and not the cost of addressing. */
#define MOST_INSTRUCTIONS_AN_ACCESS 64.0
/* A thread with more accesses has a loop, which unrolling cures with less change. */
#define FEW_ACCESSES 8.0

/* A stencil on bytes finds most of them in L1, and still pays for each. Its stores tell their
 * width, since loads also look narrow where a warp shares them. */
static bool works_on_bytes(const struct subject *subject)
{
    const double *metric = subject->metric;
    return metric[METRIC_STORE_BYTES] < 3 * WARP_THREADS * metric[METRIC_STORE_REQUESTS] &&
           subject->traits.access_bytes < 3;
}

static bool accesses_are_narrow(const struct subject *subject)
{
    const struct traits *traits = &subject->traits;
    const double *utilization = subject->load.utilization;
    if (traits->sector_waste > LEAST_SECTOR_WASTE ||
        !(traits->streams || works_on_bytes(subject)) || works_on_tiles(subject) ||
        subject->metric[METRIC_ACTIVE_THREADS] < 24 ||
        traits->instructions > MOST_INSTRUCTIONS_AN_ACCESS * traits->global_requests)
        return false;
    /* Then its instructions go on division, which wider accesses would leave as it is. */
    const struct experiment_result *division = experiment_named(subject, "division");
    if ((division && division->speedup >= AT_ROOF_HEADROOM) ||
        (!subject->sm_inferred && traits->special_share > 0.01 &&
         traits->arithmetic_share < traits->special_share))
        return false;
    if (!traits->accesses_counted &&
        !(subject->wait[WAIT_MEMORY] + subject->wait[WAIT_MEMORY_QUEUE] >= BOUND_SHARE &&
          utilization[PART_DRAM] >= 0.1))
        return false;
    if (traits->access_bytes < 3)
        return subject->sm_observed || utilization[PART_DRAM] >= 0.1;
    /* Four bytes a thread come near the DRAM roof, but on fast memory not all the way. */
    return traits->access_bytes < 5 &&
           !(traits->global_requests > FEW_ACCESSES * traits->launched_warps) &&
           waits_for_streamed_loads(subject) && utilization[PART_DRAM] >= 0.5 &&
           !(utilization[PART_ISSUE] >= BOUND_SHARE);
}

static bool check(const struct subject *subject, struct cause *cause)
{
    if (!accesses_are_narrow(subject))
        return false;
    const struct traits *traits = &subject->traits;
    double width = traits->access_bytes, left = width / WIDEST_BYTES;
    struct fix *fix = &cause->fix;
    fix_cut_instructions(fix, left + (1 - left) * fmin(or_else(traits->arithmetic_share, 0), 1));
    fix->load[PART_L1] = fmin(width / 4, 1);
    fix->wait[WAIT_MEMORY] = fix->wait[WAIT_MEMORY_QUEUE] = fix->blocks = left;
    cause->certainty = width < 3 && traits->accesses_counted ? CERTAINTY_COUNTED : CERTAINTY_CURE;
    cause->blame = "Narrow accesses take";
    cause->outcome = "with 16 bytes an access";
    cause->finding.evidence = SAY(
        subject,
        "Accesses are coalesced but narrow: a thread moves %.2g byte%s at a time, so it takes "
        "%s requests, and DRAM's utilization is %s.",
        width, fabs(width - 1) < 0.05 ? "" : "s", count_in_words(subject, traits->global_requests),
        SHOW(subject->load.utilization[PART_DRAM], UNIT_SHARE));
    if (!traits->accesses_counted)
        cause->finding.evidence = SAY(subject,
                                      "Accesses are likely narrow: it takes many instructions to "
                                      "move few bytes, and DRAM's utilization is %s.",
                                      SHOW(subject->load.utilization[PART_DRAM], UNIT_SHARE));
    cause->finding.advice = "Move 16 bytes a thread at a time, as a uint4 or float4. That needs "
                            "contiguous, aligned data.";
    cause->finding.source = source_of_most(subject, METRIC_LOAD_REQUESTS);
    return true;
}

const struct rule rule_narrow_accesses = {
    .id = "narrow-accesses",
    .label = "Narrow accesses",
    .check = check,
};
