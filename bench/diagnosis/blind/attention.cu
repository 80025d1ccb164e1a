// Pieces of attention.
#include "ladder.cuh"

#include <mma.h>

constexpr int HEAD_DIM = 128;

__device__ inline void widen(uint4 packed, float4 &low, float4 &high)
{
    const half2 *pairs = reinterpret_cast<const half2 *>(&packed);
    float2 a = __half22float2(pairs[0]), b = __half22float2(pairs[1]);
    float2 c = __half22float2(pairs[2]), d = __half22float2(pairs[3]);
    low = {a.x, a.y, b.x, b.y};
    high = {c.x, c.y, d.x, d.y};
}

// Logits of grouped-query attention for one new token: four query heads share each cache of keys.

constexpr int GROUP = 4, KEYS_PER_BLOCK = 256;

__global__ void gqa_thread_keys(const float2 *queries, const half2 *keys, float *logits, int tokens)
{
    __shared__ float2 q[GROUP][HEAD_DIM / 2];
    q[threadIdx.x / 64][threadIdx.x % 64] = queries[blockIdx.y * 256 + threadIdx.x];
    __syncthreads();
    int token = thread_index();
    float sums[GROUP] = {};
    for (int d = 0; d < HEAD_DIM / 2; d++) {
        float2 k = __half22float2(keys[(blockIdx.y * tokens + token) * (HEAD_DIM / 2) + d]);
        for (int h = 0; h < GROUP; h++)
            sums[h] += q[h][d].x * k.x + q[h][d].y * k.y;
    }
    for (int h = 0; h < GROUP; h++)
        logits[(blockIdx.y * GROUP + h) * tokens + token] = sums[h];
}

// Eight lanes share a key, in a block of 128 threads.
template <int HEADS>
__device__ inline void gqa_logits(const float4 *__restrict__ queries,
                                  const uint4 *__restrict__ keys, float *__restrict__ logits,
                                  int tokens, int first_head)
{
    int part = threadIdx.x % 8;
    float4 q[HEADS][4];
#pragma unroll
    for (int h = 0; h < HEADS; h++)
#pragma unroll
        for (int i = 0; i < 4; i++)
            q[h][i] = queries[(first_head + h) * 32 + i / 2 * 16 + 2 * part + i % 2];
    for (int batch = 0; batch < KEYS_PER_BLOCK; batch += 64) {
        int token = blockIdx.x * KEYS_PER_BLOCK + batch + threadIdx.x / 8;
        const uint4 *key = keys + (blockIdx.y * tokens + token) * 16 + part;
        uint4 packed[4][2];
#pragma unroll
        for (int t = 0; t < 4; t++)
            packed[t][0] = key[256 * t], packed[t][1] = key[256 * t + 8];
#pragma unroll
        for (int t = 0; t < 4; t++) {
            float4 k[4];
            widen(packed[t][0], k[0], k[1]);
            widen(packed[t][1], k[2], k[3]);
            float own = 0;
#pragma unroll
            for (int h = 0; h < HEADS; h++) {
                float sum = warp_sum<8>(dot(q[h][0], k[0]) + dot(q[h][1], k[1]) +
                                        dot(q[h][2], k[2]) + dot(q[h][3], k[3]));
                own = part == h ? sum : own;
            }
            if (part < HEADS)
                logits[(first_head + part) * tokens + token + 16 * t] = own;
        }
    }
}

__global__ void gqa_head_by_head(const float4 *__restrict__ queries, const uint4 *__restrict__ keys,
                                 float *__restrict__ logits, int tokens)
{
    gqa_logits<1>(queries, keys, logits, tokens, blockIdx.y * GROUP + blockIdx.z);
}

__global__ void __launch_bounds__(128, 4)
    gqa_whole_group(const float4 *__restrict__ queries, const uint4 *__restrict__ keys,
                    float *__restrict__ logits, int tokens)
{
    gqa_logits<GROUP>(queries, keys, logits, tokens, blockIdx.y * GROUP);
}

LADDER(gqa)
{
    const int caches = 48, tokens = 32768, spans = tokens / KEYS_PER_BLOCK;
    Buffer queries = ladder.floats(caches * GROUP * HEAD_DIM, -1, 1);
    Buffer keys = ladder.halves(caches * tokens * HEAD_DIM);
    Buffer logits = ladder.output(caches * GROUP * tokens);
    RUNG(gqa_thread_keys, dim3(tokens / 256, caches), 256, queries, keys, logits, tokens);
    RUNG(gqa_head_by_head, dim3(spans, caches, GROUP), 128, queries, keys, logits, tokens);
    RUNG(gqa_whole_group, dim3(spans, caches), 128, queries, keys, logits, tokens);
}

// Merges the outputs of attention over eight splits of the keys, by their log-sum-exps.

constexpr int SPLITS = 8;

__device__ inline void split_weights(const float *log_sums, float (&weights)[SPLITS])
{
    float largest = -INFINITY, total = 0;
    for (int s = 0; s < SPLITS; s++)
        largest = fmaxf(largest, log_sums[s]);
    for (int s = 0; s < SPLITS; s++)
        total += weights[s] = __expf(log_sums[s] - largest);
    for (int s = 0; s < SPLITS; s++)
        weights[s] *= __fdividef(1, total);
}

