#include "record/saved.h"
#include "support/explaining.h"

#define HEADER                                                                                     \
    "ID,Kernel Name,Grid Size,Device,dram__bytes_read.sum,dram__bytes_write.sum,"                  \
    "gpu__time_duration.sum\n,,,,byte,byte,ns\n"
#define H100 ",NVIDIA H100 80GB HBM3,"
#define COMPARE(...) json_of_run(HEADROOM("compare", "--json", __VA_ARGS__))

static const char *old_run(void)
{
    return test_file("old.csv", HEADER "0,tile<16>(float *),64" H100 "900000000,0,300000\n"
                                       "1,steady(),64" H100 "600000000,0,200000\n"
                                       "2,gone(),64" H100 "1000,0,50000\n");
}

static const char *new_run(void)
{
    return test_file("new.csv", HEADER "0,tile<32>(float *),32" H100 "1800000000,0,600000\n"
                                       "1,steady(),64" H100 "600000000,0,200900\n"
                                       "2,new|one(),64" H100 "1000,0,70000\n");
}

static void kernels_are_matched_past_grids_and_templates(void **state)
{
    (void)state;
    json_t *comparison = COMPARE(old_run(), new_run());
    json_t *tile = item_of(comparison, "kernels", "name", "tile");
    assert_string_equal(string_at(tile, "outcome"), "worse");
    assert_near(number_at(tile, "time_change"), 1, 1e-9);
    assert_near(number_at(tile, "dram_bytes_change"), 1, 1e-9);
    assert_contains(string_at(tile, "reason"), "DRAM");
    assert_string_equal(string_at(item_of(comparison, "kernels", "name", "steady"), "outcome"),
                        "noise");
    assert_string_equal(string_at(item_of(comparison, "kernels", "name", "gone"), "outcome"),
                        "went");
    assert_string_equal(string_at(item_of(comparison, "kernels", "name", "new"), "outcome"),
                        "came");
    assert_contains(HEADROOM("compare", old_run(), new_run(), "--markdown").out, "new\\|one");
}

static void fail_over_sets_the_exit_status(void **state)
{
    (void)state;
    assert_status(HEADROOM("compare", old_run(), new_run(), "--fail-over", "50"), 1);
    assert_status(HEADROOM("compare", old_run(), new_run(), "--fail-over", "150"), 0);
    assert_status(HEADROOM("compare", new_run(), old_run(), "--fail-over", "5"), 0);
    assert_status(HEADROOM("compare", old_run(), new_run(), "--fail-over", "much"), 2);
    assert_status(HEADROOM("compare", old_run(), (SOURCE_DIR "/data/machines/h100.json")), 2);
}

static void an_unknown_time_neither_passes_a_limit_nor_counts_as_a_gain(void **state)
{
    (void)state;
    const char *untimed =
        test_file("untimed.csv", HEADER "0,tile<16>(float *),64" H100 "900000000,0,300000\n"
                                        "1,steady(),64" H100 "600000000,0,nan\n"
                                        "2,gone(),64" H100 "1000,0,50000\n");
    json_t *comparison = COMPARE(old_run(), untimed);
    assert_near(number_at(comparison, "old.time_s"), 350e-6, 1e-9);
    assert_near(number_at(comparison, "summary.time_change"), 0, 0);
    assert_status(HEADROOM("compare", old_run(), untimed, "--fail-over", "5"), 2);
    assert_status(HEADROOM("compare", untimed, old_run(), "--fail-over", "5"), 2);

    const char *cut =
        test_file("cut.csv", HEADER "0,steady(),64" H100 "600000000,0,1000\n1,gone(),6");
    assert_status(HEADROOM("compare", old_run(), cut), 0);
    assert_status(HEADROOM("compare", old_run(), cut, "--fail-over", "5"), 2);
}

static void a_pipe_is_read_as_its_file_is(void **state)
{
    (void)state;
    const char *whole = "gzip <\"$2\" | \"$1\" compare \"$2\" - --fail-over 5";
    const char *cut = "gzip <\"$2\" | head -c -6 | \"$1\" compare \"$2\" - --fail-over 5";
    assert_status(RUN("sh", "-c", whole, "sh", (HEADROOM_BINARY), old_run()), 0);
    assert_status(RUN("sh", "-c", cut, "sh", (HEADROOM_BINARY), old_run()), 2);
}

