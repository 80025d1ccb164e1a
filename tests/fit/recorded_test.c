/* The fits, run again on the points of both GPUs' recordings. */
#include "fit/conclusions.h"
#include "import/machine_file.h"
#include "support/testing.h"

static struct study refit(const struct machine *machine, const char *id,
                          void (*conclude)(struct study *, const struct machine *))
{
    struct study study = {.arena = test_arena(), .series = machine_study(machine, id)->series};
    conclude(&study, machine);
    return study;
}

static void both_cards_give_their_plateaus_latency_and_fetch(void **state)
{
    (void)state;
    const char *const paths[] = {SOURCE_DIR "/data/machines/h100.json",
                                 SOURCE_DIR "/data/machines/h200.json"};
    for (size_t i = 0; i < COUNT_OF(paths); i++) {
        machine_list machines = {0};
        struct error error;
        assert_true(import_machine_file(paths[i], &machines, test_arena(), &error));
        const struct machine *card = machines.items[0];
        struct study sweep = refit(card, "size_sweep", conclude_size_sweep);
        assert_near(study_figure(&sweep, "dram_read_rate"), card->ceilings[CEILING_DRAM_READ].rate,
                    0.02);
        assert_near(study_figure(&sweep, "l2_read_rate"), card->ceilings[CEILING_L2_READ].rate,
                    0.07);
        assert_near(study_figure(&sweep, "l2_read_to_bytes"), 0.57 * card->gpu.l2_bytes, 0.25);
        assert_false(known(study_figure(&sweep, "sag_rate")));
        struct study flight = refit(card, "bytes_in_flight", conclude_bytes_in_flight);
        assert_near(study_figure(&flight, "latency_s"),
                    study_figure(machine_study(card, "latency"), "dram_s"), 0.25);
        /* A set that does not fit is read at DRAM's rate, unless too few loads are in flight. */
        const struct study *sides = machine_study(card, "l2_sides");
        const struct study_series *blind = study_series(sides, "blind");
        assert_near(blind->y.items[blind->y.count - 1], card->ceilings[CEILING_DRAM_READ].rate,
                    0.03);
        struct study gain = {.arena = test_arena(), .series = sides->series};
        study_set(&gain, "sides", 2, UNIT_COUNT);
        conclude_l2_sides(&gain, card);
        assert_true(study_figure(&gain, "gain") >= 1.5);
        assert_contains(gain.conclusions.items[2], "over 16 places");
        struct study strides = refit(card, "strides", conclude_strides);
        assert_near(study_figure(&strides, "fetch_bytes"), 64, 0);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(both_cards_give_their_plateaus_latency_and_fetch)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
