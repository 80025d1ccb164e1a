// Products of quantised matrices and vectors.
#include "ladder.cuh"

#include <cuda_fp8.h>

constexpr int DEPTH = 16384, ROW_CHUNKS = DEPTH / 16;

__device__ inline float decode_e4m3(uint32_t code)
{
    int exponent = code >> 3 & 15, mantissa = code & 7;
    float magnitude = ldexpf(exponent ? 8 + mantissa : 2 * mantissa, exponent - 10);
    if ((code & 0x7f) == 0x7f)
        magnitude = NAN;
    return code & 0x80 ? -magnitude : magnitude;
}

template <class Product>
__device__ inline void fp8_row(const uint4 *__restrict__ weights, const uint4 *__restrict__ x,
                               float *y, Product product)
{
    int row = thread_index() / 32, lane = threadIdx.x % 32;
    float sum = 0;
#pragma unroll 4
    for (int k = 0; k < ROW_CHUNKS; k += 32) {
        uint4 codes = weights[row * ROW_CHUNKS + k + lane];
        uint4 inputs[2] = {x[2 * (k + lane)], x[2 * (k + lane) + 1]};
        sum += product(reinterpret_cast<const uint16_t *>(&codes),
                       reinterpret_cast<const half2 *>(inputs));
    }
    sum = warp_sum(sum);
    if (lane == 0)
        y[row] = sum;
}

__global__ void fp8_decoded_by_hand(const uint4 *weights, const uint4 *x, float *y)
{
    fp8_row(weights, x, y, [](const uint16_t *codes, const half2 *inputs) {
        float sum = 0;
#pragma unroll
        for (int j = 0; j < 8; j++) {
            sum += decode_e4m3(codes[j] & 0xff) * __low2float(inputs[j]);
            sum += decode_e4m3(codes[j] >> 8) * __high2float(inputs[j]);
        }
        return sum;
    });
}

__global__ void fp8_decoded_in_pairs(const uint4 *weights, const uint4 *x, float *y)
{
    fp8_row(weights, x, y, [](const uint16_t *codes, const half2 *inputs) {
        half2 sum = __float2half2_rn(0);
#pragma unroll
        for (int j = 0; j < 8; j++)
            sum = __hfma2(half2(__nv_cvt_fp8x2_to_halfraw2(codes[j], __NV_E4M3)), inputs[j], sum);
        return __low2float(sum) + __high2float(sum);
    });
}

LADDER(fp8)
{
    const int rows = 24576;
    // Without the exponent's top bit, no weight is NaN.
    Buffer weights = ladder.fill<uint32_t>(
        rows * (DEPTH / 4), [] __device__(uint32_t i) { return mix(i) & 0xbfbfbfbf; });
    Buffer x = ladder.halves(DEPTH), y = ladder.output(rows, Element::f32, 3e-3);
    RUNG(fp8_decoded_by_hand, rows / 8, 256, weights, x, y);
    RUNG(fp8_decoded_in_pairs, rows / 8, 256, weights, x, y);
}

constexpr int BEAMS = 4, BEAM_ROWS = 24576;

template <int COUNT>
__device__ inline void beam_rows(const int4 *__restrict__ weights, const int4 *__restrict__ x,
                                 int *y)
{
    int row = thread_index() / 32, lane = threadIdx.x % 32, sums[COUNT] = {};
#pragma unroll 4
    for (int k = 0; k < ROW_CHUNKS; k += 32) {
        int4 w = __ldcs(&weights[row * ROW_CHUNKS + k + lane]);
#pragma unroll
        for (int j = 0; j < COUNT; j++) {
            int4 v = x[(blockIdx.y + j) * ROW_CHUNKS + k + lane];
            sums[j] =
                __dp4a(w.x, v.x, __dp4a(w.y, v.y, __dp4a(w.z, v.z, __dp4a(w.w, v.w, sums[j]))));
        }
    }
#pragma unroll
    for (int j = 0; j < COUNT; j++) {
        int sum = warp_sum(sums[j]);
        if (lane == 0)
            y[(blockIdx.y + j) * BEAM_ROWS + row] = sum;
    }
}

__global__ void beams_one_by_one(const int4 *weights, const int4 *x, int *y)
{
    beam_rows<1>(weights, x, y);
}

__global__ void beams_in_one_pass(const int4 *weights, const int4 *x, int *y)
{
    beam_rows<BEAMS>(weights, x, y);
}

LADDER(beams)
{
    Buffer weights = ladder.bytes(BEAM_ROWS * DEPTH), x = ladder.bytes(BEAMS * DEPTH);
    Buffer y = ladder.output(BEAMS * BEAM_ROWS, Element::i32, 0);
    RUNG(beams_one_by_one, dim3(BEAM_ROWS / 8, BEAMS), 256, weights, x, y);
    RUNG(beams_in_one_pass, BEAM_ROWS / 8, 256, weights, x, y);
}

