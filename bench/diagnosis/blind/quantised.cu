// Products of quantised weights with one vector, or a few.
#include "ladder.cuh"

#include <cuda_fp8.h>

// 4-bit indices into a codebook of 16 values, with a scale for each 64 weights. A warp has a row.

__device__ inline void codebook_row(const float *table, const uint32_t *codes, const float *scales,
                                    const uint4 *x, float *y, int depth)
{
    int row = thread_index() / 32;
    float sum = 0;
    for (int i = threadIdx.x % 32; i < depth / 8; i += 32) {
        uint32_t word = codes[row * (depth / 8) + i];
        uint4 packed = x[i];
        float part = 0;
#pragma unroll
        for (int k = 0; k < 4; k++) {
            float2 pair = __half22float2(reinterpret_cast<half2 *>(&packed)[k]);
            part += table[word >> 8 * k & 15] * pair.x + table[word >> (8 * k + 4) & 15] * pair.y;
        }
        sum += part * scales[row * (depth / 64) + i / 8];
    }
    sum = warp_sum(sum);
    if (threadIdx.x % 32 == 0)
        y[row] = sum;
}

__global__ void codebook_private(const float *values, const uint32_t *codes, const float *scales,
                                 const uint4 *x, float *y, int depth)
{
    float table[16];
    for (int i = 0; i < 16; i++)
        table[i] = values[i];
    codebook_row(table, codes, scales, x, y, depth);
}

__global__ void codebook_bytes(const float *values, const uint8_t *codes, const float *scales,
                               const half2 *x, float *y, int depth)
{
    __shared__ float table[16];
    if (threadIdx.x < 16)
        table[threadIdx.x] = values[threadIdx.x];
    __syncthreads();
    int row = thread_index() / 32;
    float sum = 0;
    for (int i = threadIdx.x % 32; i < depth / 2; i += 32) {
        int byte = codes[row * (depth / 2) + i];
        float2 pair = __half22float2(x[i]);
        sum += (table[byte & 15] * pair.x + table[byte >> 4] * pair.y) *
               scales[row * (depth / 64) + i / 32];
    }
    sum = warp_sum(sum);
    if (threadIdx.x % 32 == 0)
        y[row] = sum;
}

__global__ void codebook_shared_words(const float *values, const uint32_t *codes,
                                      const float *scales, const uint4 *x, float *y, int depth)
{
    __shared__ float table[16];
    if (threadIdx.x < 16)
        table[threadIdx.x] = values[threadIdx.x];
    __syncthreads();
    codebook_row(table, codes, scales, x, y, depth);
}

LADDER(codebook)
{
    const int rows = 32768, depth = 8192;
    Buffer values = ladder.floats(16, -1, 1), codes = ladder.bytes(rows * depth / 2);
    Buffer scales = ladder.floats(rows * depth / 64), x = ladder.halves(depth);
    Buffer y = ladder.output(rows);
    RUNG(codebook_private, rows / 8, 256, values, codes, scales, x, y, depth);
    RUNG(codebook_bytes, rows / 8, 256, values, codes, scales, x, y, depth);
    RUNG(codebook_shared_words, rows / 8, 256, values, codes, scales, x, y, depth);
}

// Ternary weights times 8-bit activations. Weight k of a word's 16 is stored plus one, at bit
// 8 (k % 4) + 2 (k / 4). A warp has four rows.

template <class Product>
__device__ inline void ternary_rows(const uint4 *__restrict__ weights, const int4 *__restrict__ x,
                                    int *y, int chunks, Product product)
{
    int row = thread_index() / 32 * 4, sums[4] = {};
    for (int i = threadIdx.x % 32; i < chunks; i += 32) {
        uint4 w[4];
#pragma unroll
        for (int r = 0; r < 4; r++)
            w[r] = weights[(row + r) * chunks + i];
        int4 a = x[4 * i], b = x[4 * i + 1], c = x[4 * i + 2], d = x[4 * i + 3];
#pragma unroll
        for (int r = 0; r < 4; r++)
            sums[r] +=
                product(w[r].x, a) + product(w[r].y, b) + product(w[r].z, c) + product(w[r].w, d);
    }
#pragma unroll
    for (int r = 0; r < 4; r++) {
        int sum = __reduce_add_sync(ALL_LANES, sums[r]);
        if (threadIdx.x % 32 == 0)
            y[row + r] = sum;
    }
}

__global__ void ternary_one_by_one(const uint4 *__restrict__ weights, const int4 *__restrict__ x,
                                   int *y, int chunks)
{
    ternary_rows(weights, x, y, chunks, [](uint32_t word, int4 inputs) {
        int quads[4] = {inputs.x, inputs.y, inputs.z, inputs.w}, sum = 0;
#pragma unroll
        for (int k = 0; k < 16; k++) {
            int weight = int(word >> (8 * (k % 4) + 2 * (k / 4)) & 3) - 1;
            sum += weight * int8_t(quads[k / 4] >> 8 * (k % 4));
        }
        return sum;
    });
}