static void a_folder_passes_a_limit_only_if_every_record_was_checked(void **state)
{
    (void)state;
    const char *whole = HEADER "0,first(),64" H100 "0,0,1000\n1,second(),64" H100 "0,0,1000\n";
    const char *const spoilt[][2] = {
        {"gate/2.csv", HEADER "0,first(),64" H100 "0,0,1000\n1,second(),64" H100 "0,0,nan\n"},
        {"gate/2.csv", HEADER "0,first(),64" H100 "0,0,1000\n1,second(),6"},
        {"gate/2.json", "{\"format\":\"headroom-profile\",\"vers"},
    };
    test_file("gate/0.csv", whole);
    test_file("gate/1.csv", whole);
    test_file("gate/notes.txt", "Two ranks.\n");
    for (size_t i = 0; i < COUNT_OF(spoilt); i++) {
        assert_status(HEADROOM("compare", test_path("gate"), "--fail-over", "5"), 0);
        const char *path = test_file(spoilt[i][0], spoilt[i][1]);
        assert_status(HEADROOM("compare", test_path("gate")), 0);
        struct run run = HEADROOM("compare", test_path("gate"), "--fail-over", "5");
        assert_status(run, 2);
        assert_contains(run.err, "could not check");
        assert_int_equal(remove(path), 0);
    }
}

static void a_finding_that_the_other_profile_cannot_see_is_not_gone(void **state)
{
    (void)state;
    json_t *whole = kernel_named(EXPLAIN(ZOO), "bank_conflict");
    const char *times = test_file(
        "times.csv", arena_printf(test_arena(), HEADER "0,\"%s\",64" H100 "1000,0,500000\n",
                                  string_at(whole, "name")));
    json_t *change = item_of(COMPARE(ZOO, times), "kernels", "name", "bank_conflict");
    assert_string_equal(string_at(change, "findings_not_measured.0"), "bank-conflicts");
    assert_int_equal(json_array_size(json_at(change, "findings_went")), 0);
    assert_lacks(string_at(change, "reason"), "gone");
}

static void a_fix_is_told_without_findings_that_have_no_gain(void **state)
{
    (void)state;
    const char *out = HEADROOM("compare", ORBITS, ORBITS_FIXED).out;
    assert_contains(out, "(-41.9%), 1.72x faster.");
    assert_contains(out, "slow-math is gone");
    assert_lacks(out, "New findings");
    assert_lacks(out, "DRAM:");
    assert_contains(HEADROOM("compare", ORBITS_FIXED, ORBITS).out, "slow-math is new");
}

static void two_steps_are_compared_whole(void **state)
{
    (void)state;
    const char *before = SOURCE_DIR "/tests/traces/recordings/launches-before.json.gz";
    const char *after = SOURCE_DIR "/tests/traces/recordings/launches-after.json.gz";
    assert_near(number_at(COMPARE(before, after), "summary.step_change") + 1,
                number_at(EXPLAIN(after), "step.typical_s") /
                    number_at(EXPLAIN(before), "step.typical_s"),
                1e-6);
}

static void another_card_is_warned_of(void **state)
{
    (void)state;
    json_t *comparison = COMPARE(ZOO, RECORDING("h200-zoo-legacy-roofs.csv"));
    assert_contains(string_at(comparison, "warnings.0"), "H200");
}

/* The bundled H100, with each rate off by up to 1%, and tensor rates scaled. */
static const char *save_card(const char *folder, int number, double tensor_share, double power_w)
{
    struct machine card = *bundled_find(NULL, test_arena());
    struct error error;
    card.studies.count = 0;
    card.gpu.host = arena_printf(test_arena(), "node%d", number);
    card.conditions.power_limit_w = power_w;
    for (int id = 0; id < CEILING_COUNT; id++)
        card.ceilings[id].rate *=
            (1 + 0.01 * sin(number * 31 + id)) * (id >= CEILING_FIRST_TENSOR ? tensor_share : 1);
    const char *path = test_path(arena_printf(test_arena(), "%s/%d.json", folder, number));
    json_t *record = machine_to_json(&card);
    assert_true(json_save(record, path, &error));
    json_decref(record);
    return path;
}

