/* A matrix product is nearly all multiply-adds, on operands that keep arriving from memory and are
 * each used many times. A chain of multiply-adds in registers is not one. */
#include "diagnose/rules/rule.h"

#define LEAST_FLOP_AN_INSTRUCTION 1.9
/* The largest register tiles that fit do about 16 FLOPs for each byte that a thread loads, and a
 * warp's threads share those bytes up to eight ways. */
#define MOST_FLOP_A_STAGED_BYTE 64.0
#define LEAST_FLOP_A_DRAM_BYTE 16.0
#define LEAST_REREADS 4.0
/* Forces between particles have the same reuse, but take a root or a reciprocal for each pair. */
#define MOST_SPECIAL_SHARE 0.02

static const struct {
    enum ceiling_id plain, tensor;
    enum metric_id instructions;
    const char *cost;
} TYPES[] = {
    {CEILING_FP32, CEILING_TENSOR_TF32, METRIC_FP32_INSTRUCTIONS,
     " TF32 rounds the inputs to 10 bits of mantissa."},
    {CEILING_FP64, CEILING_TENSOR_FP64, METRIC_FP64_INSTRUCTIONS, ""},
    {CEILING_FP16, CEILING_TENSOR_FP16, METRIC_COUNT, ""},
    {CEILING_BF16, CEILING_TENSOR_BF16, METRIC_COUNT, ""},
};

static bool check(const struct subject *subject, struct cause *cause)
{
    struct finding *finding = &cause->finding;
    const struct kernel *kernel = subject->kernel;
    const struct roof *roof = subject->roofs.of;
    double staged_bytes = fmax(subject->metric[METRIC_SHARED_WAVEFRONTS] * WAVEFRONT_BYTES,
                               kernel->bytes.at[LEVEL_L1]);
    double rereads =
        subject->traits.uses_shared
            ? or_else(ratio(staged_bytes, subject->traits.distinct_bytes), LEAST_REREADS)
            : subject->traits.rereads;
    bool dense = subject->traits.arithmetic_share >= DENSE_ARITHMETIC_SHARE;
    /* Conversions share their pipe with special functions, and a twin tells them apart. */
    double special_share =
        or_else(ratio(subject->metric[METRIC_PTX_SPECIAL] + subject->metric[METRIC_PTX_EXACT_MATH],
                      subject->traits.instructions),
                subject->traits.special_share);
    for (size_t i = 0; i < COUNT_OF(TYPES); i++) {
        enum ceiling_id plain = TYPES[i].plain, tensor = TYPES[i].tensor;
        double flop = kernel->flop[plain], share = subject->load.utilization[part_of(plain)];
        double gain = roof[tensor].rate / roof[plain].rate;
        bool fused =
            (TYPES[i].instructions == METRIC_COUNT ||
             !(flop < LEAST_FLOP_AN_INSTRUCTION * subject->metric[TYPES[i].instructions])) &&
            !(special_share > MOST_SPECIAL_SHARE);
        /* The hardware widens a half by an FP16 add. */
        double widening =
            plain == CEILING_FP32 ? fmin(or_else(kernel->flop[CEILING_FP16], 0), flop) : 0;
        if (!(flop >= 0.9 * (kernel->flop_total - widening) &&
              (share >= BOUND_SHARE / 2 || dense) && gain >= 1.5 && fused &&
              rereads >= LEAST_REREADS && flop <= MOST_FLOP_A_STAGED_BYTE * staged_bytes &&
              kernel->intensity[LEVEL_DRAM] >= LEAST_FLOP_A_DRAM_BYTE))
            continue;

        /* Tensor instructions fetch their own operands, so the SM's other work goes with them. */
        struct fix *fix = &cause->fix;
        for (enum part part = PART_L1; part < PART_COUNT; part++)
            fix->load[part] = 1 / gain;
        for (enum wait kind = 0; kind < WAIT_COUNT; kind++)
            fix->wait[kind] = 1 / gain;
        cause->changes_work = true;
        cause->certainty = CERTAINTY_CURE;
        cause->blame = "Arithmetic that tensor cores could do takes";
        cause->outcome = "on tensor cores";
        finding->evidence = SAY(subject,
                                "It has the shape of a matrix product, and runs its %s at %s on "
                                "the %s units. The %s roof is %s.",
                                SHOW(flop, UNIT_FLOP), SHOW(kernel->flop_per_s, UNIT_FLOP_PER_S),
                                CEILINGS[plain].label, CEILINGS[tensor].label,
                                SHOW(roof[tensor].rate, UNIT_FLOP_PER_S));
        finding->advice =
            SAY(subject, "If it is one, give it to tensor cores, through cuBLAS or CUTLASS.%s",
                TYPES[i].cost);
        return true;
    }
    return false;
}

const struct rule rule_no_tensor_cores = {
    .id = "no-tensor-cores",
    .label = "Unused tensor cores",
    .applies_at_roof = true,
    .needs_no_source = true,
    .check = check,
};
