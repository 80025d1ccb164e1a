/* Which SMs and pages belong to each side of L2, and what reading near gains. */
#include "base/number.h"
#include "fit/conclusions.h"
#include "probes/basics.h"
#include "probes/studies/side_map.h"

#define PLACE_STEP_BYTES ((size_t)L2_FRAME_PAGES * L2_PAGE_BYTES)

enum {
    THREADS = 1024,
    PASSES = 200,
    SAMPLES = 5,
    PLACES = 32,
    LEAST_STEPS = 4,
    SIZE_STEPS = 10, /* to the size of the L2 */
    MOST_STEPS = 12
};

static void keep_map(struct study *study, const struct side_map *map)
{
    const struct l2_fit *fit = &map->fit;
    size_t first_sm = 0;
    while (first_sm + 1 < L2_MOST_SMS && fit->threshold_cycles[first_sm] == 0)
        first_sm++;
    for (size_t page = 0; page < L2_SURVEY_PAGES; page++)
        study_add_point(study, "atomic", (double)(page * L2_PAGE_BYTES), UNIT_SIZE,
                        map->survey[first_sm * L2_SURVEY_PAGES + page], UNIT_CYCLES);
    const double sides[] = {[L2_UNCLEAR] = UNKNOWN, [L2_ONE_SIDE] = 1, [L2_TWO_SIDES] = 2};
    study_set(study, "sides", sides[fit->verdict], UNIT_COUNT);
    study_set(study, "checked", fit->checked, UNIT_COUNT);
    study_set(study, "predicted", ratio(fit->agreed, fit->checked), UNIT_SHARE);
    if (fit->verdict != L2_TWO_SIDES)
        return;
    study_set(study, "sms_0", fit->sms[0], UNIT_COUNT);
    study_set(study, "sms_1", fit->sms[1], UNIT_COUNT);
    study_set(study, "near_cycles", fit->near_cycles, UNIT_CYCLES);
    study_set(study, "far_cycles", fit->far_cycles, UNIT_CYCLES);
    study_set(study, "mask", fit->mask ? fit->mask : UNKNOWN, UNIT_COUNT);
    for (size_t sm = 0; sm < L2_MOST_SMS; sm++)
        if (fit->threshold_cycles[sm] > 0)
            study_add_point(study, "sm_side", (double)sm, UNIT_COUNT, fit->sm_side[sm], UNIT_COUNT);
    for (size_t page = 0; page < L2_FRAME_PAGES; page++)
        study_add_point(study, "page_side", (double)page, UNIT_COUNT, map->page_side[page],
                        UNIT_COUNT);
}

/* With a NULL map, blind to sides. */
static double read_rate(struct bench *bench, const struct side_map *map, struct region set)
{
    struct gpu *gpu = bench->gpu;
    struct l2_sides sides = upload_sides(bench, map, set.size_bytes);
    unsigned passes = 1;
    device_ptr total = 0, passes_done = gpu_alloc(gpu, 2 * sizeof(unsigned));
    gpu_set(gpu, passes_done, 0, 2 * sizeof(unsigned));
    struct kernel_launch launch = {
        "l2_sides", "read_pages",
        gpu->sms,   THREADS,
        0,          ARGUMENTS(&set.start, &sides, &passes, &passes_done, &total)};
    time_checked_read(gpu, &launch, &total, set);
    passes = PASSES;
    return (double)set.size_bytes * passes / gpu_time(gpu, &launch, SAMPLES);
}

static struct side_map map_from(const struct side_map *map, size_t offset_bytes)
{
    struct side_map rest = *map;
    rest.page_side += offset_bytes / L2_PAGE_BYTES;
    return rest;
}

/* A set of the L2's size fits only where its physical addresses fill the cache evenly. Gives the
 * offset at which it is read fastest. */
static size_t best_place(struct bench *bench, const struct side_map *map, device_ptr start,
                         size_t size_bytes)
{
    size_t best_bytes = 0;
    double best_rate = 0;
    for (size_t offset_bytes = 0; offset_bytes < PLACES * PLACE_STEP_BYTES;
         offset_bytes += PLACE_STEP_BYTES) {
        struct side_map rest = map_from(map, offset_bytes);
        double rate = read_rate(bench, &rest, (struct region){start + offset_bytes, size_bytes});
        study_add_point(bench->study, "place", (double)offset_bytes, UNIT_SIZE, rate,
                        UNIT_BYTES_PER_S);
        best_bytes = rate > best_rate ? offset_bytes : best_bytes;
        best_rate = fmax(rate, best_rate);
    }
    return best_bytes;
}

static void sweep_sizes(struct bench *bench, const struct side_map *map, device_ptr start,
                        size_t step_bytes)
{
    size_t offset_bytes = best_place(bench, map, start, SIZE_STEPS * step_bytes);
    struct side_map rest = map_from(map, offset_bytes);
    for (size_t steps = LEAST_STEPS; steps <= MOST_STEPS; steps++) {
        struct region set = {start + offset_bytes, steps * step_bytes};
        study_add_point(bench->study, "near", (double)set.size_bytes, UNIT_SIZE,
                        read_rate(bench, &rest, set), UNIT_BYTES_PER_S);
        study_add_point(bench->study, "blind", (double)set.size_bytes, UNIT_SIZE,
                        read_rate(bench, NULL, set), UNIT_BYTES_PER_S);
    }
}

static void run(struct bench *bench)
{
    struct gpu *gpu = bench->gpu;
    size_t step_bytes = gpu->l2_bytes / SIZE_STEPS / L2_PAGE_BYTES * L2_PAGE_BYTES;
    struct region region = {0, MOST_STEPS * step_bytes + PLACES * PLACE_STEP_BYTES};
    region.start = gpu_alloc(gpu, region.size_bytes);
    fill_pattern(gpu, region.start, region.size_bytes, 1);
    gpu_wait(gpu);

    double start_s = host_time_s();
    const struct side_map *map = find_sides(bench, region);
    upload_sides(bench, map, region.size_bytes);
    study_set(bench->study, "mapping_s", host_time_s() - start_s, UNIT_SECONDS);
    study_set(bench->study, "mapped_bytes", (double)region.size_bytes, UNIT_SIZE);
    keep_map(bench->study, map);

    if (map->fit.verdict == L2_TWO_SIDES)
        sweep_sizes(bench, map, region.start, step_bytes);
    if (gpu_ok(gpu))
        conclude_l2_sides(bench->study, bench->machine);
}

const struct probe probe_l2_sides = {
    .id = "l2_sides",
    .summary = "The two sides of L2, and what reading near gains",
    .min_capability = 70,
    .is_study = true,
    .usual_s = 0.7,
    .run = run,
};
