// Statistics of rows, channels, classes and regions.
#include "ladder.cuh"

constexpr int ROW_THREADS = 512;

// The least, the greatest, the sum and the sum of squares.
__device__ inline float4 summary_of(float4 v)
{
    return {fminf(fminf(v.x, v.y), fminf(v.z, v.w)), fmaxf(fmaxf(v.x, v.y), fmaxf(v.z, v.w)),
            v.x + v.y + v.z + v.w, dot(v, v)};
}

template <class Combine> __device__ inline float tree(float *scratch, float value, Combine combine)
{
    scratch[threadIdx.x] = value;
    __syncthreads();
    for (int stride = blockDim.x / 2; stride > 0; stride /= 2) {
        if (threadIdx.x < stride)
            scratch[threadIdx.x] = combine(scratch[threadIdx.x], scratch[threadIdx.x + stride]);
        __syncthreads();
    }
    float result = scratch[0];
    __syncthreads();
    return result;
}

__global__ void summary_four_trees(const float4 *rows, float4 *summaries)
{
    __shared__ float scratch[ROW_THREADS];
    float4 own = summary_of(rows[thread_index()]);
    own.x = tree(scratch, own.x, [](float a, float b) { return fminf(a, b); });
    own.y = tree(scratch, own.y, [](float a, float b) { return fmaxf(a, b); });
    own.z = tree(scratch, own.z, [](float a, float b) { return a + b; });
    own.w = tree(scratch, own.w, [](float a, float b) { return a + b; });
    if (threadIdx.x == 0)
        summaries[blockIdx.x] = own;
}

__device__ inline float4 warp_summary(float4 own)
{
    return {-warp_max(-own.x), warp_max(own.y), warp_sum(own.z), warp_sum(own.w)};
}

__global__ void summary_shuffled(const float4 *rows, float4 *summaries)
{
    __shared__ float4 of_warps[ROW_THREADS / 32];
    float4 own = warp_summary(summary_of(rows[thread_index()]));
    if (threadIdx.x % 32 == 0)
        of_warps[threadIdx.x / 32] = own;
    __syncthreads();
    if (threadIdx.x >= 32)
        return;
    own = warp_summary(threadIdx.x < ROW_THREADS / 32 ? of_warps[threadIdx.x]
                                                      : float4{INFINITY, -INFINITY, 0, 0});
    if (threadIdx.x == 0)
        summaries[blockIdx.x] = own;
}

LADDER(summary)
{
    const int rows = 48 << 10;
    Buffer x = ladder.floats(rows * ROW_THREADS * 4, -1, 1), summaries = ladder.output(4 * rows);
    RUNG(summary_four_trees, rows, ROW_THREADS, x, summaries);
    RUNG(summary_shuffled, rows, ROW_THREADS, x, summaries);
}

constexpr int CLASSES = 16, CELLS = CLASSES * CLASSES;

__global__ void confusion_in_global(const int *__restrict__ truth, const int *__restrict__ guess,
                                    int *matrix, int n)
{
    for (int i = thread_index(); i < n; i += gridDim.x * blockDim.x)
        atomicAdd(&matrix[truth[i] * CLASSES + guess[i]], 1);
}

__global__ void confusion_each_thread(const int *__restrict__ truth, const int *__restrict__ guess,
                                      int *matrix, int n)
{
    __shared__ int of_block[CELLS];
    int own[CELLS] = {};
    of_block[threadIdx.x] = 0;
    __syncthreads();
    for (int i = thread_index(); i < n; i += gridDim.x * blockDim.x)
        own[truth[i] * CLASSES + guess[i]]++;
    for (int cell = 0; cell < CELLS; cell++) {
        int count = __reduce_add_sync(ALL_LANES, own[cell]);
        if (threadIdx.x % 32 == 0)
            atomicAdd(&of_block[cell], count);
    }
    __syncthreads();
    atomicAdd(&matrix[threadIdx.x], of_block[threadIdx.x]);
}

__global__ void confusion_each_block(const int *__restrict__ truth, const int *__restrict__ guess,
                                     int *matrix, int n)
{
    __shared__ int of_block[CELLS];
    of_block[threadIdx.x] = 0;
    __syncthreads();
    for (int i = thread_index(); i < n; i += gridDim.x * blockDim.x)
        atomicAdd(&of_block[truth[i] * CLASSES + guess[i]], 1);
    __syncthreads();
    atomicAdd(&matrix[threadIdx.x], of_block[threadIdx.x]);
}