__device__ inline half merged_at(const half *parts, const float (&weights)[SPLITS], int at,
                                 int rows)
{
    float sum = 0;
    for (int s = 0; s < SPLITS; s++)
        sum += weights[s] * __half2float(parts[s * rows * HEAD_DIM + at]);
    return __float2half(sum);
}

__global__ void merge_thread_rows(const half *parts, const float *log_sums, half *out, int rows)
{
    int row = thread_index();
    float weights[SPLITS];
    split_weights(log_sums + row * SPLITS, weights);
    for (int d = 0; d < HEAD_DIM; d++)
        out[row * HEAD_DIM + d] = merged_at(parts, weights, row * HEAD_DIM + d, rows);
}

__global__ void merge_elements(const half *parts, const float *log_sums, half *out, int rows)
{
    int at = thread_index();
    float weights[SPLITS];
    split_weights(log_sums + at / HEAD_DIM * SPLITS, weights);
    out[at] = merged_at(parts, weights, at, rows);
}

__global__ void merge_eights(const uint4 *__restrict__ parts, const float *__restrict__ log_sums,
                             uint4 *out, int rows)
{
    int at = thread_index();
    float weights[SPLITS];
    split_weights(log_sums + at / (HEAD_DIM / 8) * SPLITS, weights);
    float4 low_sum = {}, high_sum = {};
#pragma unroll
    for (int s = 0; s < SPLITS; s++) {
        float4 low, high;
        widen(parts[s * rows * (HEAD_DIM / 8) + at], low, high);
        add_scaled(low_sum, weights[s], low);
        add_scaled(high_sum, weights[s], high);
    }
    uint4 packed;
    half2 *pairs = reinterpret_cast<half2 *>(&packed);
    pairs[0] = __floats2half2_rn(low_sum.x, low_sum.y);
    pairs[1] = __floats2half2_rn(low_sum.z, low_sum.w);
    pairs[2] = __floats2half2_rn(high_sum.x, high_sum.y);
    pairs[3] = __floats2half2_rn(high_sum.z, high_sum.w);
    out[at] = packed;
}

LADDER(merge)
{
    const int rows = 4096 * 32;
    Buffer parts = ladder.halves(SPLITS * rows * HEAD_DIM);
    Buffer log_sums = ladder.floats(rows * SPLITS, 2, 6);
    Buffer out = ladder.output(rows * HEAD_DIM, Element::f16, 1e-3);
    RUNG(merge_thread_rows, rows / 128, 128, parts, log_sums, out, rows);
    RUNG(merge_elements, rows * HEAD_DIM / 256, 256, parts, log_sums, out, rows);
    RUNG(merge_eights, rows * HEAD_DIM / 2048, 256, parts, log_sums, out, rows);
}

// Logits of windowed attention in a vision transformer: 64 patches, with 32 features a head.

constexpr int PATCHES = 64, FEATURES = 32;

template <int PITCH>
__device__ inline void window_logits(const half *queries, const half *keys, float *logits)
{
    __shared__ float q[PATCHES][PITCH], k[PATCHES][PITCH];
    for (int e = threadIdx.x; e < PATCHES * FEATURES; e += blockDim.x) {
        q[e / FEATURES][e % FEATURES] = queries[blockIdx.x * PATCHES * FEATURES + e];
        k[e / FEATURES][e % FEATURES] = keys[blockIdx.x * PATCHES * FEATURES + e];
    }
    __syncthreads();
    for (int e = threadIdx.x; e < PATCHES * PATCHES; e += blockDim.x) {
        float sum = 0;
        for (int d = 0; d < FEATURES; d++)
            sum += q[e / PATCHES][d] * k[e % PATCHES][d];
        logits[blockIdx.x * PATCHES * PATCHES + e] = sum;
    }
}

__global__ void window_tight_rows(const half *queries, const half *keys, float *logits)
{
    window_logits<FEATURES>(queries, keys, logits);
}

__global__ void window_padded_rows(const half *queries, const half *keys, float *logits)
{
    window_logits<FEATURES + 4>(queries, keys, logits);
}

__global__ void window_fragments(const half *__restrict__ queries, const half *__restrict__ keys,
                                 float *__restrict__ logits)
{
    using namespace nvcuda::wmma;
    int first = blockIdx.x * PATCHES, row = first + threadIdx.x / 32 * 16;
    fragment<matrix_a, 16, 16, 16, half, row_major> q[2];
    for (int d = 0; d < 2; d++)
        load_matrix_sync(q[d], queries + row * FEATURES + 16 * d, FEATURES);
#pragma unroll
    for (int column = 0; column < PATCHES; column += 16) {
        fragment<accumulator, 16, 16, 16, float> sums;
        fill_fragment(sums, 0);
        for (int d = 0; d < 2; d++) {
            fragment<matrix_b, 16, 16, 16, half, col_major> k;
            load_matrix_sync(k, keys + (first + column) * FEATURES + 16 * d, FEATURES);
            mma_sync(sums, q[d], k, sums);
        }
        store_matrix_sync(logits + row * PATCHES + column, sums, PATCHES, mem_row_major);
    }
}

LADDER(window)
{
    const int windows = 12288, n = windows * PATCHES * FEATURES;
    Buffer queries = ladder.halves(n), keys = ladder.halves(n);
    Buffer logits = ladder.output(windows * PATCHES * PATCHES);
    RUNG(window_tight_rows, windows, 256, queries, keys, logits);
    RUNG(window_padded_rows, windows, 256, queries, keys, logits);
    RUNG(window_fragments, windows, 128, queries, keys, logits);
}
