#include "ptx/math/walk.h"

#include <math.h>

/* An intrinsic is shorter than this, and an accurate routine longer. */
#define SHORTEST_ROUTINE 7
#define LONGEST_GAP 48 /* of instructions that do not depend on x */

bool is_close(double value, double expected)
{
    return fabs(value - expected) < 2e-5 * fabs(expected);
}

static const struct ptx_instruction *only_definition(const struct ptx_kernel *kernel,
                                                     const struct ptx_symbol *symbol)
{
    return symbol && kernel->values[symbol->index].definitions == 1
               ? kernel->values[symbol->index].definition
               : NULL;
}

static bool compares_with_special(const struct ptx_kernel *kernel,
                                  const struct ptx_instruction *setp)
{
    uint64_t bits = 0;
    if (!setp || !is_named(setp, "setp") || !has_type(setp, "f32"))
        return false;
    if (has_modifier(setp, "nan"))
        return true;
    return operand_constant(kernel, operand_of(setp, 2), &bits) &&
           ((real_of(bits, 32) == 1 && has_modifier(setp, "eq")) ||
            (isinf(real_of(bits, 32)) && (has_modifier(setp, "eq") || has_modifier(setp, "gtu"))));
}

bool tests_special_case(const struct ptx_kernel *kernel, const struct ptx_symbol *predicate)
{
    const struct ptx_instruction *test = only_definition(kernel, predicate);
    for (size_t i = 1; test && is_one_of(test, "or and") && i <= 2; i++) {
        if (compares_with_special(kernel,
                                  only_definition(kernel, operand_register(operand_of(test, i)))))
            return true;
    }
    return compares_with_special(kernel, test);
}

static void note_product(struct evaluation *evaluation, unsigned bits, struct walk *walk,
                         struct walk_step *step)
{
    const struct ptx_instruction *instruction = step->instruction;
    struct ptx_number a = evaluate_operand(evaluation, instruction, 1);
    struct ptx_number b = evaluate_operand(evaluation, instruction, 2);
    if (a.depth < SHORTEST_ROUTINE && b.depth < SHORTEST_ROUTINE)
        return;
    if (a.is_known && b.is_known && a.depth && b.depth && instruction->operands.count == 4)
        step->product = real_of(a.bits, bits) * real_of(b.bits, bits);
    else if (a.is_known != b.is_known && !walk->exponent &&
             is_close(real_of(a.is_known ? a.bits : b.bits, bits), log2(walk->x)))
        walk->exponent = operand_register(operand_of(instruction, a.is_known ? 2 : 1));
}

static bool has_visited(const struct walk *walk, size_t index)
{
    for (size_t i = 0; i < walk->count; i++) {
        if (walk->steps[i].instruction->index == index)
            return true;
    }
    return false;
}

/* The index of the next instruction, or SIZE_MAX where the walk ends. */
static size_t follow_branch(struct evaluation *evaluation, const struct walk *walk,
                            struct walk_step *step)
{
    const struct ptx_kernel *kernel = evaluation->kernel;
    const struct ptx_instruction *branch = step->instruction;
    step->is_taken = true;
    if (*branch->guard) {
        struct ptx_number predicate = evaluate_term(evaluation, &branch->predicate);
        if (!predicate.is_known && !tests_special_case(kernel, branch->predicate.symbol))
            return SIZE_MAX;
        step->is_decided = predicate.is_known;
        step->is_taken = (predicate.is_known && (predicate.bits & 1)) != branch->negated;
    }
    if (!step->is_taken)
        return branch->index + 1;
    const struct ptx_block *target = &kernel->blocks.items[branch_target(kernel, branch)];
    return target->end && !has_visited(walk, target->first) ? target->first : SIZE_MAX;
}

static bool overwrites(const struct ptx_kernel *kernel, const struct ptx_instruction *instruction,
                       const struct walk_start *start)
{
    const struct ptx_operand *results = operand_of(instruction, 0);
    for (size_t i = 0; effect_of(kernel, instruction)->writes_first && i < results->terms.count;
         i++) {
        const struct ptx_symbol *result = results->terms.items[i].symbol;
        if (result && result == start->x)
            return true;
    }
    return false;
}

static void set_given(struct evaluation *evaluation, const struct ptx_symbol *symbol, double value,
                      unsigned bits)
{
    evaluation_set(evaluation, symbol, (struct ptx_number){real_to_bits(value, bits), 1, true});
}

/* A constant may share its register with a result, and is then set shortly before the routine. */
static void evaluate_lead_in(struct evaluation *evaluation, const struct ptx_instruction *first)
{
    const struct ptx_kernel *kernel = evaluation->kernel;
    size_t block_start = kernel->blocks.items[effect_of(kernel, first)->block].first;
    bool is_far = first->index - block_start > LONGEST_GAP;
    for (size_t at = is_far ? first->index - LONGEST_GAP : block_start; at < first->index; at++)
        evaluate(evaluation, instruction_at(kernel, at));
}

void walk_run(struct evaluation *evaluation, const struct walk_start *start, struct walk *walk)
{
    const struct ptx_kernel *kernel = evaluation->kernel;
    evaluation_restart(evaluation);
    evaluate_lead_in(evaluation, start->first);
    set_given(evaluation, start->x, walk->x, start->bits);
    walk->count = 0;
    walk->exponent = NULL;
    for (size_t at = start->first->index, gap = 0;
         at < start->first->function->end && gap++ < LONGEST_GAP && walk->count < LONGEST_WALK;) {
        const struct ptx_instruction *instruction = instruction_at(kernel, at++);
        const struct ptx_effect *effect = effect_of(kernel, instruction);
        if (effect->role == ROLE_EXIT || is_named(instruction, "brx") ||
            overwrites(kernel, instruction, start))
            return;
        set_given(evaluation, start->y, walk->y, start->bits); /* it may be loaded on the way */
        struct walk_step *step = &walk->steps[walk->count++];
        *step = (struct walk_step){.instruction = instruction, .value = NAN, .product = NAN};
        if (effect->role == ROLE_BRANCH) {
            at = follow_branch(evaluation, walk, step);
            continue;
        }
        bool has_type_of_x = instruction->types[0] && instruction->types[0]->bits == start->bits;
        if (has_type_of_x && effect->kind != METRIC_PTX_INTEGER &&
            (is_named(instruction, "fma") || is_named(instruction, "mul")))
            note_product(evaluation, start->bits, walk, step);
        struct ptx_number result = evaluate(evaluation, instruction);
        step->depth = result.depth;
        gap = result.depth ? 0 : gap;
        if (has_type_of_x && result.depth >= SHORTEST_ROUTINE && effect->role == ROLE_COMPUTE &&
            operand_register(operand_of(instruction, 0)))
            step->value = real_of(result.bits, start->bits);
    }
}
