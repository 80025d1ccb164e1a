/* What to say of each operator: that it is at its roof, or why it is not. */
#include "diagnose/step/verdicts.h"

#include <string.h>

#include "diagnose/kernel/subject.h"
#include "diagnose/kernel/summary.h"
#include "diagnose/rules/table.h"
#include "diagnose/step/rates.h"

/* Work this short ends before it has filled the GPU's queues of requests. */
#define LEAST_FILLING_S 10e-6
/* A product whose least time is this long has waves of tiles, so its size is not what slows it. */
#define LARGE_PRODUCT_S 25e-6
#define LEAST_BOUND_SHARE 0.3
#define MOST_BYTES_OVER_MODEL 1.5
#define SAME_TIME_SHARE 0.05

static void tell_at_roof(struct kernel *entry, const struct operator_detail *detail,
                         const struct roofs *roofs, struct arena *arena)
{
    double most_s =
        or_else(detail->library_s / USUAL_PRODUCT_SHARE, AT_ROOF_HEADROOM * entry->least_s);
    if (!(entry->time_s <= most_s) || entry->demands.count == 0 || entry->caveats.count > 0 ||
        strcmp(entry->bound, "launch") == 0)
        return;
    const struct demand *demand = &entry->demands.items[0];
    bool memory = demand->unit == UNIT_BYTES_PER_S;
    if (!memory && detail->compute < CEILING_FIRST_TENSOR && entry->findings.count > 0)
        return;
    const char *best =
        known(detail->library_s)
            ? arena_printf(arena, " The best products of a library reach about %s.",
                           SHOW(operator_library_rate(roofs, detail), UNIT_FLOP_PER_S))
            : "";
    struct finding finding = {
        .id = rule_operator_at_roof.id,
        .label = "At its roof",
        .evidence = arena_printf(arena, "It reaches %s, %s of the %s roof.%s",
                                 SHOW(demand->amount / entry->time_s, demand->unit),
                                 SHOW(demand->share, UNIT_SHARE), demand->label, best),
        .advice = memory ? "Only fewer bytes help: fusion with a neighbour, or a narrower type."
                         : "Only fewer FLOPs or a narrower type help.",
        .speedup = UNKNOWN};
    finding_insert(&entry->findings, finding, arena);
}

static void check(struct step_survey *survey)
{
    for (size_t i = 0; i < survey->analysis->operators.count; i++)
        tell_at_roof(&survey->analysis->operators.items[i], &survey->step->details[i],
                     &survey->analysis->roofs, survey->arena);
}

const struct rule rule_operator_at_roof = {
    .id = "at-roof",
    .check_step = check,
};

static void derive(struct kernel *entry, const char *figure, const char *text, struct arena *arena)
{
    *LIST_ADD(arena, entry->derivations) = (struct derivation){figure, text, true};
}

/* Nobody collects the last part of a tensor roof, so it does not count as time to save. */
static void hold_to_library(struct kernel *entry, const struct operator_detail *detail,
                            struct arena *arena)
{
    double reachable = entry->time_s / detail->library_s;
    size_t kept = 0;
    for (size_t i = 0; i < entry->derivations.count; i++) {
        const char *figure = entry->derivations.items[i].figure;
        if (strcmp(figure, "Up to") != 0 && strcmp(figure, "To save") != 0)
            entry->derivations.items[kept++] = entry->derivations.items[i];
    }
    entry->derivations.count = kept;
    entry->potential =
        fmax(reachable, entry->findings.count ? entry->findings.items[0].speedup : 1);
    entry->saving_s = entry->time_s * (1 - 1 / entry->potential);
    derive(entry, "Up to",
           arena_printf(arena,
                        "%s, the largest of 1, the best gain and this: %s now / %s for a "
                        "library's best product = %s",
                        SHOW(entry->potential, UNIT_FACTOR), SHOW(entry->time_s, UNIT_SECONDS),
                        SHOW(detail->library_s, UNIT_SECONDS), SHOW(reachable, UNIT_FACTOR)),
           arena);
    derive(entry, "To save",
           arena_printf(arena, "%s x (1 - 1 / %s) = %s", SHOW(entry->time_s, UNIT_SECONDS),
                        SHOW(entry->potential, UNIT_FACTOR), SHOW(entry->saving_s, UNIT_SECONDS)),
           arena);
}

