// Reductions, scans and histograms.
#include "ladder.cuh"

#include <cuda_pipeline.h>

// The squared error between two arrays, as a partial sum for each block.

__global__ void mse_interleaved_tree(const float *a, const float *b, float *partials)
{
    __shared__ float sums[256];
    float difference = a[thread_index()] - b[thread_index()];
    sums[threadIdx.x] = difference * difference;
    __syncthreads();
    for (unsigned step = 1; step < blockDim.x; step *= 2) {
        if (threadIdx.x % (2 * step) == 0)
            sums[threadIdx.x] += sums[threadIdx.x + step];
        __syncthreads();
    }
    if (threadIdx.x == 0)
        partials[blockIdx.x] = sums[0];
}

__global__ void mse_halving_tree(const float *a, const float *b, float *partials)
{
    __shared__ float sums[256];
    float difference = a[thread_index()] - b[thread_index()];
    sums[threadIdx.x] = difference * difference;
    __syncthreads();
    for (unsigned step = blockDim.x / 2; step > 0; step /= 2) {
        if (threadIdx.x < step)
            sums[threadIdx.x] += sums[threadIdx.x + step];
        __syncthreads();
    }
    if (threadIdx.x == 0)
        partials[blockIdx.x] = sums[0];
}

__device__ inline void mse_strided(const float4 *a, const float4 *b, float *partials, int count)
{
    float sum = 0;
#pragma unroll 2
    for (int i = thread_index(); i < count; i += gridDim.x * blockDim.x) {
        float4 difference = a[i];
        add_scaled(difference, -1, b[i]);
        sum += dot(difference, difference);
    }
    sum = block_sum(sum);
    if (threadIdx.x == 0)
        partials[blockIdx.x] = sum;
}

__global__ void mse_32_blocks(const float4 *a, const float4 *b, float *partials, int count)
{
    mse_strided(a, b, partials, count);
}

__global__ void mse_many_blocks(const float4 *a, const float4 *b, float *partials, int count)
{
    mse_strided(a, b, partials, count);
}

LADDER(mse)
{
    const int n = 48 << 20;
    Buffer a = ladder.floats(n), b = ladder.floats(n);
    Buffer partials = ladder.output(n / 256, Element::total, 1e-3);
    RUNG(mse_interleaved_tree, n / 256, 256, a, b, partials);
    RUNG(mse_halving_tree, n / 256, 256, a, b, partials);
    RUNG(mse_32_blocks, 32, 256, a, b, partials, n / 4);
    RUNG(mse_many_blocks, n / 8192, 256, a, b, partials, n / 4);
}

// The indices of the readings above a threshold, in any order.

constexpr int OUTLIER_SPAN = 4096;

__global__ void outliers_global_counter(const float *__restrict__ readings, float threshold,
                                        int *count, int *found)
{
    int i = thread_index();
    if (readings[i] > threshold)
        found[atomicAdd(count, 1)] = i;
}

__global__ void outliers_block_queue(const float *__restrict__ readings, float threshold,
                                     int *count, int *found)
{
    __shared__ int queue[OUTLIER_SPAN], queued, base;
    if (threadIdx.x == 0)
        queued = 0;
    __syncthreads();
    int first = blockIdx.x * OUTLIER_SPAN + threadIdx.x;
    unsigned hits = 0;
#pragma unroll
    for (int k = 0; k < OUTLIER_SPAN / 256; k++)
        hits |= unsigned(readings[first + 256 * k] > threshold) << k;
    for (int at = atomicAdd(&queued, __popc(hits)); hits; hits &= hits - 1)
        queue[at++] = first + 256 * (__ffs(hits) - 1);
    __syncthreads();
    if (threadIdx.x == 0)
        base = atomicAdd(count, queued);
    __syncthreads();
    for (int i = threadIdx.x; i < queued; i += 256)
        found[base + i] = queue[i];
}

LADDER(outliers)
{
    const int n = 48 << 20;
    Buffer readings = ladder.floats(n), count = ladder.zeros(sizeof(int));
    Buffer found = ladder.output(n / 8, Element::set, 0);
    ladder.rung("outliers_global_counter", [&] {
        CUDA(cudaMemsetAsync(count, 0, sizeof(int)));
        outliers_global_counter<<<n / 256, 256>>>(readings, 0.92f, count, found);
    });
    ladder.rung("outliers_block_queue", [&] {
        CUDA(cudaMemsetAsync(count, 0, sizeof(int)));
        outliers_block_queue<<<n / OUTLIER_SPAN, 256>>>(readings, 0.92f, count, found);
    });
}

// The confusion matrix of a segmentation model.

constexpr int CLASSES = 48;

template <class Count> __device__ inline void count_in_shared(int *matrix, Count count)
{
    __shared__ int own[CLASSES * CLASSES];
    for (int i = threadIdx.x; i < CLASSES * CLASSES; i += blockDim.x)
        own[i] = 0;
    __syncthreads();
    count(own);
    __syncthreads();
    for (int i = threadIdx.x; i < CLASSES * CLASSES; i += blockDim.x)
        atomicAdd(&matrix[i], own[i]);
}

