// The parts of attention: layouts, scores, biases and weights.
#include "ladder.cuh"

#include <cuda_pipeline.h>
#include <mma.h>

constexpr int CACHE_TOKENS = 12288, CACHE_CHANNELS = 8192;

// A cache goes from [token][channel] to [channel][token]. A block of 32 x 8 moves 64 x 64 halves.
__global__ void cache_turned_directly(const half2 *__restrict__ in, half *__restrict__ out)
{
    int channel = blockIdx.x * 64 + 2 * threadIdx.x;
#pragma unroll
    for (int k = 0; k < 64; k += 8) {
        int token = blockIdx.y * 64 + k + threadIdx.y;
        half2 two = in[(token * CACHE_CHANNELS + channel) / 2];
        out[channel * CACHE_TOKENS + token] = two.x;
        out[(channel + 1) * CACHE_TOKENS + token] = two.y;
    }
}

template <int PITCH>
__device__ inline void turn_tile(const half2 *__restrict__ in, half2 *__restrict__ out)
{
    __shared__ alignas(4) half tile[64][PITCH];
    int pair = 2 * threadIdx.x, token = blockIdx.y * 64, channel = blockIdx.x * 64;
#pragma unroll
    for (int k = 0; k < 64; k += 8) {
        int row = k + threadIdx.y;
        *reinterpret_cast<half2 *>(&tile[row][pair]) =
            in[((token + row) * CACHE_CHANNELS + channel + pair) / 2];
    }
    __syncthreads();
#pragma unroll
    for (int k = 0; k < 64; k += 8) {
        int column = k + threadIdx.y;
        out[((channel + column) * CACHE_TOKENS + token + pair) / 2] =
            __halves2half2(tile[pair][column], tile[pair + 1][column]);
    }
}

__global__ void cache_turned_in_tile(const half2 *in, half2 *out)
{
    turn_tile<64>(in, out);
}

__global__ void cache_turned_with_pad(const half2 *in, half2 *out)
{
    turn_tile<66>(in, out);
}

LADDER(cache)
{
    const int n = CACHE_TOKENS * CACHE_CHANNELS;
    const dim3 grid(CACHE_CHANNELS / 64, CACHE_TOKENS / 64), block(32, 8);
    Buffer in = ladder.halves(n), out = ladder.output(n, Element::f16, 0);
    RUNG(cache_turned_directly, grid, block, in, out);
    RUNG(cache_turned_in_tile, grid, block, in, out);
    RUNG(cache_turned_with_pad, grid, block, in, out);
}

constexpr int LENGTH = 2048, HEAD_SIZE = 128, STAGED_PITCH = HEAD_SIZE + 8;

struct alignas(16) EightHalves {
    half2 at[4];
};

using StagedRows = half[64][STAGED_PITCH];

__device__ inline void stage(StagedRows &rows, const uint4 *__restrict__ matrix, int tile)
{
    const uint4 *first = matrix + (blockIdx.z * LENGTH + tile * 64) * (HEAD_SIZE / 8);
#pragma unroll
    for (int k = 0; k < 8; k++) {
        int i = k * 128 + threadIdx.x;
        *reinterpret_cast<uint4 *>(&rows[i / 16][i % 16 * 8]) = first[i];
    }
}

__device__ inline float *corner_of(float *logits)
{
    return logits + (blockIdx.z * LENGTH + blockIdx.y * 64) * LENGTH + blockIdx.x * 64;
}