static void a_fleet_names_its_outliers_and_nothing_else(void **state)
{
    (void)state;
    for (int number = 0; number < 100; number++)
        save_card("fleet", number, 1, 700);
    assert_status(RUN("cp", (SOURCE_DIR "/data/machines/h200.json"), test_path("fleet")), 0);
    json_t *healthy = COMPARE(test_path("fleet"), "--fail-over", "1");
    assert_int_equal(json_array_size(json_at(healthy, "groups")), 2);
    assert_int_equal(json_array_size(json_at(healthy, "outliers")), 0);

    const char *slow = save_card("fleet", 100, 0.8, 400);
    test_file("fleet/damaged.json", "{\"format\":\"headroom-machine\",\"vers");
    json_t *fleet = COMPARE(test_path("fleet"));
    assert_near(number_at(fleet, "summary.outlying_cards"), 1, 0);
    assert_string_equal(string_at(fleet, "outliers.0.host"), "node100");
    assert_near(number_at(fleet, "outliers.0.distance"), -0.2, 0.06);
    assert_contains(string_at(fleet, "outliers.0.cause"), "power limit 400 W");
    assert_near(number_at(fleet, "summary.skipped"), 1, 0);
    assert_contains(string_at(fleet, "skipped.0.path"), "damaged.json");
    assert_status(HEADROOM("compare", test_path("fleet/0.json"), slow, "--fail-over", "10"), 1);
}

static void a_straggler_is_named_with_its_kernel(void **state)
{
    (void)state;
    for (int rank = 0; rank < 4; rank++)
        test_file(arena_printf(test_arena(), "ranks/%d.csv", rank),
                  arena_printf(test_arena(),
                               HEADER "0,gemm(),64" H100 "0,0,%d\n1,relu(),64" H100
                                      "0,0,100000\n2,ncclDevKernel_AllReduce(),8" H100 "0,0,%d\n",
                               rank == 2 ? 900000 : 500000, rank == 2 ? 50000 : 450000));
    json_t *ranks = COMPARE(test_path("ranks"));
    assert_near(number_at(ranks, "summary.stragglers"), 1, 0);
    assert_contains(string_at(ranks, "stragglers.0.path"), "2.csv");
    assert_contains(string_at(ranks, "stragglers.0.kernels.0.name"), "gemm");
}

static void a_rank_that_the_others_wait_for_is_late(void **state)
{
    (void)state;
    for (int rank = 0; rank < 4; rank++)
        test_file(arena_printf(test_arena(), "ranks/%d.csv", rank),
                  arena_printf(test_arena(),
                               HEADER "0,gemm(),64" H100
                                      "0,0,500000\n1,ncclDevKernel_AllReduce(),8" H100 "0,0,%d\n",
                               rank == 1 ? 50000 : 450000));
    json_t *ranks = COMPARE(test_path("ranks"));
    assert_near(number_at(ranks, "summary.stragglers"), 1, 0);
    assert_contains(string_at(ranks, "stragglers.0.path"), "1.csv");
}

static void two_traces_are_compared_by_operator(void **state)
{
    (void)state;
    json_t *comparison = COMPARE((SOURCE_DIR "/tests/traces/recordings/tf32-before.json.gz"),
                                 (SOURCE_DIR "/tests/traces/recordings/tf32-after.json.gz"));
    assert_string_equal(string_at(comparison, "operators.0.outcome"), "better");
    assert_string_equal(string_at(comparison, "operators.0.findings_went.0"), "no-tensor-cores");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(kernels_are_matched_past_grids_and_templates),
        cmocka_unit_test(fail_over_sets_the_exit_status),
        cmocka_unit_test(an_unknown_time_neither_passes_a_limit_nor_counts_as_a_gain),
        cmocka_unit_test(a_finding_that_the_other_profile_cannot_see_is_not_gone),
        cmocka_unit_test(a_fix_is_told_without_findings_that_have_no_gain),
        cmocka_unit_test(two_steps_are_compared_whole),
        cmocka_unit_test(another_card_is_warned_of),
        cmocka_unit_test(a_fleet_names_its_outliers_and_nothing_else),
        cmocka_unit_test(a_pipe_is_read_as_its_file_is),
        cmocka_unit_test(a_folder_passes_a_limit_only_if_every_record_was_checked),
        cmocka_unit_test(a_straggler_is_named_with_its_kernel),
        cmocka_unit_test(a_rank_that_the_others_wait_for_is_late),
        cmocka_unit_test(two_traces_are_compared_by_operator),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
