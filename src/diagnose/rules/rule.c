#include "diagnose/rules/rule.h"

#define LEAST_MIXED_SHARE 0.03
/* How often a byte that threads use many times still comes from L2. */
#define USUAL_L2_VISITS 1.5
#define TILE_REGISTERS 160.0

void fix_cut_instructions(struct fix *fix, double left)
{
    fix->load[PART_ISSUE] = fix->load[PART_ALU] = fix->load[PART_SM] = left;
    fix->wait[WAIT_ISSUE] = fix->wait[WAIT_DEPENDENCY] = fix->wait[WAIT_BRANCH] = left;
}

void fix_cut_arithmetic(struct fix *fix, double left)
{
    for (enum part part = PART_CEILINGS; part <= PART_TENSOR_PIPE; part++)
        fix->load[part] = left;
}

void fix_drop_unwanted_bytes(const struct subject *subject, struct fix *fix, double left)
{
    const struct traffic *bytes = &subject->kernel->bytes;
    const double *metric = subject->metric;
    double wanted = wanted_bytes(subject);
    double footprint = metric[METRIC_READ_FOOTPRINT_BYTES] + metric[METRIC_WRITE_FOOTPRINT_BYTES];
    /* Loads that hit in L1 now will do so afterwards. Samples do not show those hits. */
    double from_l2 =
        fmin(wanted, or_else(bytes->l2_read + bytes->requested - metric[METRIC_LOAD_BYTES],
                             USUAL_L2_VISITS * footprint));
    double from_dram = fmin(from_l2, footprint);
    fix->load[PART_DRAM] = fmin(or_else(ratio(from_dram, bytes->at[LEVEL_DRAM]), left), 1);
    fix->load[PART_L2] = fmin(or_else(ratio(from_l2, bytes->at[LEVEL_L2]), left), 1);
}

double memory_crowding(const struct subject *subject)
{
    const double *utilization = subject->load.utilization;
    double most = fmax(fmax(utilization_while_active(subject, PART_L1), utilization[PART_L2]),
                       fmax(utilization[PART_DRAM], 2 * subject->wait[WAIT_MEMORY_QUEUE]));
    return fmin(most / ATTAINABLE_SHARE, 1);
}

bool fp64_is_unintended(const struct subject *subject)
{
    const double *metric = subject->metric;
    const double *utilization = subject->load.utilization;
    double fp64 = utilization[part_of(CEILING_FP64)],
           xu = fmax(utilization[PART_XU], utilization[PART_SM]);
    double loaded = ratio(metric[METRIC_LOAD_BYTES], metric[METRIC_LOAD_REQUESTS] * WARP_THREADS);
    double stored = ratio(metric[METRIC_STORE_BYTES], metric[METRIC_STORE_REQUESTS] * WARP_THREADS);
    /* Wide accesses may be vectors of floats. Then the doubles come with conversions, or with FP32
     * work. */
    bool converts = (xu >= BOUND_SHARE && xu > 3 * fp64) ||
                    metric[METRIC_PTX_CONVERSION] >= metric[METRIC_PTX_GLOBAL];
    bool mixes =
        metric[METRIC_FP32_INSTRUCTIONS] >= LEAST_MIXED_SHARE * metric[METRIC_FP64_INSTRUCTIONS] &&
        !(fabs(subject->traits.access_bytes - 8) < 2 && subject->traits.accesses_counted);
    return fp64 >= 0.02 && (fmax(loaded, stored) < 4.5 || converts || mixes);
}

void fix_add_warps(struct fix *fix, double factor)
{
    fix->concurrency = fmax(factor, 1);
    fix->spreads = true;
}

double utilization_while_active(const struct subject *subject, enum part part)
{
    return or_else(subject->load.utilization[part], 0) / subject->traits.active_share;
}

double arithmetic_utilization(const struct subject *subject)
{
    double most = 0;
    for (enum part part = PART_CEILINGS; part <= PART_TENSOR_PIPE; part++)
        most = fmax(most, utilization_while_active(subject, part));
    return most;
}

double shared_memory_part(const struct subject *subject)
{
    double shared = utilization_while_active(subject, PART_SHARED);
    double special = utilization_while_active(subject, PART_XU);
    if (!known(subject->load.utilization[PART_SHARED]) && subject->traits.uses_shared)
        shared = utilization_while_active(subject, PART_L1);
    return or_else(ratio(shared, shared + special), subject->traits.uses_shared);
}

double warp_slot_use(const struct subject *subject)
{
    const struct occupancy *occupancy = &subject->kernel->occupancy;
    return subject->traits.active_share * ratio(occupancy->achieved, occupancy->limit);
}