struct usual_cause {
    const char *verdict, *advice, *command;
};

static const struct usual_cause USUAL_CAUSES[] = {
    [FAMILY_PRODUCT] =
        {.verdict = "A library's product runs slower than its best ones where it is small or "
                    "narrow, or where a long load has lowered the clock.",
         .advice = "Larger sizes, in multiples of 128, fill the library's tiles best."},
    [FAMILY_CONVOLUTION] =
        {.verdict = "A convolution with few channels in a group cannot fill the tiles of "
                    "tensor cores, and cuDNN picks its kernel without timing it.",
         .advice = "Try torch.backends.cudnn.benchmark = True, and channels in multiples "
                   "of 8."},
    [FAMILY_ATTENTION] =
        {.verdict = "Attention computes a softmax between its products, so its best kernels "
                    "stay well under the roof.",
         .advice = "Try each back end with torch.nn.attention.sdpa_kernel, and pass "
                   "is_causal=True in place of a mask."},
    [FAMILY_ROWWISE] =
        {.verdict = "PyTorch's kernels of this kind often take several passes, or have too few "
                    "rows to fill the GPU.",
         .advice = "torch.compile writes a kernel for this shape."},
    [FAMILY_INDEXED] =
        {.verdict = "Indices tend to scatter the accesses, and writes to one place take turns.",
         .advice = "Sort the indices, or index whole rows."},
};

/* Nothing here was measured, so the time stays unexplained. */
static struct usual_cause usual_cause_of(const struct kernel *entry,
                                         const struct operator_detail *detail, bool recorded)
{
    enum family family = detail->cost.family;
    bool modelled = known(detail->cost.bytes);
    if (detail->part == STEP_COMMUNICATION)
        return (struct usual_cause){
            "It is a collective, so its time includes its wait for the slowest rank.",
            "Put each rank's trace in one folder, and look for that rank:",
            "headroom compare FOLDER"};
    if (detail->lacks_shapes && !modelled)
        return (struct usual_cause){"The trace lacks its shapes, so only its time is known.",
                                    "Record with record_shapes=True.", NULL};
    if (modelled && family == FAMILY_PRODUCT && detail->part == STEP_MEMORY)
        return (struct usual_cause){
            "It does few FLOPs for each byte, so moving its matrices takes most of its time.",
            "A larger batch, or weights of a narrower type, would get more out of each byte.",
            NULL};
    if (modelled && family == FAMILY_PRODUCT && entry->least_s >= LARGE_PRODUCT_S * detail->calls)
        return (struct usual_cause){
            "It is large enough to fill the GPU. What is left is the library's choice of kernel, "
            "each tile's start and end, or a clock that a long load has lowered.",
            "Try its matrices transposed the other way, and watch for a power limit with "
            "nvidia-smi -q -d PERFORMANCE.",
            NULL};
    if (modelled && detail->compiled && !family_multiplies_matrices(family))
        return (struct usual_cause){
            "It is compiled code, and the compiler chose its kernel without timing many others.",
            "Add mode=\"max-autotune-no-cudagraphs\" where the code is compiled.", NULL};
    if (modelled && family < COUNT_OF(USUAL_CAUSES) && USUAL_CAUSES[family].verdict)
        return USUAL_CAUSES[family];
    const char *verdict = modelled ? "Its shapes do not show why it is under its roof."
                                   : "It has no model, so only its time is known.";
    if (recorded)
        return (struct usual_cause){
            verdict,
            "The list of kernels has what was measured of its own, and --why shows that list.",
            NULL};
    return (struct usual_cause){verdict,
                                "Profile the program itself, which measures each kernel's traffic "
                                "and why its warps wait:",
                                "headroom profile -- python YOUR_SCRIPT"};
}

