/* A machine record reads alike in every command that takes one, however it was saved. */
#include "support/explaining.h"

#define MACHINE (SOURCE_DIR "/tests/record/fixtures/machine-1.json")

static const char *saved_by(const char *saving)
{
    const char *path = test_path("machine");
    const char *script = arena_printf(test_arena(), "(%s) <\"$1\" >\"$2\"", saving);
    assert_status(RUN("sh", "-c", script, "sh", MACHINE, path), 0);
    return path;
}

static void every_saving_gives_the_same_ceilings(void **state)
{
    (void)state;
    static const char *const SAVINGS[] = {
        "gzip",
        "zstd",
        "sed 's/$/\\r/'",
        "printf '\\357\\273\\277'; cat",
        "printf '\\377\\376'; iconv -t UTF-16LE",
        "printf '\\376\\377'; iconv -t UTF-16BE",
        "(echo 'job 7 starts'; cat; echo done) | gzip",
    };
    json_t *shown = json_of_run(HEADROOM("show", "--json", MACHINE));
    json_t *roofs = json_at(EXPLAIN(ZOO, "--force", "--machine", saved_by("cat")), "roofs");
    for (size_t i = 0; i < COUNT_OF(SAVINGS); i++) {
        print_message("%s\n", SAVINGS[i]);
        const char *path = saved_by(SAVINGS[i]);
        assert_true(json_equal(json_of_run(HEADROOM("show", "--json", path)), shown));
        assert_true(
            json_equal(json_at(EXPLAIN(ZOO, "--force", "--machine", path), "roofs"), roofs));
        assert_status(HEADROOM("compare", MACHINE, path, "--fail-over", "1"), STATUS_OK);
    }
}

/* The cut could have taken a further GPU's whole record. */
static void a_cut_off_stream_is_refused(void **state)
{
    (void)state;
    const char *path = saved_by("gzip | head -c -4");
    const struct run runs[] = {HEADROOM("show", path), HEADROOM("compare", MACHINE, path),
                               HEADROOM("explain", ZOO, "--machine", path)};
    for (size_t i = 0; i < COUNT_OF(runs); i++) {
        assert_status(runs[i], STATUS_BAD_INPUT);
        assert_contains(runs[i].err, "cut off");
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_saving_gives_the_same_ceilings),
        cmocka_unit_test(a_cut_off_stream_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
