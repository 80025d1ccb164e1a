#include "support/testing.h"
#include "support/twins.h"

#include "ptx/math/routines.h"

static struct ptx_kernel *kernel_named(const char *name)
{
    return test_kernel(test_module(test_read(CORPUS_DIR "/routines.ptx")), name);
}

/* Fails the test where it has two. */
static const struct ptx_routine *only_routine(const struct ptx_kernel *kernel)
{
    const struct ptx_routine *found = NULL;
    for (size_t i = 0; i < kernel->code.instructions.count; i++) {
        const struct ptx_routine *routine = kernel->effects[i].routine;
        assert_true(!routine || !found || routine == found);
        found = routine ? routine : found;
    }
    return found;
}

static void each_routine_is_recognised_as_what_it_computes(void **state)
{
    (void)state;
    const struct {
        const char *kernel;
        double at_two; /* with an exponent of 3, where that varies */
        unsigned bits;
    } cases[] = {
        {"exponential", exp(2), 32},      {"sigmoid", exp(-2), 32},
        {"logarithm", log(2), 32},        {"sine", sin(2), 32},
        {"cosine", cos(2), 32},           {"tangent", tan(2), 32},
        {"hyperbolic", tanh(2), 32},      {"power", 8, 32},
        {"gamma_curve", pow(2, 2.2), 32}, {"wide_exponential", exp(2), 64},
        {"wide_logarithm", log(2), 64},   {"wide_sine", sin(2), 64},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const struct ptx_routine *routine = only_routine(kernel_named(cases[i].kernel));
        if (!routine) {
            fail_msg("no routine was found in %s", cases[i].kernel);
            return;
        }
        assert_int_equal(routine->bits, cases[i].bits);
        assert_near(routine->function->value(2, routine->y ? 3 : routine->exponent),
                    cases[i].at_two, 1e-5);
    }
}

static void intrinsics_and_a_short_series_are_no_routines(void **state)
{
    (void)state;
    assert_null(only_routine(kernel_named("intrinsics")));
    assert_null(only_routine(kernel_named("polynomial")));
    assert_null(
        what_if_named(twin_what_ifs(kernel_named("intrinsics"), &TEST_LAUNCH, NULL), "fastmath"));
}

static void a_routine_takes_any_argument(void **state)
{
    (void)state;
    static const char *const KERNELS[] = {"sine", "power", "logarithm"};
    for (size_t i = 0; i < COUNT_OF(KERNELS); i++) {
        what_if_list what_ifs = twin_what_ifs(kernel_named(KERNELS[i]), &TEST_LAUNCH, NULL);
        assert_near(what_if_named(what_ifs, "loads")->coverage, 1, 0);
    }
}

static void the_double_power_gets_a_quick_form(void **state)
{
    (void)state;
    what_if_list what_ifs = twin_what_ifs(kernel_named("wide_power"), &TEST_LAUNCH, NULL);
    assert_contains(what_if_named(what_ifs, "fastmath")->twin->ptx, "lg2.approx.f32");
    assert_contains(what_if_named(what_ifs, "fp32")->twin->ptx, "lg2.approx.f32");
}

static void a_constant_exponent_goes_into_the_quick_form(void **state)
{
    (void)state;
    struct ptx_kernel *kernel =
        test_kernel(test_module(test_read(CORPUS_DIR "/constant_power.ptx")), "constant_power");
    assert_contains(what_if_named(twin_what_ifs(kernel, &TEST_LAUNCH, NULL), "fp32")->twin->ptx,
                    "0x4004000000000000; cvt.rn.f32.f64 hr_power");
}

static size_t count_in_routines(const char *name, bool with_exponent)
{
    const struct ptx_kernel *kernel = kernel_named(name);
    size_t found = 0;
    for (size_t i = 0; i < kernel->code.instructions.count; i++) {
        const struct ptx_routine *routine = kernel->effects[i].routine;
        found += routine && (routine->y != NULL) == with_exponent;
    }
    return found;
}

static void a_double_power_made_of_two_routines_has_no_exponent(void **state)
{
    (void)state;
    /* With one, a quick form would take it for FP32. */
    assert_int_equal(count_in_routines("wide_own_power", true), 0);
    assert_true(count_in_routines("wide_own_power", false) > 0);
}

static void unrolled_powers_are_not_taken_for_their_logarithms(void **state)
{
    (void)state;
    assert_int_equal(count_in_routines("unrolled_powers", true), 2);
    assert_int_equal(count_in_routines("unrolled_powers", false), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_routine_is_recognised_as_what_it_computes),
        cmocka_unit_test(intrinsics_and_a_short_series_are_no_routines),
        cmocka_unit_test(a_routine_takes_any_argument),
        cmocka_unit_test(the_double_power_gets_a_quick_form),
        cmocka_unit_test(a_constant_exponent_goes_into_the_quick_form),
        cmocka_unit_test(a_double_power_made_of_two_routines_has_no_exponent),
        cmocka_unit_test(unrolled_powers_are_not_taken_for_their_logarithms),
    };
    return HAS_NVCC ? cmocka_run_group_tests(tests, NULL, NULL) : EXIT_SKIPPED;
}
