/* Memory moves in whole sectors, so a warp whose addresses are scattered moves bytes that no thread
 * wants. That costs time only where L1 does not put the rest of each sector to use. */
#include "diagnose/rules/rule.h"

/* From this compute capability on, a thread can move 32 bytes at once. */
#define WIDER_ACCESSES_CAPABILITY 100

/* Where their cost is not known, scattered accesses are told only if they are gross. */
#define LEAST_WASTE_OF_A_LEAD 3.0

static const char *advice_for(bool stores)
{
    return stores ? "Have neighbouring threads write neighbouring elements, through a tile in "
                    "shared memory if need be."
                  : "Have neighbouring threads read neighbouring elements.";
}

/* With no bytes asked for, the fault can be told but its cost not estimated. */
static bool check_requests(const struct subject *subject, struct cause *cause)
{
    bool stores = uncounted_scatter(subject, true);
    bool bound_elsewhere =
        subject->peak_utilization >= BOUND_SHARE && subject->busiest >= PART_CEILINGS;
    if (!(stores || uncounted_scatter(subject, false)) || bound_elsewhere)
        return false;
    cause->finding.evidence = SAY(
        subject,
        "%s are uncoalesced%s: each request touches %.3g sectors, where 4-byte elements side by "
        "side touch 4, and 16-byte ones 16. The profile does not show what that costs.",
        stores ? "Stores" : "Loads",
        subject->roofs.card->gpu.capability >= WIDER_ACCESSES_CAPABILITY
            ? ", unless a thread moves 32 bytes at once"
            : "",
        subject
            ->metric[stores ? METRIC_STORE_SECTORS_PER_REQUEST : METRIC_LOAD_SECTORS_PER_REQUEST]);
    cause->finding.advice = advice_for(stores);
    cause->is_lead = true;
    return true;
}

static const char *evidence_of(const struct subject *subject, bool stores)
{
    const double *metric = subject->metric;
    const struct traffic *bytes = &subject->kernel->bytes;
    double requests = metric[stores ? METRIC_STORE_REQUESTS : METRIC_LOAD_REQUESTS];
    double sectors = metric[stores ? METRIC_STORE_SECTORS : METRIC_LOAD_SECTORS];
    double ideal = ideal_sectors(subject, stores);
    enum level level = LEVEL_DRAM;
    while (level > LEVEL_L1 && !(bytes->at[level] >= LEAST_SECTOR_WASTE * bytes->requested))
        level--;
    const char *waste =
        sectors / requests >= LEAST_SECTOR_WASTE * ideal / requests
            ? SAY(subject, "each request touches %.3g sectors where %.3g would do",
                  sectors / requests, ideal / requests)
            : SAY(subject, "the kernel touches %.3g times the sectors that it needs",
                  subject->traits.sector_waste);
    const char *cost =
        bytes->at[level] > bytes->requested
            ? SAY(subject, ", so %s moves %s to deliver %s", LEVEL_LABELS[level],
                  SHOW(bytes->at[level], UNIT_BYTES), SHOW(bytes->requested, UNIT_BYTES))
            : "";
    return SAY(subject, "%s are uncoalesced: %s%s.", stores ? "Stores" : "Loads", waste, cost);
}

static double global_part_of_l1(const struct subject *subject)
{
    double global = utilization_while_active(subject, PART_L1);
    double shared = subject->load.utilization[PART_SHARED];
    return subject->traits.uses_shared ? or_else(ratio(global, global + shared), 0) : 1;
}

/* A load's wait is part latency, which stays, and part queueing behind the other sectors. */
static void coalesce(const struct subject *subject, struct fix *fix)
{
    double left = 1 / subject->traits.sector_waste;
    fix_drop_unwanted_bytes(subject, fix, left);
    fix->wait[WAIT_MEMORY_QUEUE] = left / 4; /* fewer sectors, in a queue that is seldom full */
    fix->load[PART_L1] = left;
    /* In L2, scattered sectors also take a request each, where a run takes one for four. */
    double l2_s = wanted_bytes(subject) / subject->roofs.of[CEILING_L2_WRITE].rate;
    fix->load[PART_L2] = fmin(fix->load[PART_L2],
                              l2_s / subject->kernel->time_s / subject->load.utilization[PART_L2]);
    const struct experiment_result *tried = experiment_named(subject, "coalescing");
    double queueing = tried && tried->speedup >= 2 ? 1 : memory_crowding(subject);
    fix->wait[WAIT_MEMORY] = 1 - (1 - fmin(left, fix->load[PART_DRAM])) * queueing;
    /* Global accesses pass through the queue of shared memory, and back up there too. */
    fix->wait[WAIT_SHARED] = 1 - (1 - left) * global_part_of_l1(subject);
    /* Where each thread walks a row of its own, the fix gives that row to a warp. */
    const struct traits *traits = &subject->traits;
    double waves = subject->kernel->occupancy.waves;
    if (waves < 1 && traits->global_requests >= WARP_THREADS * traits->launched_warps &&
        traits->distinct_bytes >= wanted_bytes(subject) / 3)
        fix_add_warps(fix, fmin(1 / waves, WARP_THREADS));
}

static bool check(const struct subject *subject, struct cause *cause)
{
    bool stores = subject->traits.stores_scatter;
    double waste = subject->traits.sector_waste;
    cause->blame = "Uncoalesced accesses take";
    if (!known(waste))
        return check_requests(subject, cause);
    if (waste < (pace_is_known(subject) ? LEAST_SECTOR_WASTE : LEAST_WASTE_OF_A_LEAD))
        return false;

    coalesce(subject, &cause->fix);
    /* The twin keeps the grid, so it does not stand for a fix that adds warps. */
    cause->test = cause->fix.spreads ? NULL : experiment_that_gained(subject, "coalescing");
    if (subject->traits.scatter_is_one_way && !cause->fix.spreads)
        cause->limit = experiment_named(subject, stores ? "stores" : "loads");
    cause->blame = stores ? "Uncoalesced stores take" : "Uncoalesced loads take";
    cause->outcome = "once coalesced";
    cause->finding.evidence = evidence_of(subject, stores);
    cause->finding.advice = advice_for(stores);
    cause->finding.source =
        source_of_excess(subject, stores ? METRIC_STORE_SECTORS : METRIC_LOAD_SECTORS,
                         stores ? METRIC_STORE_BYTES : METRIC_LOAD_BYTES, 1 / SECTOR_BYTES);
    return true;
}

const struct rule rule_uncoalesced = {
    .id = "uncoalesced",
    .label = "Uncoalesced accesses",
    .check = check,
};
