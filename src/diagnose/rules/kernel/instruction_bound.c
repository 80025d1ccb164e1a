/* A scheduler issues one instruction a clock, and its integer pipe takes one in two. A kernel that
 * fills either gets faster only by running fewer. */
#include "diagnose/rules/rule.h"

/* A loop that is not unrolled spends about this many instructions on each of its branches. */
#define LOOP_INSTRUCTIONS 4.0
#define LEAST_LOOP_SHARE 0.25
#define LEAST_STREAMING_SHARE 0.15
#define MOST_STREAMING_SHARE 0.7
#define LEAST_TOLD_SHARE 0.1

static const char *const KIND_LABELS[METRIC_LAST_PTX + 1] = {
    [METRIC_PTX_FP64] = "FP64",
    [METRIC_PTX_FP32] = "FP32",
    [METRIC_PTX_HALF] = "16-bit arithmetic",
    [METRIC_PTX_TENSOR] = "tensor",
    [METRIC_PTX_INTEGER] = "integer and logic",
    [METRIC_PTX_INTEGER_DIVISION] = "integer division",
    [METRIC_PTX_EXACT_MATH] = "division and roots",
    [METRIC_PTX_SPECIAL] = "special functions",
    [METRIC_PTX_CONVERSION] = "conversions",
    [METRIC_PTX_GLOBAL] = "global accesses",
    [METRIC_PTX_SHARED] = "shared accesses",
    [METRIC_PTX_ATOMIC] = "atomics",
    [METRIC_PTX_SHUFFLE] = "shuffles",
    [METRIC_PTX_BARRIER] = "barriers",
    [METRIC_PTX_BRANCH] = "branches",

};

static void add_kind(struct text *text, const char *label, double share)
{
    if (share >= LEAST_TOLD_SHARE)
        text_printf(text, "%s%.0f%% %s", text->length ? ", " : " They are ", 100 * fmin(share, 1),
                    label);
}

static const char *mix_text(const struct subject *subject)
{
    const struct traits *traits = &subject->traits;
    struct text text = {0};
    double all = 0; /* without moves, most of which never reach machine code */
    for (enum metric_id id = METRIC_FIRST_PTX; id < METRIC_PTX_OTHER; id++)
        all += subject->metric[id];
    for (enum metric_id id = METRIC_FIRST_PTX; id < METRIC_PTX_OTHER; id++)
        add_kind(&text, KIND_LABELS[id], ratio(subject->metric[id], all));
    if (!known(all)) {
        const double *utilization = subject->load.utilization;
        add_kind(&text, "floating point", traits->arithmetic_share);
        add_kind(&text, "integer and logic", utilization[PART_ALU] / 2 / utilization[PART_ISSUE]);
        add_kind(&text, "memory accesses",
                 (traits->global_requests + or_else(traits->shared_requests, 0)) /
                     traits->instructions);
        add_kind(&text, "branches", traits->branch_share);
    }
    text_add(&text, text.length ? "." : "");
    return text_finish(&text, subject->arena);
}

static bool check(const struct subject *subject, struct cause *cause)
{
    const struct traits *traits = &subject->traits;
    double issue = utilization_while_active(subject, PART_ISSUE);
    double pipes = fmax(issue, utilization_while_active(subject, PART_ALU));
    if (!(pipes >= BOUND_SHARE) || pipes < subject->peak_utilization - 0.1)
        return false;

    /* No count tells which instructions are needed. The cost of looping is not. And a kernel that
     * streams its data has few for each byte, which packed or wider operations can cut until memory
     * sets the pace. */
    double looping = fmin(or_else(traits->branch_share * LOOP_INSTRUCTIONS, 0), 0.6);
    double dram = subject->load.utilization[PART_DRAM];
    bool streams = dram >= LEAST_STREAMING_SHARE && dram < MOST_STREAMING_SHARE &&
                   !works_on_tiles(subject) &&
                   arithmetic_utilization(subject) < DENSE_ARITHMETIC_SHARE;
    double left =
        fmin(looping >= LEAST_LOOP_SHARE ? 1 - looping : 1, streams ? dram / pipes / 2 : 1);
    cause->is_lead = left >= 1;
    fix_cut_instructions(&cause->fix, left);
    if (streams)
        cause->fix.wait[WAIT_MEMORY] = cause->fix.blocks = left;
    cause->certainty = CERTAINTY_REST;
    cause->verdict = "Only fewer instructions would make it faster.";
    cause->blame = "Instructions beside its arithmetic take";
    cause->outcome = streams ? "with few enough instructions for memory to set the pace"
                             : "with its loops unrolled";
    cause->finding.evidence = SAY(
        subject, "Instructions set the pace: %s of them take %s of the issue slots.%s",
        count_in_words(subject, traits->instructions), SHOW(issue, UNIT_SHARE), mix_text(subject));
    cause->finding.advice =
        "Run fewer instructions for the same result: move index arithmetic and "
        "bounds checks out of loops, unroll loops of constant length, and work on packed values.";
    cause->finding.source = source_of_most(subject, METRIC_INSTRUCTIONS);
    if (!cause->finding.source)
        cause->finding.source = source_of_most(subject, METRIC_PTX_INTEGER);
    return true;
}

const struct rule rule_instruction_bound = {
    .id = "instruction-bound",
    .label = "Too many instructions",
    .check = check,
};