bool waits_for_streamed_loads(const struct subject *subject)
{
    const struct traits *traits = &subject->traits;
    const double *metric = subject->metric;
    const struct experiment_result *loads = experiment_that_gained(subject, "loads");
    bool independent = loads && loads->whole; /* a twin keeps each load that gives an address */
    if (!(traits->streams || independent) || traits->sector_waste > 2 ||
        metric[METRIC_LOAD_REQUESTS] == 0 ||
        metric[METRIC_LOCAL_LOAD_BYTES] > 0.5 * metric[METRIC_LOAD_BYTES])
        return false;
    /* With no sign of the waits, a kernel that moves next to nothing is at work on something
     * unseen. */
    bool seen = subject->wait_measured[WAIT_MEMORY] || subject->sm_observed;
    return subject->wait[WAIT_MEMORY] >= 0.4 * (1 - subject->wait[WAIT_BARRIER]) &&
           (seen || (subject->load.utilization[PART_DRAM] >= 0.25 && !traits->uses_shared));
}

/* Wide loads from many warps hide a level's latency. If they still hold the kernel back, and arrive
 * at just that level's rate, they come from there. */
static bool loads_arrive_at(const struct subject *subject, enum ceiling_id ceiling)
{
    const struct traits *traits = &subject->traits;
    const struct experiment_result *loads = experiment_named(subject, "loads");
    double share = subject->kernel->bytes_per_s[LEVEL_L1] / subject->roofs.of[ceiling].rate;
    return subject->dram_estimated && share >= 0.8 && share <= 1.2 && traits->access_bytes >= 6 &&
           traits->warps >= subject->roofs.card->sm.warps / 2 && !(loads && loads->speedup < 2);
}

bool rereads_may_fill_dram(const struct subject *subject)
{
    return loads_arrive_at(subject, CEILING_DRAM_READ) &&
           subject->traits.distinct_bytes >
               subject->roofs.card->gpu.l2_bytes * subject->kernel->launches;
}

bool loads_may_be_at_a_roof(const struct subject *subject)
{
    return rereads_may_fill_dram(subject) || loads_arrive_at(subject, CEILING_L2_READ);
}

/* No load can be taken out of a twin where each gives the next one's address. */
bool chases_pointers(const struct subject *subject)
{
    return subject->wait[WAIT_MEMORY] >= 0.5 && subject->traits.sector_waste > 2 &&
           experiment_failed(subject, "loads") && !(subject->peak_utilization >= BOUND_SHARE / 2);
}

double barriers_a_warp(const struct subject *subject)
{
    const struct traits *traits = &subject->traits;
    return traits->barrier_share * traits->instructions / traits->launched_warps;
}

double waits_within_thread(const struct subject *subject)
{
    return subject->wait[WAIT_DEPENDENCY] + subject->wait[WAIT_SHARED] + subject->wait[WAIT_BRANCH];
}

bool works_on_tiles(const struct subject *subject)
{
    double tensor = subject->metric[METRIC_BUSY_TENSOR];
    for (enum part part = part_of(CEILING_FIRST_TENSOR); part <= PART_TENSOR_PIPE; part++)
        tensor = fmax(tensor, subject->load.utilization[part]);
    return subject->traits.uses_shared &&
           (tensor >= 0.1 || subject->metric[METRIC_REGISTERS] >= TILE_REGISTERS ||
            subject->traits.arithmetic_share >= DENSE_ARITHMETIC_SHARE);
}

const char *count_in_words(const struct subject *subject, double count)
{
    static const struct {
        double size;
        const char *word;
    } SCALES[] = {{1e12, "trillion"}, {1e9, "billion"}, {1e6, "million"}};
    for (size_t i = 0; i < COUNT_OF(SCALES); i++)
        if (count >= SCALES[i].size)
            return SAY(subject, "%s %s", SHOW(count / SCALES[i].size, UNIT_NONE), SCALES[i].word);
    return SAY(subject, "%s", SHOW(round(count), UNIT_COUNT));
}

const char *wait_sentence(const struct subject *subject, enum wait kind, const char *doing)
{
    if (!subject->wait_measured[kind])
        return "";
    return SAY(subject, " Warps spend %.0f%% of their time %s.", 100 * subject->wait[kind], doing);
}

const struct experiment_result *experiment_that_gained(const struct subject *subject,
                                                       const char *id)
{
    const struct experiment_result *result = experiment_named(subject, id);
    return result && !result->cleared ? result : NULL;
}