// GPTQ's layout: a word holds four steps of the depth, and the words of a step lie side by side.
constexpr int OUTPUTS = 8192, WORDS = 6144;

__global__ void gptq_warp_output(const int *__restrict__ weights, const int *__restrict__ x, int *y)
{
    int output = thread_index() / 32, lane = threadIdx.x % 32, sum = 0;
#pragma unroll 8
    for (int k = 0; k < WORDS; k += 32)
        sum = __dp4a(weights[(k + lane) * OUTPUTS + output], x[k + lane], sum);
    sum = warp_sum(sum);
    if (lane == 0)
        y[output] = sum;
}

template <int COUNT>
__device__ inline int gptq_part(const int *__restrict__ weights, const int *__restrict__ x)
{
    int sum = 0, first = blockIdx.y * COUNT;
#pragma unroll 16
    for (int k = 0; k < COUNT; k++)
        sum = __dp4a(weights[(first + k) * OUTPUTS + thread_index()], x[first + k], sum);
    return sum;
}

__global__ void gptq_thread_output(const int *weights, const int *x, int *y)
{
    y[thread_index()] = gptq_part<WORDS>(weights, x);
}

__global__ void gptq_split_depth(const int *weights, const int *x, int *y)
{
    atomicAdd(&y[thread_index()], gptq_part<64>(weights, x));
}

LADDER(gptq)
{
    Buffer weights = ladder.bytes(4 * WORDS * OUTPUTS), x = ladder.bytes(4 * WORDS);
    Buffer y = ladder.output(OUTPUTS, Element::i32, 0);
    RUNG(gptq_warp_output, OUTPUTS / 8, 256, weights, x, y);
    RUNG(gptq_thread_output, OUTPUTS / 256, 256, weights, x, y);
    RUNG(gptq_split_depth, dim3(OUTPUTS / 256, WORDS / 64), 256, weights, x, y);
}

constexpr int PALETTE_ROWS = 256 << 10, WARP_ROWS = 16;

// Rows of 1024 four-bit codes. Each group of 32 columns has a lane, and a palette of 16 values.
template <int GROUP_STRIDE, int CODE_STRIDE>
__device__ inline void palette_rows(const uint4 *__restrict__ codes, const float *palettes,
                                    const float *x, float *__restrict__ y)
{
    __shared__ float table[32 * 16];
    for (int i = threadIdx.x; i < 32 * 16; i += blockDim.x)
        table[i % 32 * GROUP_STRIDE + i / 32 * CODE_STRIDE] = palettes[i];
    __syncthreads();
    int lane = threadIdx.x % 32, first = thread_index() / 32 * WARP_ROWS;
    const float *own = table + lane * GROUP_STRIDE;
    float inputs[32];
#pragma unroll
    for (int j = 0; j < 32; j++)
        inputs[j] = x[j * 32 + lane];
#pragma unroll 4
    for (int k = 0; k < WARP_ROWS; k++) {
        uint4 chunk = codes[(first + k) * 32 + lane];
        uint32_t words[4] = {chunk.x, chunk.y, chunk.z, chunk.w};
        float sum = 0;
#pragma unroll
        for (int j = 0; j < 32; j++)
            sum += own[(words[j / 8] >> j % 8 * 4 & 15) * CODE_STRIDE] * inputs[j];
        sum = warp_sum(sum);
        if (lane == 0)
            y[first + k] = sum;
    }
}

__global__ void palette_by_group(const uint4 *codes, const float *palettes, const float *x,
                                 float *y)
{
    palette_rows<16, 1>(codes, palettes, x, y);
}

__global__ void palette_by_code(const uint4 *codes, const float *palettes, const float *x, float *y)
{
    palette_rows<1, 32>(codes, palettes, x, y);
}

LADDER(palette)
{
    const int blocks = PALETTE_ROWS / WARP_ROWS / 4;
    // Weights gather near zero, so the middle codes are the most common.
    Buffer codes = ladder.fill<uint32_t>(PALETTE_ROWS * 128, [] __device__(uint32_t i) {
        uint32_t word = 0;
        for (int j = 0; j < 8; j++)
            word = word << 4 | int(8 * (noise(i, 2 * j) + noise(i, 2 * j + 1))) % 16;
        return word;
    });
    Buffer palettes = ladder.floats(32 * 16, -1, 1), x = ladder.floats(1024, -1, 1);
    Buffer y = ladder.output(PALETTE_ROWS);
    RUNG(palette_by_group, blocks, 128, codes, palettes, x, y);
    RUNG(palette_by_code, blocks, 128, codes, palettes, x, y);
}
