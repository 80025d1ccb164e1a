/* A kernel for each use of the math library that is recognised, and two that must not be. */
#define KERNEL(name, type, expression)                                                             \
    extern "C" __global__ void name(type *a, type y)                                               \
    {                                                                                              \
        type x = a[threadIdx.x];                                                                   \
        a[threadIdx.x] = expression;                                                               \
    }

KERNEL(exponential, float, expf(x))
KERNEL(sigmoid, float, y / (1 + expf(-x)))
KERNEL(logarithm, float, logf(x *y))
KERNEL(sine, float, sinf(x))
KERNEL(cosine, float, y *cosf(2 * x))
KERNEL(tangent, float, tanf(x))
KERNEL(hyperbolic, float, tanhf(x))
KERNEL(power, float, powf(x, y))
KERNEL(gamma_curve, float, powf(x, 2.2f))
KERNEL(wide_exponential, double, exp(x))
KERNEL(wide_logarithm, double, log(x))
KERNEL(wide_sine, double, sin(x))
KERNEL(wide_power, double, pow(x, y))
KERNEL(wide_own_power, double, exp2(y *log2(x)))
KERNEL(intrinsics, float, __expf(x) + __sinf(x) * __powf(x, y))
KERNEL(polynomial, float,
       x *(1 - x * x * (0.1666667f - x * x * (0.0083333f - x * x * (0.000198f - x * x * 2.7e-6f)))))

/* Unrolled, so that each power's 1.0 is set ahead of it, in the register of its result. */
extern "C" __global__ void unrolled_powers(float2 *a, float y)
{
    float x = a[threadIdx.x].x;
    a[threadIdx.x] = {powf(fabsf(x) + 1, y), powf(fabsf(x + 1) + 1, y)};
}
