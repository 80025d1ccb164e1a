/* `profile` with the real tracer, in a program whose CUPTI plays back a real run of
 * programs/known_work.cu. See standin/. */
#include "support/explaining.h"

#include <unistd.h>

#define STANDIN BUILD_DIR "/standin-cupti"
#define APP (STANDIN "/app")
#define BINARY (BUILD_DIR "/headroom")
#define NCU (SOURCE_DIR "/tests/collect/standin-ncu.sh")
#define RECORDINGS SOURCE_DIR "/tests/collect/recordings/sampled"
#define PROFILE(...)                                                                               \
    HEADROOM("profile", "--gpu", "h100 sxm", "--json", "--no-experiments", "-o",                   \
             test_path("run.json"), __VA_ARGS__)
/* Leaves a wire file as a tracer would. */
#define LEAVE(path) "sh", "-c", "cp \"$0\" \"$HEADROOM_TRACE_FOLDER/1-1.trace\"", (path)

#define ELEMENTS ((double)(1 << 24))

static int set_up(void **state)
{
    (void)state;
    unsetenv("STANDIN_FAULT");
    unsetenv("STANDIN_OLD_CUPTI");
    setenv("STANDIN_RECORDING", RECORDINGS, 1);
    setenv("STANDIN_CUBIN", STANDIN "/known_work.cubin", 1);
    setenv("STANDIN_CALLS", test_file("calls", ""), 1);
    /* Any ncu that profile looks for is the stand-in, which notes its calls. */
    RUN("mkdir", "-p", test_path("toolkit/bin"));
    test_file("toolkit/bin/ncu", arena_printf(test_arena(), "#!/bin/sh\nexec '%s' \"$@\"\n", NCU));
    setenv("PATH", arena_printf(test_arena(), "%s:/usr/bin:/bin", test_path("toolkit/bin")), 1);
    return RUN("chmod", "+x", test_path("toolkit/bin/ncu")).status;
}

static bool has_evidence(const json_t *kernel, const char *source)
{
    const json_t *sources = json_at(kernel, "evidence");
    for (size_t i = 0; i < json_array_size(sources); i++)
        if (strcmp(json_string_value(json_array_get(sources, i)), source) == 0)
            return true;
    return false;
}

static void assert_same_kernels(const json_t *one, const json_t *other)
{
    assert_int_equal(json_array_size(json_at(one, "kernels")), 10);
    assert_true(json_equal(json_at(one, "kernels"), json_at(other, "kernels")));
    assert_true(json_equal(json_at(one, "ranges"), json_at(other, "ranges")));
}

static json_t *analysis_of_recording(void)
{
    return json_of_run(PROFILE("--one-run", "--", LEAVE(RECORDINGS "/times.trace")));
}

static void the_tracer_writes_what_it_wrote_on_the_gpu(void **state)
{
    (void)state;
    assert_same_kernels(json_of_run(PROFILE("--one-run", "--", APP)), analysis_of_recording());
}

static void samples_give_the_known_bytes_and_start_no_ncu(void **state)
{
    (void)state;
    json_t *analysis = json_of_run(PROFILE("--", APP));
    assert_string_equal(test_read(test_path("calls")), "");
    json_t *in_graph = kernel_named(analysis, "in_graph");
    assert_near(number_at(in_graph, "bytes.dram_read"), 3 * 4 * ELEMENTS, 0.1);
    assert_near(number_at(in_graph, "bytes.l2"), 3 * 8 * ELEMENTS, 0.05);
    assert_string_equal(string_at(in_graph, "bound"), "dram");
    assert_string_equal(string_at(kernel_named(analysis, "banks<32>"), "findings.0.id"),
                        "bank-conflicts");
    for (size_t i = 0; i < json_array_size(json_at(analysis, "kernels")); i++) {
        json_t *kernel = json_array_get(json_at(analysis, "kernels"), i);
        assert_true(has_evidence(kernel, "samples") && has_evidence(kernel, "stalls"));
        assert_true(number_at(kernel, "headroom") >= 1);
    }
    assert_contains(HEADROOM("explain", test_path("run.json"), "--why").out,
                    "headroom profile --counters -- ");
    json_t *record = test_json(test_read(test_path("run.json")));
    assert_true(json_array_size(json_at(record, "courses.0.series.sm_active")) > 10);

    /* A record can come from anyone, and its command is offered for pasting. */
    json_object_set_new(json_at(record, "collection"), "command", json_string("./app; reboot"));
    assert_int_equal(json_dump_file(record, test_path("sent.json"), 0), 0);
    assert_contains(HEADROOM("explain", test_path("sent.json"), "--why").out,
                    "headroom profile --counters -- APP ARGS\n");
}