__global__ void confusion_global(const int *truth, const int *guess, int *matrix, int n)
{
    for (int i = thread_index(); i < n; i += gridDim.x * blockDim.x)
        atomicAdd(&matrix[truth[i] * CLASSES + guess[i]], 1);
}

__global__ void confusion_shared(const int *truth, const int *guess, int *matrix, int n)
{
    count_in_shared(matrix, [&](int *own) {
        for (int i = thread_index(); i < n; i += gridDim.x * blockDim.x)
            atomicAdd(&own[truth[i] * CLASSES + guess[i]], 1);
    });
}

// n is a multiple of twice the grid's threads.
__global__ void confusion_batched(const int4 *__restrict__ truth, const int4 *__restrict__ guess,
                                  int *matrix, int n)
{
    count_in_shared(matrix, [&](int *own) {
        int stride = gridDim.x * blockDim.x;
        for (int i = thread_index(); i < n; i += 2 * stride) {
            int4 t[2] = {truth[i], truth[i + stride]}, g[2] = {guess[i], guess[i + stride]};
            for (int k = 0; k < 2; k++) {
                atomicAdd(&own[t[k].x * CLASSES + g[k].x], 1);
                atomicAdd(&own[t[k].y * CLASSES + g[k].y], 1);
                atomicAdd(&own[t[k].z * CLASSES + g[k].z], 1);
                atomicAdd(&own[t[k].w * CLASSES + g[k].w], 1);
            }
        }
    });
}

LADDER(confusion)
{
    const int blocks = 2 * H100_SMS, n = blocks * 512 * 8 * 40;
    Buffer truth = ladder.fill<int>(n, [] __device__(uint32_t i) { return mix(i) % CLASSES; });
    Buffer guess = ladder.fill<int>(
        n, [] __device__(uint32_t i) { return mix(noise(i, 1) < 0.6f ? i : ~i) % CLASSES; });
    Buffer matrix = ladder.output(CLASSES * CLASSES, Element::i32, 0);
    RUNG(confusion_global, blocks, 512, truth, guess, matrix, n);
    RUNG(confusion_shared, blocks, 512, truth, guess, matrix, n);
    RUNG(confusion_batched, blocks, 512, truth, guess, matrix, n / 4);
}

// The largest fall from an earlier peak in each series of positive prices.

constexpr int DAYS = 1024;

__device__ inline float running_max(float value)
{
    // A lane with no source gets its own value back, which leaves a maximum as it is.
    for (int offset = 1; offset < 32; offset *= 2)
        value = fmaxf(value, __shfl_up_sync(ALL_LANES, value, offset));
    return value;
}

__global__ void drawdown_shared_steps(const float *prices, float *worst)
{
    __shared__ float scratch[DAYS];
    int day = threadIdx.x;
    float price = prices[thread_index()];
    scratch[day] = price;
    __syncthreads();
    for (int offset = 1; offset < DAYS; offset *= 2) {
        float earlier = day >= offset ? scratch[day - offset] : 0;
        __syncthreads();
        scratch[day] = fmaxf(scratch[day], earlier);
        __syncthreads();
    }
    scratch[day] -= price;
    __syncthreads();
    for (int step = DAYS / 2; step > 0; step /= 2) {
        if (day < step)
            scratch[day] = fmaxf(scratch[day], scratch[day + step]);
        __syncthreads();
    }
    if (day == 0)
        worst[blockIdx.x] = scratch[0];
}

__global__ void drawdown_shuffles(const float *prices, float *worst)
{
    __shared__ float peaks[32], falls[32];
    int lane = threadIdx.x % 32, warp = threadIdx.x / 32;
    float price = prices[thread_index()], peak = running_max(price);
    if (lane == 31)
        peaks[warp] = peak;
    __syncthreads();
    peak = fmaxf(peak, warp_max(lane < warp ? peaks[lane] : 0));
    float fall = warp_max(peak - price);
    if (lane == 0)
        falls[warp] = fall;
    __syncthreads();
    if (warp == 0) {
        fall = warp_max(falls[lane]);
        if (lane == 0)
            worst[blockIdx.x] = fall;
    }
}

__global__ void drawdown_warp_series(const float4 *__restrict__ prices, float *worst)
{
    int series = thread_index() / 32, lane = threadIdx.x % 32;
    float4 days[DAYS / 128];
#pragma unroll
    for (int k = 0; k < DAYS / 128; k++)
        days[k] = prices[series * (DAYS / 4) + 32 * k + lane];
    float carried = 0, fall = 0;
#pragma unroll
    for (float4 p : days) {
        float through = running_max(fmaxf(fmaxf(p.x, p.y), fmaxf(p.z, p.w)));
        float before = __shfl_up_sync(ALL_LANES, through, 1);
        float peak = fmaxf(carried, lane == 0 ? 0 : before);
        for (float price : {p.x, p.y, p.z, p.w}) {
            peak = fmaxf(peak, price);
            fall = fmaxf(fall, peak - price);
        }
        carried = __shfl_sync(ALL_LANES, peak, 31);
    }
    fall = warp_max(fall);
    if (lane == 0)
        worst[series] = fall;
}