__global__ void logits_by_fma(const uint4 *queries, const uint4 *keys, float *logits)
{
    __shared__ alignas(32) StagedRows q, k;
    stage(q, queries, blockIdx.y);
    stage(k, keys, blockIdx.x);
    __syncthreads();
    int x = threadIdx.x % 8, y = threadIdx.x / 8;
    float sums[4][8] = {};
#pragma unroll 1
    for (int d = 0; d < HEAD_SIZE; d += 8) {
        EightHalves rows[4];
#pragma unroll
        for (int i = 0; i < 4; i++)
            rows[i] = *reinterpret_cast<EightHalves *>(&q[y + 16 * i][d]);
#pragma unroll
        for (int j = 0; j < 8; j++) {
            EightHalves column = *reinterpret_cast<EightHalves *>(&k[x + 8 * j][d]);
#pragma unroll
            for (int e = 0; e < 4; e++)
#pragma unroll
                for (int i = 0; i < 4; i++) {
                    float2 a = __half22float2(rows[i].at[e]), b = __half22float2(column.at[e]);
                    sums[i][j] = fmaf(a.x, b.x, fmaf(a.y, b.y, sums[i][j]));
                }
        }
    }
#pragma unroll
    for (int i = 0; i < 4; i++)
#pragma unroll
        for (int j = 0; j < 8; j++)
            corner_of(logits)[(y + 16 * i) * LENGTH + x + 8 * j] = sums[i][j];
}

__global__ void logits_by_wmma(const uint4 *queries, const uint4 *keys, float *logits)
{
    using namespace nvcuda::wmma;
    __shared__ alignas(32) StagedRows q, k;
    stage(q, queries, blockIdx.y);
    stage(k, keys, blockIdx.x);
    __syncthreads();
    int x = threadIdx.x / 32 % 2 * 32, y = threadIdx.x / 64 * 32;
    fragment<accumulator, 16, 16, 16, float> sums[4];
    for (auto &sum : sums)
        fill_fragment(sum, 0);
#pragma unroll
    for (int d = 0; d < HEAD_SIZE; d += 16) {
        fragment<matrix_a, 16, 16, 16, half, row_major> rows[2];
        fragment<matrix_b, 16, 16, 16, half, col_major> columns[2];
#pragma unroll
        for (int i = 0; i < 2; i++) {
            load_matrix_sync(rows[i], &q[y + 16 * i][d], STAGED_PITCH);
            load_matrix_sync(columns[i], &k[x + 16 * i][d], STAGED_PITCH);
        }
#pragma unroll
        for (int i = 0; i < 4; i++)
            mma_sync(sums[i], rows[i / 2], columns[i % 2], sums[i]);
    }
#pragma unroll
    for (int i = 0; i < 4; i++)
        store_matrix_sync(corner_of(logits) + (y + i / 2 * 16) * LENGTH + x + i % 2 * 16, sums[i],
                          LENGTH, mem_row_major);
}

LADDER(logits)
{
    const int heads = 8, n = heads * LENGTH * HEAD_SIZE;
    const dim3 grid(LENGTH / 64, LENGTH / 64, heads);
    Buffer queries = ladder.halves(n), keys = ladder.halves(n);
    Buffer logits = ladder.output(heads * LENGTH * LENGTH);
    RUNG(logits_by_fma, grid, 128, queries, keys, logits);
    RUNG(logits_by_wmma, grid, 128, queries, keys, logits);
}

constexpr int TILE_KEYS = 64, KEY_QUADS = 16, BLOCK_TILES = 128, GROUPS = 4, GROUP_HEADS = 6;
constexpr int SALIENCE_KEYS = H100_SMS * BLOCK_TILES * TILE_KEYS;

using KeyTile = float4[TILE_KEYS][KEY_QUADS + 1];