/* The training step of bench/profile/step.py. */
static void a_librarys_flops_are_estimated_from_the_tensor_pipe(void **state)
{
    (void)state;
    json_t *analysis = json_of_run(PROFILE("--one-run", "--", LEAVE(RECORDINGS "/step.trace")));
    double products = 0, attention = 0;
    for (size_t i = 0; i < json_array_size(json_at(analysis, "kernels")); i++) {
        json_t *kernel = json_array_get(json_at(analysis, "kernels"), i);
        if (number_at(kernel, "time_share") > 0.001)
            assert_true(number_at(kernel, "headroom") >= 1);
        if (strstr(string_at(kernel, "name"), "nvjet"))
            products += number_at(kernel, "flop.tensor_bf16");
        if (strstr(string_at(kernel, "name"), "flash_fprop"))
            attention += number_at(kernel, "flop.tensor_fp16");
    }
    const double tokens = 16 * 512, width = 1024, weights = 24 * 12 * width * width + width * 8192;
    assert_near(products, 6 * tokens * weights, 0.03);
    assert_near(attention, 24 * 4 * tokens * 512 * width, 0.05);
    assert_contains(json_string_value(json_at(kernel_named(analysis, "nvjet"), "estimated.0")),
                    "flop");
}

static void stalls_lead_to_the_line_and_its_text(void **state)
{
    (void)state;
    if (access(STANDIN "/known_work.cubin", R_OK) != 0)
        skip();
    json_t *analysis = json_of_run(PROFILE("--", APP));
    json_t *triad = kernel_named(analysis, "triad");
    assert_true(number_at(triad, "stalls.long_scoreboard") > 0.7);
    assert_contains(string_at(triad, "lines.0.file"), "known_work.cu");
    assert_near(number_at(triad, "lines.0.line"), 19, 0);
    assert_string_equal(string_at(triad, "lines.0.stall"), "long_scoreboard");
    assert_true(number_at(kernel_named(analysis, "banks<32>"), "stalls.mio_throttle") > 0.5);
    assert_contains(HEADROOM("explain", test_path("run.json"), "--kernel", "strided").out,
                    "a[thread()] = b[thread() * 32];");
}

static void a_refusal_takes_one_line_and_leaves_the_best_source(void **state)
{
    (void)state;
    const struct {
        const char *fault, *reason;
        bool ncu, stalls;
    } cases[] = {
        {"denied", "(ERR_NVGPUCTRPERM;", false, false},
        {"busy", "busy with another profiler or process, or with DCGM. Going on with ncu.", true,
         false},
        {"mig", "unsupported under MIG. Going on with ncu.", true, true},
        {"volta", "before Turing. Going on with ncu.", true, true},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        setenv("STANDIN_FAULT", cases[i].fault, 1);
        test_file("calls", "");
        struct run run = PROFILE("--", APP);
        json_t *triad = kernel_named(json_of_run(run), "triad");
        assert_contains(run.err, cases[i].reason);
        assert_false(has_evidence(triad, "samples"));
        assert_int_equal(has_evidence(triad, "counters"), cases[i].ncu);
        assert_int_equal(has_evidence(triad, "stalls"), cases[i].stalls);
        assert_int_equal(*test_read(test_path("calls")) != 0, cases[i].ncu);
    }
}

static void flags_keep_sampling_out(void **state)
{
    (void)state;
    const char *const flags[] = {"--counters", "--no-counters"};
    for (size_t i = 0; i < COUNT_OF(flags); i++) {
        json_t *triad = kernel_named(json_of_run(PROFILE(flags[i], "--", APP)), "triad");
        assert_false(has_evidence(triad, "samples") || has_evidence(triad, "stalls"));
        assert_int_equal(has_evidence(triad, "counters"), i == 0);
    }
}

static void sampling_goes_on_after_an_overflow(void **state)
{
    (void)state;
    setenv("STANDIN_FAULT", "overflow", 1);
    assert_true(has_evidence(kernel_named(json_of_run(PROFILE("--one-run", "--", APP)), "triad"),
                             "samples"));
}

static void a_kernel_that_waits_for_the_host_ends_the_stalls_and_not_the_run(void **state)
{
    (void)state;
    setenv("STANDIN_FAULT", "waits", 1);
    struct run run = PROFILE("--", APP);
    assert_contains(run.err, "waited for the host");
    assert_true(has_evidence(kernel_named(json_of_run(run), "triad"), "stalls"));
    assert_false(has_evidence(kernel_named(json_of_run(run), "strided"), "stalls"));
}

static void a_crash_loses_neither_times_nor_samples(void **state)
{
    (void)state;
    struct run run = PROFILE("--one-run", "--", APP, "abort");
    assert_status(run, 4);
    assert_same_kernels(test_json(run.out), analysis_of_recording());
}

