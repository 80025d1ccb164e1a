/* Operators under the roofs, on traces that bench/traces/record.py recorded on an H100. */
#include "support/explaining.h"

static json_t *trace(const char *name)
{
    return EXPLAIN(
        arena_printf(test_arena(), SOURCE_DIR "/tests/traces/recordings/%s.json.gz", name));
}

static void nearly_all_time_is_modelled(void **state)
{
    (void)state;
    const char *const names[] = {
        "layer",     "layer-compiled", "convnet-training", "transformer-training",
        "attention", "operators"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        json_t *step = json_at(trace(names[i]), "step"), *share = NULL;
        assert_true(number_at(step, "modelled_share") >= 0.95);
        const char *part = NULL;
        double whole = 0;
        json_object_foreach(json_at(step, "shares"), part, share) whole += json_number_value(share);
        assert_near(whole, 1, 1e-6);
    }
}

static void work_is_counted_once_and_agrees_with_the_counters(void **state)
{
    (void)state;
    json_t *layer = trace("layer"), *operators = json_at(layer, "operators");
    json_t *counted = json_at(EXPLAIN(RECORDING("h100-transformer.csv")), "kernels");
    double modelled_flop = 0, counted_flop = 0, time_s = 0;
    for (size_t i = 0; i < json_array_size(operators); i++) {
        modelled_flop += number_at(json_array_get(operators, i), "flop.total");
        time_s += number_at(json_array_get(operators, i), "time_s");
    }
    for (size_t i = 0; i < json_array_size(counted); i++)
        counted_flop += number_at(json_array_get(counted, i), "flop.total");
    assert_near(number_at(layer, "step.tensor_flop"), 824633720832.0 + 68719476736.0, 0.001);
    assert_near(modelled_flop, counted_flop, 0.01);
    assert_near(time_s, 1740.29e-6, 0.005);
}

static void an_operator_has_its_shapes_and_line(void **state)
{
    (void)state;
    json_t *entry =
        item_of(trace("convnet-training"), "operators", "name", "aten::convolution_backward");
    assert_contains(string_at(entry, "shapes"), "bf16[128,");
    assert_contains(string_at(entry, "source"), "workloads.py:");
    assert_contains(string_at(entry, "source"), "(backward)");
    assert_string_equal(string_at(entry, "estimated.0"), "bytes.dram");
}

static void operators_are_selected_by_name(void **state)
{
    (void)state;
    const char *path = SOURCE_DIR "/tests/traces/recordings/layer.json.gz";
    assert_int_equal(
        json_array_size(json_at(EXPLAIN(path, "--kernel", "aten::addmm"), "operators")), 3);
    /* Four products, with the copy and the bias add that one strided input costs. */
    assert_int_equal(
        json_array_size(json_at(EXPLAIN(path, "--kernel", "aten::linear"), "operators")), 6);
    assert_status(HEADROOM("explain", path, "--kernel", "aten::none"), 2);
}

static void a_large_product_is_not_told_to_grow(void **state)
{
    (void)state;
    json_t *entry = item_of(trace("gpt2-compiled"), "operators", "shapes",
                            "bf16[3072], bf16[8192,768], bf16[768,3072], bf16[8192,3072]");
    assert_contains(string_at(entry, "verdict"), "large enough");
}

static double predicted(const json_t *analysis, const char *id)
{
    json_t *finding = item_of(analysis, "step.findings", "id", id);
    return number_at(finding ? finding : item_of(analysis, "operators.0.findings", "id", id),
                     "speedup");
}

static void findings_predict_what_their_advice_gains(void **state)
{
    (void)state;
    const char *const pairs[][2] = {{"fusable", "fusable"},
                                    {"strided", "uncoalesced"},
                                    {"tf32", "no-tensor-cores"},
                                    {"padding", "no-tensor-cores"},
                                    {"launches", "launch-overhead"}};
    for (size_t i = 0; i < COUNT_OF(pairs); i++) {
        json_t *before = trace(arena_printf(test_arena(), "%s-before", pairs[i][0]));
        json_t *after = trace(arena_printf(test_arena(), "%s-after", pairs[i][0]));
        assert_near(predicted(before, pairs[i][1]),
                    number_at(before, "step.typical_s") / number_at(after, "step.gpu_s"), 0.25);
        assert_false(known(predicted(after, pairs[i][1])));
    }
    assert_contains(string_at(trace("stall"), "step.findings.0.evidence"), "next_batch");
}

static void a_trace_without_shapes_gives_times_and_the_line_to_change(void **state)
{
    (void)state;
    json_t *analysis = EXPLAIN(shared_file("profiles/traces/hta-alexnet.json.gz"));
    assert_contains(string_at(analysis, "step.command"), "record_shapes=True");
    assert_true(json_is_null(json_at(analysis, "operators.0.flop.total")));
    assert_near(number_at(analysis, "roofs.fp32.rate"), 19.5e12, 0.01);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(nearly_all_time_is_modelled),
        cmocka_unit_test(work_is_counted_once_and_agrees_with_the_counters),
        cmocka_unit_test(an_operator_has_its_shapes_and_line),
        cmocka_unit_test(operators_are_selected_by_name),
        cmocka_unit_test(a_large_product_is_not_told_to_grow),
        cmocka_unit_test(findings_predict_what_their_advice_gains),
        cmocka_unit_test(a_trace_without_shapes_gives_times_and_the_line_to_change),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