__global__ void ternary_dp4a(const uint4 *__restrict__ weights, const int4 *__restrict__ x, int *y,
                             int chunks)
{
    ternary_rows(weights, x, y, chunks, [](uint32_t word, int4 inputs) {
        int quads[4] = {inputs.x, inputs.y, inputs.z, inputs.w}, sum = 0;
#pragma unroll
        for (int quad : quads)
            sum = __dp4a(-1, quad, sum);
#pragma unroll
        for (int k = 0; k < 4; k++)
            sum = __dp4a(int(word >> 2 * k & 0x03030303), quads[k], sum);
        return sum;
    });
}

LADDER(ternary)
{
    const int rows = 128 << 10, depth = 12288, chunks = depth / 64;
    Buffer weights = ladder.fill<uint32_t>(size_t(rows) * depth / 16, [] __device__(uint32_t i) {
        return mix(i) & ~((mix(i) & 0xaaaaaaaa) >> 1);
    });
    Buffer x = ladder.bytes(depth), y = ladder.output(rows, Element::i32, 0);
    RUNG(ternary_one_by_one, rows / 16, 128, weights, x, y, chunks);
    RUNG(ternary_dp4a, rows / 16, 128, weights, x, y, chunks);
}

// A vector times E4M3 weights that are stored with a row for each input.

constexpr int FP8_SLICE = 256;

__global__ void fp8_whole_columns(const __nv_fp8_e4m3 *weights, const float *x, float *y,
                                  int outputs, int depth)
{
    int column = thread_index();
    float sum = 0;
    for (int k = 0; k < depth; k++)
        sum += x[k] * float(weights[k * outputs + column]);
    y[column] = sum;
}

__global__ void fp8_sliced_columns(const __nv_fp8_e4m3 *weights, const float *x, float *y,
                                   int outputs)
{
    int column = thread_index(), first = blockIdx.y * FP8_SLICE;
    float sum = 0;
    for (int k = first; k < first + FP8_SLICE; k++)
        sum += x[k] * float(weights[k * outputs + column]);
    atomicAdd(&y[column], sum);
}

// A lane has 16 columns, and the block's eight warps take turns at the rows of a slice.
template <class Decode>
__device__ inline void fp8_sixteen_columns(const uint4 *__restrict__ weights,
                                           const float *__restrict__ x, float *y, int outputs,
                                           Decode decode)
{
    __shared__ float4 partial[8][32][5];
    int lane = threadIdx.x % 32, warp = threadIdx.x / 32;
    float4 sums[4] = {};
#pragma unroll 4
    for (int i = 0; i < FP8_SLICE; i += 8) {
        int k = blockIdx.y * FP8_SLICE + i + warp;
        uint4 w = weights[k * (outputs / 16) + blockIdx.x * 32 + lane];
        add_scaled(sums[0], x[k], decode(w.x));
        add_scaled(sums[1], x[k], decode(w.y));
        add_scaled(sums[2], x[k], decode(w.z));
        add_scaled(sums[3], x[k], decode(w.w));
    }
    for (int i = 0; i < 4; i++)
        partial[warp][lane][i] = sums[i];
    __syncthreads();
    if (threadIdx.x < 128) {
        float4 total = {};
        for (int w = 0; w < 8; w++)
            add_scaled(total, 1, partial[w][threadIdx.x / 4][threadIdx.x % 4]);
        atomicAdd(reinterpret_cast<float4 *>(y) + blockIdx.x * 128 + threadIdx.x, total);
    }
}

__device__ inline float e4m3_from_fields(uint32_t byte)
{
    uint32_t sign = byte >> 7 & 1, exponent = byte >> 3 & 15, mantissa = byte & 7;
    float magnitude = __uint_as_float((exponent + 120) << 23 | mantissa << 20);
    if (exponent == 0)
        magnitude = 2 * magnitude - 0x1p-6f;
    return sign ? -magnitude : magnitude;
}

__global__ void fp8_bit_fields(const uint4 *__restrict__ weights, const float *__restrict__ x,
                               float *y, int outputs)
{
    fp8_sixteen_columns(weights, x, y, outputs, [](uint32_t word) {
        return float4{e4m3_from_fields(word), e4m3_from_fields(word >> 8),
                      e4m3_from_fields(word >> 16), e4m3_from_fields(word >> 24)};
    });
}

__global__ void fp8_packed_convert(const uint4 *__restrict__ weights, const float *__restrict__ x,
                                   float *y, int outputs)
{
    fp8_sixteen_columns(weights, x, y, outputs, [](uint32_t word) {
        __nv_fp8x4_e4m3 four;
        four.__x = word;
        return float4(four);
    });
}