static void losses_and_other_profilers_are_told(void **state)
{
    (void)state;
    setenv("STANDIN_FAULT", "dropped", 1);
    assert_contains(PROFILE("--one-run", "--", APP).err, "CUPTI lost, are left out: 5.");
    setenv("STANDIN_FAULT", "subscribed", 1);
    struct run run = PROFILE("--one-run", "--", APP);
    assert_status(run, 3);
    assert_contains(run.err, "already under another profiler");
}

static void another_version_of_the_wire_format_is_refused(void **state)
{
    (void)state;
    const char *recording = strchr(test_read(RECORDINGS "/times.trace"), '\n') + 1;
    const char *const starts[][2] = {{"", "writes version 1 "}, {"version\t99\t\n", "version 99 "}};
    for (size_t i = 0; i < COUNT_OF(starts); i++) {
        const char *path =
            test_file("other", arena_printf(test_arena(), "%s%s", starts[i][0], recording));
        struct run run = PROFILE("--one-run", "--", LEAVE(path));
        assert_status(run, 3);
        assert_contains(run.err, starts[i][1]);
    }
}

#define CALL(how, ...)                                                                             \
    RUN(APP, how, BINARY, "profile", "--caller", "99", "--gpu", "h100 sxm", "-o",                  \
        test_path("run.json"), __VA_ARGS__)

static json_t *saved_analysis(void)
{
    return json_of_run(HEADROOM("explain", "--gpu", "h100 sxm", "--json", test_path("run.json")));
}

/* The second time, another profiler has the subscription, as PyTorch's keeps it. */
static void a_caller_makes_both_runs_again_and_again(void **state)
{
    (void)state;
    for (int subscribed = 0; subscribed < 2; subscribed++) {
        setenv("STANDIN_FAULT", subscribed ? "subscribed" : "", 1);
        struct run run = CALL("call-twice", "--", "step");
        assert_status(run, 0);
        assert_contains(run.err, "0 attached\n");
        json_t *last = saved_analysis();
        assert_near(number_at(last, "launches"), 18, 0);
        json_t *in_graph = kernel_named(last, "in_graph");
        assert_true(has_evidence(in_graph, "samples") && has_evidence(in_graph, "stalls"));
    }
}

static void a_caller_is_never_run_under_ncu_or_patched(void **state)
{
    (void)state;
    setenv("STANDIN_FAULT", "busy", 1);
    struct run run = CALL("call", "--", "step");
    assert_status(run, 0);
    const char *record = test_read(test_path("run.json"));
    assert_contains(record, "Counters were not sampled");
    assert_null(strstr(record, "patched"));
    assert_string_equal(test_read(test_path("calls")), "");
    assert_status(CALL("call", "--counters", "--", "step"), 2);
    assert_contains(PROFILE("--caller", "99", "--", "step").err, "names no open socket");
}

static void a_caller_that_hangs_up_keeps_what_it_recorded(void **state)
{
    (void)state;
    setenv("STANDIN_FAULT", "hangs-up", 1);
    assert_status(CALL("call", "--", "step"), 4);
    assert_false(has_evidence(kernel_named(saved_analysis(), "in_graph"), "stalls"));
}

static void an_old_cupti_is_not_taken_from_another_profiler(void **state)
{
    (void)state;
    setenv("STANDIN_FAULT", "subscribed", 1);
    setenv("STANDIN_OLD_CUPTI", "1", 1);
    struct run run = CALL("call", "--", "step");
    assert_status(run, 3);
    assert_contains(run.err, "already under another profiler");
}

#define TEST(name) cmocka_unit_test_setup(name, set_up)

int main(void)
{
    if (access(APP, X_OK) != 0)
        return EXIT_SKIPPED;
    const struct CMUnitTest tests[] = {
        TEST(the_tracer_writes_what_it_wrote_on_the_gpu),
        TEST(samples_give_the_known_bytes_and_start_no_ncu),
        TEST(a_librarys_flops_are_estimated_from_the_tensor_pipe),
        TEST(stalls_lead_to_the_line_and_its_text),
        TEST(a_refusal_takes_one_line_and_leaves_the_best_source),
        TEST(flags_keep_sampling_out),
        TEST(sampling_goes_on_after_an_overflow),
        TEST(a_kernel_that_waits_for_the_host_ends_the_stalls_and_not_the_run),
        TEST(a_crash_loses_neither_times_nor_samples),
        TEST(losses_and_other_profilers_are_told),
        TEST(another_version_of_the_wire_format_is_refused),
        TEST(a_caller_makes_both_runs_again_and_again),
        TEST(a_caller_is_never_run_under_ncu_or_patched),
        TEST(a_caller_that_hangs_up_keeps_what_it_recorded),
        TEST(an_old_cupti_is_not_taken_from_another_profiler),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
