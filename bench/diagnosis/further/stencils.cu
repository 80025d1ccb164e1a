// Filters, line solvers and finite differences.
#include "ladder.cuh"

constexpr int TAPS = 64;

struct Taps {
    float at[TAPS];
};

__global__ void fir_each_output(const float *__restrict__ in, Taps taps, float *__restrict__ out)
{
    int i = thread_index();
    float sum = 0;
#pragma unroll
    for (int k = 0; k < TAPS; k++)
        sum += taps.at[k] * in[i + k];
    out[i] = sum;
}

template <int COUNT> __device__ inline void load_window(float (&window)[COUNT], const float4 *from)
{
#pragma unroll
    for (int k = 0; k < COUNT; k += 4) {
        float4 v = from[k / 4];
        window[k] = v.x, window[k + 1] = v.y, window[k + 2] = v.z, window[k + 3] = v.w;
    }
}

__global__ void fir_eight_outputs(const float4 *__restrict__ in, Taps taps,
                                  float4 *__restrict__ out)
{
    int i = 2 * thread_index();
    float window[TAPS + 8], sums[8] = {};
    load_window(window, in + i);
#pragma unroll
    for (int k = 0; k < TAPS; k++)
#pragma unroll
        for (int j = 0; j < 8; j++)
            sums[j] += taps.at[k] * window[k + j];
    out[i] = {sums[0], sums[1], sums[2], sums[3]};
    out[i + 1] = {sums[4], sums[5], sums[6], sums[7]};
}

LADDER(fir)
{
    const int n = 32 << 20;
    Taps taps;
    for (int k = 0; k < TAPS; k++)
        taps.at[k] = noise(k) - 0.5f;
    Buffer in = ladder.floats(n + TAPS, -1, 1), out = ladder.output(n);
    RUNG(fir_each_output, n / 256, 256, in, taps, out);
    RUNG(fir_eight_outputs, n / 8 / 256, 256, in, taps, out);
}

constexpr int SYSTEMS = 768 << 10, UNKNOWNS = 32, MOST_UNKNOWNS = 128;

// A tridiagonal system whose off-diagonals are -1.
template <int CAPACITY>
__device__ __forceinline__ void thomas(const float *__restrict__ diagonal,
                                       const float *__restrict__ right, float *__restrict__ x,
                                       int first, int stride, int length)
{
    float c[CAPACITY], d[CAPACITY], last_c = 0, last_d = 0;
    constexpr int UNROLL = CAPACITY == UNKNOWNS ? UNKNOWNS : 4;
#pragma unroll UNROLL
    for (int i = 0; i < length; i++) {
        c[i] = last_c = __fdividef(1, diagonal[first + i * stride] - last_c);
        d[i] = last_d = (right[first + i * stride] + last_d) * last_c;
    }
    float next = 0;
#pragma unroll UNROLL
    for (int i = length - 1; i >= 0; i--)
        x[first + i * stride] = next = d[i] + c[i] * next;
}

__global__ void thomas_by_system(const float *diagonal, const float *right, float *x)
{
    thomas<UNKNOWNS>(diagonal, right, x, thread_index() * UNKNOWNS, 1, UNKNOWNS);
}

__global__ void thomas_any_length(const float *diagonal, const float *right, float *x, int length)
{
    thomas<MOST_UNKNOWNS>(diagonal, right, x, thread_index(), SYSTEMS, length);
}

__global__ void thomas_interleaved(const float *diagonal, const float *right, float *x)
{
    thomas<UNKNOWNS>(diagonal, right, x, thread_index(), SYSTEMS, UNKNOWNS);
}

LADDER(thomas)
{
    const int n = SYSTEMS * UNKNOWNS;
    Buffer diagonal = ladder.fill<float>(n, [] __device__(uint32_t i) { return 3 + noise(i, 1); });
    Buffer right = ladder.fill<float>(n, [] __device__(uint32_t i) { return noise(i, 2); });
    Buffer diagonal_by_system = ladder.fill<float>(n, [] __device__(uint32_t i) {
        return 3 + noise(i % UNKNOWNS * SYSTEMS + i / UNKNOWNS, 1);
    });
    Buffer right_by_system = ladder.fill<float>(
        n, [] __device__(uint32_t i) { return noise(i % UNKNOWNS * SYSTEMS + i / UNKNOWNS, 2); });
    Buffer x = ladder.output(n);
    ladder.interleaved_fields = UNKNOWNS;
    RUNG(thomas_by_system, SYSTEMS / 128, 128, diagonal_by_system, right_by_system, x);
    ladder.interleaved_fields = 1;
    RUNG(thomas_any_length, SYSTEMS / 128, 128, diagonal, right, x, UNKNOWNS);
    RUNG(thomas_interleaved, SYSTEMS / 128, 128, diagonal, right, x);
}

template <class T> __device__ inline T squared(T x)
{
    return x * x;
}

// Fifth-order WENO. Literal is the type of the constants: double where they lack their f.
template <class Literal, bool FAST>
__device__ inline float weno(float a, float b, float c, float d, float e)
{
    auto over = [](auto top, auto bottom) -> float {
        if constexpr (FAST)
            return __fdividef(top, bottom);
        else
            return top / bottom;
    };
    const Literal curve = 13.0 / 12.0, quarter = 0.25, tiny = 1e-6, six = 6.0;
    float rough0 = curve * squared(a - 2 * b + c) + quarter * squared(a - 4 * b + 3 * c);
    float rough1 = curve * squared(b - 2 * c + d) + quarter * squared(b - d);
    float rough2 = curve * squared(c - 2 * d + e) + quarter * squared(3 * c - 4 * d + e);
    float w0 = over(Literal(0.1), squared(tiny + rough0));
    float w1 = over(Literal(0.6), squared(tiny + rough1));
    float w2 = over(Literal(0.3), squared(tiny + rough2));
    float total = w0 + w1 + w2;
    return over(w0, total) * over(2 * a - 7 * b + 11 * c, six) +
           over(w1, total) * over(5 * c - b + 2 * d, six) +
           over(w2, total) * over(2 * c + 5 * d - e, six);
}