// Each cached key's best score in each group of heads, by which a cache chooses what to evict.
template <int STAGES>
__device__ inline void salience(const float4 *queries, const float4 *keys, float *best)
{
    extern __shared__ KeyTile tiles[];
    __shared__ float4 q[GROUPS * GROUP_HEADS * KEY_QUADS];
    for (int i = threadIdx.x; i < GROUPS * GROUP_HEADS * KEY_QUADS; i += 256)
        q[i] = queries[i];
    int first = blockIdx.x * BLOCK_TILES * TILE_KEYS;
    auto fetch = [&](int tile) {
        if (tile < BLOCK_TILES)
            for (int i = threadIdx.x; i < TILE_KEYS * KEY_QUADS; i += 256)
                __pipeline_memcpy_async(&tiles[tile % STAGES][i / KEY_QUADS][i % KEY_QUADS],
                                        &keys[(first + tile * TILE_KEYS) * KEY_QUADS + i], 16);
        __pipeline_commit();
    };
    for (int tile = 0; tile < STAGES - 1; tile++)
        fetch(tile);
    int key = threadIdx.x % TILE_KEYS, group = threadIdx.x / TILE_KEYS;
    for (int tile = 0; tile < BLOCK_TILES; tile++) {
        fetch(tile + STAGES - 1);
        __pipeline_wait_prior(STAGES - 1);
        __syncthreads();
        float scores[GROUP_HEADS] = {}, most = -INFINITY;
#pragma unroll
        for (int d = 0; d < KEY_QUADS; d++) {
            float4 k = tiles[tile % STAGES][key][d];
#pragma unroll
            for (int head = 0; head < GROUP_HEADS; head++)
                scores[head] += dot(k, q[(group * GROUP_HEADS + head) * KEY_QUADS + d]);
        }
        for (float score : scores)
            most = fmaxf(most, score);
        best[group * SALIENCE_KEYS + first + tile * TILE_KEYS + key] = most;
        __syncthreads();
    }
}

__global__ void salience_load_then_use(const float4 *queries, const float4 *keys, float *best)
{
    salience<1>(queries, keys, best);
}

__global__ void salience_load_ahead(const float4 *queries, const float4 *keys, float *best)
{
    salience<4>(queries, keys, best);
}

LADDER(salience)
{
    Buffer queries = ladder.floats(GROUPS * GROUP_HEADS * KEY_QUADS * 4, -1, 1);
    Buffer keys = ladder.floats(SALIENCE_KEYS * KEY_QUADS * 4, -1, 1);
    Buffer best = ladder.output(GROUPS * SALIENCE_KEYS);
    RUNG_SHARED(salience_load_then_use, H100_SMS, 256, sizeof(KeyTile), queries, keys, best);
    RUNG_SHARED(salience_load_ahead, H100_SMS, 256, 4 * sizeof(KeyTile), queries, keys, best);
}

constexpr int PIXELS = 256 << 10, PROMPT_TOKENS = 64, PROMPT_SIZE = 32, LARGEST_SIZE = 128;

// Each pixel attends to a short prompt. The scores are small, so no maximum is subtracted.
template <int CAPACITY>
__device__ __forceinline__ void cross_attend(const float *queries, const float *prompt, float *out,
                                             int size)
{
    __shared__ alignas(16) float keys_and_values[2 * PROMPT_TOKENS * PROMPT_SIZE];
    for (int i = threadIdx.x; i < 2 * PROMPT_TOKENS * size; i += blockDim.x)
        keys_and_values[i] = prompt[i];
    __syncthreads();
    constexpr int UNROLL = CAPACITY == PROMPT_SIZE ? PROMPT_SIZE : 4;
    float q[CAPACITY], mixed[CAPACITY], total = 0;
#pragma unroll UNROLL
    for (int d = 0; d < size; d++)
        q[d] = queries[d * PIXELS + thread_index()], mixed[d] = 0;
#pragma unroll 1
    for (int token = 0; token < PROMPT_TOKENS; token++) {
        const float *key = keys_and_values + 2 * token * size, *value = key + size;
        float score = 0;
#pragma unroll UNROLL
        for (int d = 0; d < size; d++)
            score += q[d] * key[d];
        float weight = __expf(score);
        total += weight;
#pragma unroll UNROLL
        for (int d = 0; d < size; d++)
            mixed[d] += weight * value[d];
    }
    float scale = 1 / total;
#pragma unroll UNROLL
    for (int d = 0; d < size; d++)
        out[d * PIXELS + thread_index()] = mixed[d] * scale;
}

__global__ void cross_size_argument(const float *queries, const float *prompt, float *out, int size)
{
    cross_attend<LARGEST_SIZE>(queries, prompt, out, size);
}

