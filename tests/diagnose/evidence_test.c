/* How the readings of a close look are weighed, on records that are written for the purpose. */
#include "support/explaining.h"

/* A kernel of 1 ms on an H100, whose shared memory is 90% full with 8-way conflicts. */
#define CONFLICTED                                                                                 \
    "'shared_requests':3e7,'shared_wavefronts':2.35e8,'shared_conflicts':2.05e8,'flop_fp32':0"

/* Single quotes stand for double ones. */
static json_t *kernel_with(const char *name, const char *readings)
{
    char *record = arena_printf(
        test_arena(),
        "{'format':'headroom-profile','version':2,'collection':{'tool':'tracer'},"
        "'gpus':[{'name':'NVIDIA H100 80GB HBM3','capability':90,'sms':132}],"
        "'launches':[{'name':'%s','weight':1,'gpu':0,'start_s':0,'grid':[10560,1,1],'block':[256,1,"
        "1],"
        "'sources':['timing','samples'],'look':0,'metrics':{'time_s':1e-3,'dram_bytes':3e8,"
        "'busy_issue':0.1,'busy_tensor':0,'registers':32,'flop_fp64':7},'estimated':['flop_fp64']}]"
        ","
        "'looks':[{'readings':[%s]}],'source_text':[{'file':'k.cu','line':7,'text':'x = "
        "tile[i];'}]}",
        name, readings);
    for (char *at = record; (at = strchr(at, '\''));)
        *at = '"';
    return json_at(EXPLAIN(test_file("record.json", record)), "kernels.0");
}

static json_t *kernel_tried(const char *experiment)
{
    return kernel_with("k", arena_printf(test_arena(),
                                         "{'source':'twins','metrics':{'time_s':1e-3," CONFLICTED
                                         "},'experiments':[{'id':'banks','unchanged_s':1e-3,%s}]}",
                                         experiment));
}

static void an_exact_count_outranks_an_estimate_and_the_timed_run_its_equals(void **state)
{
    (void)state;
    json_t *kernel = kernel_with(
        "k", "{'source':'twins','metrics':{'time_s':1.2e-3,'flop_fp64':5,'dram_bytes':1}}");
    assert_near(number_at(kernel, "flop.fp64"), 5, 0);
    assert_near(number_at(kernel, "bytes.dram"), 3e8, 0);
    assert_near(number_at(kernel, "time_s"), 1e-3, 0);
    assert_string_equal(string_at(kernel, "evidence.2"), "twins");
}

static void samples_that_cannot_be_a_short_kernels_own_are_dropped(void **state)
{
    (void)state;
    json_t *analysis =
               EXPLAIN((SOURCE_DIR "/bench/diagnosis/classic/recordings/h100/profile.json.gz")),
           *kernel;
    assert_null(json_string_value(json_object_get(analysis, "warning")));
    size_t i, dropped = 0;
    json_array_foreach(json_at(analysis, "kernels"), i, kernel)
    {
        double bytes = json_number_value(json_at(kernel, "bytes.dram"));
        assert_true(bytes == 0 || (bytes >= 1 && bytes / number_at(kernel, "time_s") < 4.2e12));
        const char *caveat = json_string_value(json_array_get(json_at(kernel, "caveats"), 0));
        dropped += caveat && strstr(caveat, "too short for the samples");
    }
    assert_true(dropped > 0);
}

static void a_look_at_a_launch_with_other_work_is_left_out(void **state)
{
    (void)state;
    json_t *kernel =
        kernel_with("k", "{'source':'twins','metrics':{'time_s':5e-3," CONFLICTED "}}");
    assert_lacks(findings_of(kernel), "bank-conflicts");
    assert_contains(string_at(kernel, "caveats.0"), "5.00 ms");
}

static void an_experiment_gives_the_gain_and_its_line(void **state)
{
    (void)state;
    json_t *kernel = kernel_tried("'time_s':5e-4,'file':'k.cu','line':7");
    assert_string_equal(string_at(kernel, "findings.0.id"), "bank-conflicts");
    assert_string_equal(string_at(kernel, "findings.0.basis"), "measured");
    assert_near(number_at(kernel, "findings.0.speedup"), 2, 1e-9);
    assert_string_equal(string_at(kernel, "findings.0.source"), "k.cu:7");
    assert_string_equal(string_at(kernel, "verdict"), "Bank conflicts take half of it.");
    assert_near(number_at(item_of(kernel, "breakdown", "cause", "bank-conflicts"), "share"), 0.5,
                1e-9);
    assert_near(
        number_at(kernel_tried("'time_s':5.5e-4,'control_s':1.1e-3"), "experiments.0.speedup"), 2,
        1e-9);
}