template <class Literal, bool FAST> __device__ inline void weno_faces(const float4 *in, float4 *out)
{
    int i = thread_index();
    float u[12], face[4];
    load_window(u, in + i);
#pragma unroll
    for (int j = 0; j < 4; j++)
        face[j] = weno<Literal, FAST>(u[j + 2], u[j + 3], u[j + 4], u[j + 5], u[j + 6]) +
                  weno<Literal, FAST>(u[j + 7], u[j + 6], u[j + 5], u[j + 4], u[j + 3]);
    out[i] = {face[0], face[1], face[2], face[3]};
}

__global__ void weno_bare_constants(const float4 *in, float4 *out)
{
    weno_faces<double, true>(in, out);
}

__global__ void weno_exact_quotients(const float4 *in, float4 *out)
{
    weno_faces<float, false>(in, out);
}

__global__ void weno_fast_quotients(const float4 *in, float4 *out)
{
    weno_faces<float, true>(in, out);
}

LADDER(weno)
{
    const int n = 32 << 20;
    Buffer in = ladder.floats(n + 8), out = ladder.output(n);
    RUNG(weno_bare_constants, n / 4 / 256, 256, in, out);
    RUNG(weno_exact_quotients, n / 4 / 256, 256, in, out);
    RUNG(weno_fast_quotients, n / 4 / 256, 256, in, out);
}

constexpr int IMAGE_SIDE = 16384;

__global__ void mipmap_one_pixel(const uint8_t *__restrict__ in, uint8_t *__restrict__ out)
{
    int x = thread_index(), y = blockIdx.y;
    const uint8_t *top = in + 2 * y * IMAGE_SIDE + 2 * x, *bottom = top + IMAGE_SIDE;
    out[y * (IMAGE_SIDE / 2) + x] = (top[0] + top[1] + bottom[0] + bottom[1] + 2) / 4;
}

// The two means are in bytes 0 and 2.
__device__ inline uint32_t two_means(uint32_t top, uint32_t bottom)
{
    const uint32_t even = 0x00ff00ff;
    return ((top & even) + (top >> 8 & even) + (bottom & even) + (bottom >> 8 & even) + 0x20002) >>
           2;
}

__global__ void mipmap_eight_pixels(const uint4 *__restrict__ in, uint2 *__restrict__ out)
{
    const int pitch = IMAGE_SIDE / 16;
    int x = thread_index(), y = blockIdx.y;
    uint4 top = in[2 * y * pitch + x], bottom = in[(2 * y + 1) * pitch + x];
    out[y * pitch + x] = {
        __byte_perm(two_means(top.x, bottom.x), two_means(top.y, bottom.y), 0x6420),
        __byte_perm(two_means(top.z, bottom.z), two_means(top.w, bottom.w), 0x6420)};
}

LADDER(mipmap)
{
    const int side = IMAGE_SIDE / 2;
    Buffer in = ladder.bytes(IMAGE_SIDE * IMAGE_SIDE),
           out = ladder.output(side * side, Element::u8);
    RUNG(mipmap_one_pixel, dim3(side / 256, side), 256, in, out);
    RUNG(mipmap_eight_pixels, dim3(side / 8 / 256, side), 256, in, out);
}

constexpr int DUCT_X = 128, DUCT_Y = 64, DUCT_Z = 4096, DUCT_PLANE = DUCT_X * DUCT_Y;

// Periodic across the duct. The input has a ghost plane at each end.
__device__ inline void march(const float *__restrict__ in, float *__restrict__ out, int levels)
{
    int at = thread_index(), x = at % DUCT_X, row = at - x, first = blockIdx.y * levels;
    int west = row + (x + DUCT_X - 1) % DUCT_X, east = row + (x + 1) % DUCT_X;
    int south = (at + DUCT_PLANE - DUCT_X) % DUCT_PLANE, north = (at + DUCT_X) % DUCT_PLANE;
    float below = in[first * DUCT_PLANE + at], here = in[(first + 1) * DUCT_PLANE + at];
#pragma unroll 4
    for (int z = first; z < first + levels; z++) {
        const float *plane = in + (z + 1) * DUCT_PLANE;
        float above = plane[DUCT_PLANE + at];
        float around = plane[west] + plane[east] + plane[south] + plane[north] + below + above;
        out[z * DUCT_PLANE + at] = 0.4f * here + 0.1f * around;
        below = here, here = above;
    }
}

__global__ void duct_whole_length(const float *in, float *out)
{
    march(in, out, DUCT_Z);
}

__global__ void duct_in_slabs(const float *in, float *out)
{
    march(in, out, 32);
}

LADDER(duct)
{
    Buffer in = ladder.floats((DUCT_Z + 2) * DUCT_PLANE), out = ladder.output(DUCT_Z * DUCT_PLANE);
    RUNG(duct_whole_length, DUCT_PLANE / 256, 256, in, out);
    RUNG(duct_in_slabs, dim3(DUCT_PLANE / 256, DUCT_Z / 32), 256, in, out);
}