LADDER(confusion)
{
    const int n = 6 << 20, blocks = 8 * H100_SMS;
    Buffer truth = ladder.fill<int>(n, [] __device__(uint32_t i) { return mix(i) % CLASSES; });
    Buffer guess = ladder.fill<int>(
        n, [] __device__(uint32_t i) { return mix(noise(i, 3) < 0.6f ? i : ~i) % CLASSES; });
    Buffer matrix = ladder.output(CELLS, Element::i32, 0);
    RUNG(confusion_in_global, blocks, CELLS, truth, guess, matrix, n);
    RUNG(confusion_each_thread, blocks, CELLS, truth, guess, matrix, n);
    RUNG(confusion_each_block, blocks, CELLS, truth, guess, matrix, n);
}

__device__ inline void add_energy(const float4 *__restrict__ planes, float *energies, int quads)
{
    const float4 *part = planes + (blockIdx.y * gridDim.x + blockIdx.x) * size_t(quads);
    float sum = 0;
#pragma unroll 4
    for (int i = threadIdx.x; i < quads; i += 1024)
        sum += dot(part[i], part[i]);
    sum = block_sum(sum);
    if (threadIdx.x == 0)
        atomicAdd(&energies[blockIdx.y], sum);
}

__global__ void energy_block_channel(const float4 *planes, float *energies, int quads)
{
    add_energy(planes, energies, quads);
}

__global__ void energy_many_blocks(const float4 *planes, float *energies, int quads)
{
    add_energy(planes, energies, quads);
}

LADDER(energy)
{
    const int channels = 3, quads = 8 << 20, parts = 512;
    Buffer planes = ladder.floats(channels * quads * 4, -1, 1);
    Buffer energies = ladder.output(channels, Element::f32, 1e-3);
    RUNG(energy_block_channel, dim3(1, channels), 1024, planes, energies, quads);
    RUNG(energy_many_blocks, dim3(parts, channels), 1024, planes, energies, quads / parts);
}

constexpr int REGIONS = 32, REGION_THREADS = 256;

// Each thread has its own sum for each region of a segmented image.
template <int THREAD_STRIDE, int REGION_STRIDE>
__device__ inline void add_regions(const uchar4 *__restrict__ regions,
                                   const float4 *__restrict__ pixels, float *totals, int quads)
{
    __shared__ float sums[REGIONS * REGION_THREADS];
    for (int i = threadIdx.x; i < REGIONS * REGION_THREADS; i += REGION_THREADS)
        sums[i] = 0;
    __syncthreads();
    float *own = sums + threadIdx.x * THREAD_STRIDE;
#pragma unroll 4
    for (int i = thread_index(); i < quads; i += gridDim.x * REGION_THREADS) {
        uchar4 region = regions[i];
        float4 pixel = pixels[i];
        own[region.x * REGION_STRIDE] += pixel.x;
        own[region.y * REGION_STRIDE] += pixel.y;
        own[region.z * REGION_STRIDE] += pixel.z;
        own[region.w * REGION_STRIDE] += pixel.w;
    }
    __syncthreads();
    for (int region = threadIdx.x / 32; region < REGIONS; region += REGION_THREADS / 32) {
        float sum = 0;
        for (int thread = threadIdx.x % 32; thread < REGION_THREADS; thread += 32)
            sum += sums[thread * THREAD_STRIDE + region * REGION_STRIDE];
        sum = warp_sum(sum);
        if (threadIdx.x % 32 == 0)
            atomicAdd(&totals[region], sum);
    }
}

__global__ void regions_thread_major(const uchar4 *regions, const float4 *pixels, float *totals,
                                     int quads)
{
    add_regions<REGIONS, 1>(regions, pixels, totals, quads);
}

__global__ void regions_thread_minor(const uchar4 *regions, const float4 *pixels, float *totals,
                                     int quads)
{
    add_regions<1, REGION_THREADS>(regions, pixels, totals, quads);
}

LADDER(regions)
{
    const int n = 80 << 20, blocks = 6 * H100_SMS;
    Buffer regions =
        ladder.fill<uint8_t>(n, [] __device__(uint32_t i) { return mix(i / 300) % REGIONS; });
    Buffer pixels = ladder.floats(n), totals = ladder.output(REGIONS);
    RUNG(regions_thread_major, blocks, REGION_THREADS, regions, pixels, totals, n / 4);
    RUNG(regions_thread_minor, blocks, REGION_THREADS, regions, pixels, totals, n / 4);
}