static void a_twin_that_passes_the_least_time_is_capped_and_no_measurement(void **state)
{
    (void)state;
    json_t *kernel = kernel_tried("'time_s':1e-5");
    assert_near(number_at(kernel, "findings.0.speedup"), 0.9 * number_at(kernel, "headroom"), 1e-9);
    assert_string_equal(string_at(kernel, "findings.0.basis"), "estimated");
}

static void only_a_whole_experiment_clears_its_cause(void **state)
{
    (void)state;
    json_t *cleared = kernel_tried("'time_s':0.99e-3");
    assert_lacks(findings_of(cleared), "bank-conflicts");
    assert_string_equal(string_at(cleared, "cleared.0"), "Bank conflicts (1.01x without them).");
    assert_contains(string_at(cleared, "command"), "--counters");
    const char *const untelling[] = {"'time_s':0.99e-3,'coverage':0.3", "'failure':'It faulted.'",
                                     "'time_s':2e-3,'control_s':2e-3"};
    for (size_t i = 0; i < COUNT_OF(untelling); i++) {
        json_t *kernel = kernel_tried(untelling[i]);
        assert_string_equal(string_at(kernel, "findings.0.id"), "bank-conflicts");
        assert_string_equal(string_at(kernel, "findings.0.basis"), "estimated");
    }
}

static void stalls_and_lines_come_costliest_first(void **state)
{
    (void)state;
    json_t *kernel = kernel_with(
        "k", "{'source':'stalls','metrics':{'stall_barrier':0.6,'stall_wait':0.4},'lines':["
             "{'file':'k.cu','line':3,'metric':'stall_wait','value':0.3},"
             "{'file':'k.cu','line':7,'metric':'stall_wait','value':0.1},"
             "{'file':'k.cu','line':7,'metric':'stall_barrier','value':0.6}]}");
    assert_near(number_at(kernel, "stalls.barrier"), 0.6, 0);
    assert_near(number_at(kernel, "lines.0.share"), 0.7, 1e-9);
    assert_string_equal(string_at(kernel, "lines.0.stall"), "barrier");
    assert_string_equal(string_at(kernel, "lines.0.text"), "x = tile[i];");
    assert_string_equal(string_at(kernel, "findings.0.id"), "barriers");
    assert_string_equal(string_at(kernel, "findings.0.source"), "k.cu:7");
}

static void a_librarys_kernel_gets_no_advice_on_its_code(void **state)
{
    (void)state;
    json_t *kernel =
        kernel_with("nvjet_tst_128x256", "{'source':'stalls','metrics':{'stall_barrier':1}}");
    assert_string_equal(findings_of(kernel), "");
    assert_contains(string_at(kernel, "advice"), "NVIDIA's libraries");
}

static void a_kernel_that_does_nothing_reuses_nothing(void **state)
{
    (void)state;
    json_t *kernel = kernel_with(
        "k", "{'source':'twins','metrics':{'time_s':1e-3,'load_bytes':0,'store_bytes':0,"
             "'read_footprint_bytes':0,'write_footprint_bytes':0}}");
    assert_lacks(findings_of(kernel), "poor-reuse");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_exact_count_outranks_an_estimate_and_the_timed_run_its_equals),
        cmocka_unit_test(samples_that_cannot_be_a_short_kernels_own_are_dropped),
        cmocka_unit_test(a_look_at_a_launch_with_other_work_is_left_out),
        cmocka_unit_test(an_experiment_gives_the_gain_and_its_line),
        cmocka_unit_test(a_twin_that_passes_the_least_time_is_capped_and_no_measurement),
        cmocka_unit_test(only_a_whole_experiment_clears_its_cause),
        cmocka_unit_test(stalls_and_lines_come_costliest_first),
        cmocka_unit_test(a_librarys_kernel_gets_no_advice_on_its_code),
        cmocka_unit_test(a_kernel_that_does_nothing_reuses_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