LADDER(drawdown)
{
    const int series = 96 << 10;
    Buffer prices = ladder.fill<float>(series * DAYS, [] __device__(uint32_t i) {
        return 50 + 20 * noise(i / 64, 1) + noise(i, 2) + 0.02f * (i % DAYS);
    });
    Buffer worst = ladder.output(series);
    RUNG(drawdown_shared_steps, series, DAYS, prices, worst);
    RUNG(drawdown_shuffles, series, DAYS, prices, worst);
    RUNG(drawdown_warp_series, series / 8, 256, prices, worst);
}

// The 32 x 32 Gram matrix of many samples. Sixteen threads share a sample, with 8 x 8 sums each.

constexpr int GRAM_SAMPLES = 256, GRAM_TILE = GRAM_SAMPLES * 8;

__device__ inline void gram_accumulate(const float4 *tile, float4 (&sums)[8][2])
{
    int i = threadIdx.x / 4 % 4, j = threadIdx.x % 4;
#pragma unroll 4
    for (int k = 0; k < GRAM_SAMPLES / 16; k++) {
        const float4 *sample = tile + 8 * (16 * k + threadIdx.x / 16);
        float4 a = sample[2 * i], b = sample[2 * i + 1], c = sample[2 * j], d = sample[2 * j + 1];
        float left[8] = {a.x, a.y, a.z, a.w, b.x, b.y, b.z, b.w};
#pragma unroll
        for (int r = 0; r < 8; r++) {
            add_scaled(sums[r][0], left[r], c);
            add_scaled(sums[r][1], left[r], d);
        }
    }
}

// The scratch space holds a matrix for each of the 16 groups of threads.
__device__ inline void gram_finish(float4 *scratch, float4 (&sums)[8][2], float *gram)
{
    int i = threadIdx.x / 4 % 4, j = threadIdx.x % 4;
#pragma unroll
    for (int r = 0; r < 16; r++)
        scratch[threadIdx.x / 16 * 256 + (8 * i + r / 2) * 8 + 2 * j + r % 2] = sums[r / 2][r % 2];
    __syncthreads();
    for (int e = threadIdx.x; e < 1024; e += 256) {
        float sum = 0;
        for (int group = 0; group < 16; group++)
            sum += reinterpret_cast<float *>(scratch)[group * 1024 + e];
        atomicAdd(&gram[e], sum);
    }
}

__global__ void gram_load_then_sum(const float4 *__restrict__ samples, float *gram, int tiles)
{
    extern __shared__ float4 staged[];
    float4 sums[8][2] = {};
    for (int t = blockIdx.x; t < tiles; t += gridDim.x) {
#pragma unroll
        for (int i = 0; i < GRAM_TILE; i += 256)
            staged[i + threadIdx.x] = samples[t * GRAM_TILE + i + threadIdx.x];
        __syncthreads();
        gram_accumulate(staged, sums);
        __syncthreads();
    }
    gram_finish(staged, sums, gram);
}

__global__ void gram_async_stages(const float4 *__restrict__ samples, float *gram, int tiles)
{
    extern __shared__ float4 staged[];
    auto fetch = [&](int t, int stage) {
        if (t < tiles)
#pragma unroll
            for (int i = 0; i < GRAM_TILE; i += 256)
                __pipeline_memcpy_async(&staged[stage * GRAM_TILE + i + threadIdx.x],
                                        &samples[t * GRAM_TILE + i + threadIdx.x], 16);
        __pipeline_commit();
    };
    float4 sums[8][2] = {};
    fetch(blockIdx.x, 0);
    fetch(blockIdx.x + gridDim.x, 1);
    for (int t = blockIdx.x, stage = 0; t < tiles; t += gridDim.x, stage = (stage + 1) % 3) {
        __pipeline_wait_prior(1);
        __syncthreads();
        fetch(t + 2 * gridDim.x, (stage + 2) % 3);
        gram_accumulate(staged + stage * GRAM_TILE, sums);
    }
    __syncthreads();
    gram_finish(staged, sums, gram);
}

LADDER(gram)
{
    const int tiles = H100_SMS * 96, tile_bytes = GRAM_TILE * 16;
    Buffer samples = ladder.floats(tiles * GRAM_TILE * 4, -1, 1), gram = ladder.output(32 * 32);
    RUNG_SHARED(gram_load_then_sum, H100_SMS, 256, 2 * tile_bytes, samples, gram, tiles);
    RUNG_SHARED(gram_async_stages, H100_SMS, 256, 3 * tile_bytes, samples, gram, tiles);
}