LADDER(fp8)
{
    const int outputs = 28672, depth = 12288, slices = depth / FP8_SLICE;
    Buffer weights = ladder.fill<uint8_t>(outputs * depth, [] __device__(uint32_t i) {
        return __nv_fp8_e4m3(4 * noise(i, 7) - 2).__x;
    });
    Buffer x = ladder.floats(depth, -1, 1), y = ladder.output(outputs);
    RUNG(fp8_whole_columns, outputs / 256, 256, weights, x, y, outputs, depth);
    RUNG(fp8_sliced_columns, dim3(outputs / 256, slices), 256, weights, x, y, outputs);
    RUNG(fp8_bit_fields, dim3(outputs / 512, slices), 256, weights, x, y, outputs);
    RUNG(fp8_packed_convert, dim3(outputs / 512, slices), 256, weights, x, y, outputs);
}

// 8-bit weights times the 8-bit activations of 32 draft tokens. A chunk is 16 bytes of a row.

constexpr int DRAFTS = 32;

__global__ void drafts_dp4a(const int4 *__restrict__ weights, const int4 *__restrict__ x, int *y,
                            int chunks)
{
    int row = thread_index() / 64 * 4, token = threadIdx.x / 32 % 2 * 16, sums[4][16] = {};
    for (int i = threadIdx.x % 32; i < chunks; i += 32) {
        int4 w[4];
#pragma unroll
        for (int r = 0; r < 4; r++)
            w[r] = weights[(row + r) * chunks + i];
#pragma unroll
        for (int t = 0; t < 16; t++) {
            int4 a = x[(token + t) * chunks + i];
#pragma unroll
            for (int r = 0; r < 4; r++) {
                int sum = __dp4a(w[r].x, a.x, __dp4a(w[r].y, a.y, sums[r][t]));
                sums[r][t] = __dp4a(w[r].z, a.z, __dp4a(w[r].w, a.w, sum));
            }
        }
    }
#pragma unroll
    for (int e = 0; e < 64; e++) {
        int sum = __reduce_add_sync(ALL_LANES, sums[e / 16][e % 16]);
        if (threadIdx.x % 32 == 0)
            y[(row + e / 16) * DRAFTS + token + e % 16] = sum;
    }
}

__device__ inline void mma_s8(int4 &sums, int4 a, int2 b)
{
    asm("mma.sync.aligned.m16n8k32.row.col.s32.s8.s8.s32 "
        "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
        : "+r"(sums.x), "+r"(sums.y), "+r"(sums.z), "+r"(sums.w)
        : "r"(a.x), "r"(a.y), "r"(a.z), "r"(a.w), "r"(b.x), "r"(b.y));
}

// A warp has 32 rows. Both operands permute the depth alike, so a lane can load whole chunks.
__global__ void __launch_bounds__(128, 4)
    drafts_mma(const int4 *__restrict__ weights, const int4 *__restrict__ x, int2 *y, int chunks)
{
    int group = threadIdx.x % 32 / 4, part = threadIdx.x % 4,
        row = thread_index() / 32 * 32 + group;
    int4 sums[2][4] = {};
#pragma unroll 2
    for (int first = 0; first < chunks; first += 4) {
        int4 w[4];
#pragma unroll
        for (int r = 0; r < 4; r++)
            w[r] = __ldcs(&weights[(row + 8 * r) * chunks + first + part]);
#pragma unroll
        for (int t = 0; t < 4; t++) {
            int4 a = x[(8 * t + group) * chunks + first + part];
#pragma unroll
            for (int m = 0; m < 2; m++) {
                int4 top = w[2 * m], bottom = w[2 * m + 1];
                mma_s8(sums[m][t], {top.x, bottom.x, top.y, bottom.y}, {a.x, a.y});
                mma_s8(sums[m][t], {top.z, bottom.z, top.w, bottom.w}, {a.z, a.w});
            }
        }
    }
#pragma unroll
    for (int e = 0; e < 8; e++) {
        int4 sum = sums[e / 4][e % 4];
        int at = (row + e / 4 * 16) * (DRAFTS / 2) + e % 4 * 4 + part;
        y[at] = {sum.x, sum.y};
        y[at + 8 * (DRAFTS / 2)] = {sum.z, sum.w};
    }
}

LADDER(drafts)
{
    const int rows = 65536, depth = 4096;
    Buffer weights = ladder.bytes(rows * depth), x = ladder.bytes(DRAFTS * depth);
    Buffer y = ladder.output(rows * DRAFTS, Element::i32, 0);
    RUNG(drafts_dp4a, rows / 8, 128, weights, x, y, depth / 16);
    RUNG(drafts_mma, rows / 128, 128, weights, x, y, depth / 16);
}