__global__ void cross_size_constant(const float *queries, const float *prompt, float *out)
{
    cross_attend<PROMPT_SIZE>(queries, prompt, out, PROMPT_SIZE);
}

LADDER(cross)
{
    Buffer queries = ladder.floats(PROMPT_SIZE * PIXELS, -0.5f, 0.5f);
    Buffer prompt = ladder.floats(2 * PROMPT_TOKENS * PROMPT_SIZE, -1, 1);
    Buffer out = ladder.output(PROMPT_SIZE * PIXELS);
    RUNG(cross_size_argument, PIXELS / 128, 128, queries, prompt, out, PROMPT_SIZE);
    RUNG(cross_size_constant, PIXELS / 128, 128, queries, prompt, out);
}

// KERPLE's bias: a learned power of the distance between two tokens.
template <bool FAST>
__device__ inline void add_bias(const uint4 *in, const float *powers, uint4 *out)
{
    int at = blockIdx.y * (LENGTH * LENGTH / 8) + thread_index();
    float power = powers[blockIdx.y], offset = int(8 * threadIdx.x) - int(blockIdx.x);
    auto bias = [&](int k) {
        float distance = fabsf(offset + k) + 1;
        return -0.1f * (FAST ? __powf(distance, power) : powf(distance, power));
    };
    uint4 bits = in[at];
    half2 *scores = reinterpret_cast<half2 *>(&bits);
#pragma unroll
    for (int k = 0; k < 4; k++)
        scores[k] += __floats2half2_rn(bias(2 * k), bias(2 * k + 1));
    out[at] = bits;
}

__global__ void kerple_library_power(const uint4 *in, const float *powers, uint4 *out)
{
    add_bias<false>(in, powers, out);
}

__global__ void kerple_intrinsic_power(const uint4 *in, const float *powers, uint4 *out)
{
    add_bias<true>(in, powers, out);
}

LADDER(kerple)
{
    const int heads = 24, n = heads * LENGTH * LENGTH;
    Buffer in = ladder.halves(n), powers = ladder.floats(heads, 0.3f, 0.6f);
    Buffer out = ladder.output(n, Element::f16, 1e-3);
    RUNG(kerple_library_power, dim3(LENGTH, heads), LENGTH / 8, in, powers, out);
    RUNG(kerple_intrinsic_power, dim3(LENGTH, heads), LENGTH / 8, in, powers, out);
}

// Softmax of bounded scores, with the row's exponentials kept in shared memory.
__device__ inline void normalize_row(const float4 *scores, float4 *weights, int quads)
{
    extern __shared__ float4 row[];
    float sum = 0;
    for (int i = threadIdx.x; i < quads; i += 128) {
        float4 s = scores[blockIdx.x * quads + i];
        row[i] = s = {__expf(s.x), __expf(s.y), __expf(s.z), __expf(s.w)};
        sum += s.x + s.y + s.z + s.w;
    }
    float scale = __fdividef(1, block_sum(sum));
    for (int i = threadIdx.x; i < quads; i += 128) {
        float4 e = row[i];
        weights[blockIdx.x * quads + i] = {scale * e.x, scale * e.y, scale * e.z, scale * e.w};
    }
}

__global__ void weights_full_context(const float4 *scores, float4 *weights, int quads)
{
    normalize_row(scores, weights, quads);
}

__global__ void weights_actual_length(const float4 *scores, float4 *weights, int quads)
{
    normalize_row(scores, weights, quads);
}

LADDER(weights)
{
    const int rows = 96 << 10, length = 512, context = 16384;
    Buffer scores = ladder.floats(rows * length, -4, 4), weights = ladder.output(rows * length);
    RUNG_SHARED(weights_full_context, rows, 128, 4 * context, scores, weights, length / 4);
    RUNG_SHARED(weights_actual_length, rows, 128, 4 * length, scores, weights, length / 4);
}