/* What the operator's own figures show, where no change of the plan touches it. */
static struct finding finding_on(const struct kernel *entry, const struct operator_detail *detail,
                                 struct arena *arena)
{
    double bytes = entry->bytes.at[LEVEL_DRAM];
    struct finding finding = {.speedup = UNKNOWN, .source = entry->source};
    if (entry->time_s < LEAST_FILLING_S * fmax(entry->launches, detail->calls)) {
        finding.id = "small-grid";
        finding.label = "Too little work";
        finding.evidence =
            arena_printf(arena, "A kernel takes %s, too short a time to fill the GPU.",
                         SHOW(entry->time_s / fmax(entry->launches, detail->calls), UNIT_SECONDS));
        finding.advice = "Only fewer and larger calls help: fuse them, or use a larger batch.";
    } else if (detail->measured_bytes > MOST_BYTES_OVER_MODEL * bytes) {
        finding.id = "poor-reuse";
        finding.label = "More traffic than it needs";
        finding.evidence =
            arena_printf(arena, "It moves %s through DRAM, where %s would do.",
                         SHOW(detail->measured_bytes, UNIT_BYTES), SHOW(bytes, UNIT_BYTES));
        finding.advice = "It reads its data more than once, or in scattered pieces. Try another "
                         "layout of its tensors.";
    } else if (detail->cost.family == FAMILY_ATTENTION && detail->cost.type == TYPE_FP32) {
        finding.id = "mixed-precision";
        finding.label = "Attention in FP32";
        finding.evidence = "The fast attention kernels take only 16-bit types.";
        finding.advice = "Run it under torch.autocast, or cast its inputs to bfloat16.";
    }
    return finding;
}

static void name_cause(struct kernel *entry, const struct operator_detail *detail,
                       const struct step_survey *survey)
{
    struct finding finding = finding_on(entry, detail, survey->arena);
    struct usual_cause cause = {0};
    if (finding.id && known(detail->cost.bytes))
        finding_insert(&entry->findings, finding, survey->arena);
    else
        cause = usual_cause_of(entry, detail, survey->trace->recorded);
    entry->verdict = cause.verdict;
    entry->advice = cause.advice;
    entry->command = cause.command;
}

/* A record diagnoses the kernel itself, which says more where the operator has no model, as with
 * the user's own kernels. It stands for the operator if it takes about all of its time. */
static bool take_kernels_verdict(struct kernel *entry, const struct operator_detail *detail,
                                 const kernel_list *kernels)
{
    for (const struct kernel *own = kernels->items; own < LIST_END(*kernels); own++) {
        if (!known(own->potential) || !(fabs(own->time_s / entry->time_s - 1) < SAME_TIME_SHARE) ||
            strcmp(own->name, detail->kernel) != 0)
            continue;
        struct kernel bare = *entry;
        *entry = *own;
        entry->name = bare.name;
        entry->short_name = bare.short_name;
        entry->shapes = bare.shapes;
        entry->source = bare.source;
        entry->time_share = bare.time_share;
        return true;
    }
    return false;
}

void operator_summarise(struct kernel *entry, const struct operator_detail *detail,
                        const struct step_survey *survey)
{
    struct arena *arena = survey->arena;
    if (survey->trace->recorded && !known(detail->cost.bytes) &&
        detail->part != STEP_COMMUNICATION &&
        take_kernels_verdict(entry, detail, &survey->analysis->kernels))
        return;
    if (entry->findings.count > 0)
        entry->saving_s =
            fmax(entry->saving_s, entry->time_s * (1 - 1 / entry->findings.items[0].speedup));
    kernel_summarise(entry, arena);
    if (known(detail->library_s))
        hold_to_library(entry, detail, arena);
    if (entry->findings.count == 0 && entry->caveats.count == 0 && entry->launches > 0 &&
        !(entry->potential <= AT_ROOF_HEADROOM))
        name_cause(entry, detail, survey);
    /* The roof nearest above it does not hold it back from so far away. */
    if (entry->demands.count > 0 && entry->demands.items[0].share < LEAST_BOUND_SHARE &&
        strcmp(entry->bound, "launch") != 0) {
        entry->bound_label = NULL;
        entry->bound = entry->findings.count ? entry->bound : "unknown";
    }
}
