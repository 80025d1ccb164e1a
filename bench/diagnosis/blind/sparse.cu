// Sparse matrices and graphs.
#include "ladder.cuh"

#include <algorithm>

// A matrix-vector product from coordinate triples that are sorted by row.

__global__ void coo_each_entry(const int *rows, const int *columns, const float *values,
                               const float *x, float *y)
{
    int i = thread_index();
    atomicAdd(&y[rows[i]], values[i] * x[columns[i]]);
}

__global__ void coo_merged_runs(const int *rows, const int *columns, const float *values,
                                const float *x, float *y)
{
    int i = thread_index(), lane = threadIdx.x % 32, row = rows[i];
    float sum = values[i] * x[columns[i]];
    unsigned run = __match_any_sync(ALL_LANES, row);
    int first = __ffs(run) - 1, last = 31 - __clz(run);
    for (int offset = 1; offset < 32; offset *= 2) {
        float later = __shfl_down_sync(ALL_LANES, sum, offset);
        if (lane + offset <= last)
            sum += later;
    }
    if (lane == first)
        atomicAdd(&y[row], sum);
}

LADDER(coo)
{
    const int entries = 24 << 20, per_row = 700, n = entries / per_row + 1, band = 1400;
    Buffer rows = ladder.fill<int>(entries, [] __device__(uint32_t i) { return i / per_row; });
    Buffer columns = ladder.fill<int>(entries, [] __device__(uint32_t i) {
        return i / per_row + 2 * (i % per_row) + mix(i) % 2;
    });
    Buffer values = ladder.floats(entries), x = ladder.floats(n + band), y = ladder.output(n);
    RUNG(coo_each_entry, entries / 256, 256, rows, columns, values, x, y);
    RUNG(coo_merged_runs, entries / 256, 256, rows, columns, values, x, y);
}

// A block-sparse matrix-vector product with row-major tiles of 32 x 32.

__global__ void bsr_thread_rows(const int *starts, const int *columns, const float *tiles,
                                const float *x, float *y)
{
    int row = thread_index();
    float sum = 0;
    for (int t = starts[row / 32]; t < starts[row / 32 + 1]; t++)
        for (int j = 0; j < 32; j++)
            sum += tiles[t * 1024 + row % 32 * 32 + j] * x[columns[t] * 32 + j];
    y[row] = sum;
}

__global__ void bsr_whole_tiles(const int *__restrict__ starts, const int *__restrict__ columns,
                                const float4 *__restrict__ tiles, const float4 *__restrict__ x,
                                float *y)
{
    float sum = 0;
#pragma unroll 4
    for (int t = starts[blockIdx.x]; t < starts[blockIdx.x + 1]; t++)
        sum += dot(tiles[t * 256 + threadIdx.x], x[columns[t] * 8 + threadIdx.x % 8]);
    sum = warp_sum<8>(sum);
    if (threadIdx.x % 8 == 0)
        y[thread_index() / 8] = sum;
}

LADDER(bsr)
{
    const int tile_rows = 8192, per_row = 12, count = tile_rows * per_row;
    Buffer starts =
        ladder.fill<int>(tile_rows + 1, [] __device__(uint32_t i) { return i * per_row; });
    Buffer columns = ladder.indices(count, tile_rows), tiles = ladder.floats(count * 1024, -1, 1);
    Buffer x = ladder.floats(tile_rows * 32), y = ladder.output(tile_rows * 32);
    RUNG(bsr_thread_rows, tile_rows / 8, 256, starts, columns, tiles, x, y);
    RUNG(bsr_whole_tiles, tile_rows, 256, starts, columns, tiles, x, y);
}

// One round of connected components by label propagation, on a graph with a few celebrities.

__device__ inline int largest_label(const int *neighbours, const int *labels, int vertex, int begin,
                                    int end)
{
    int largest = labels[vertex];
    for (int e = begin + threadIdx.x % 32; e < end; e += 32)
        largest = max(largest, labels[neighbours[e]]);
    return __reduce_max_sync(ALL_LANES, largest);
}

__global__ void components_by_vertex(const int *starts, const int *neighbours, const int *labels,
                                     int *next)
{
    int vertex = thread_index() / 32;
    int largest = largest_label(neighbours, labels, vertex, starts[vertex], starts[vertex + 1]);
    if (threadIdx.x % 32 == 0)
        next[vertex] = largest;
}

__global__ void components_by_piece(const int3 *pieces, int count, const int *neighbours,
                                    const int *labels, int *next)
{
    if (thread_index() / 32 >= count)
        return;
    int3 piece = pieces[thread_index() / 32];
    int largest = largest_label(neighbours, labels, piece.x, piece.y, piece.z);
    if (threadIdx.x % 32 == 0)
        atomicMax(&next[piece.x], largest);
}

LADDER(components)
{
    const int n = 1 << 17, piece_edges = 512;
    std::vector<int> offsets{0};
    std::vector<int3> split;
    for (int vertex = 0; vertex < n; vertex++) {
        int degree = vertex % 9001 == 77 ? 60000 + mix(vertex) % 60000 : 48 + mix(vertex) % 128;
        int begin = offsets.back(), end = begin + degree;
        for (int e = begin; e < end; e += piece_edges)
            split.push_back({vertex, e, std::min(end, e + piece_edges)});
        offsets.push_back(end);
    }
    const int count = split.size();
    Buffer starts = ladder.upload(offsets), pieces = ladder.upload(split);
    Buffer neighbours = ladder.indices(offsets.back(), n), labels = ladder.indices(n, n);
    Buffer next = ladder.output(n, Element::i32, 0);
    RUNG(components_by_vertex, n / 8, 256, starts, neighbours, labels, next);
    RUNG(components_by_piece, (count + 7) / 8, 256, pieces, count, neighbours, labels, next);
}

// Each junction of a road network, with two to five roads, takes its best arrival time.

__global__ void roads_warp_each(const int *starts, const int *sources, const float *minutes,
                                const float *arrival, float *next)
{
    int junction = thread_index() / 32, lane = threadIdx.x % 32;
    float best = arrival[junction];
    for (int e = starts[junction] + lane; e < starts[junction + 1]; e += 32)
        best = fminf(best, arrival[sources[e]] + minutes[e]);
    best = -warp_max(-best);
    if (lane == 0)
        next[junction] = best;
}

__global__ void roads_thread_each(const int *starts, const int *sources, const float *minutes,
                                  const float *arrival, float *next)
{
    int junction = thread_index();
    float best = arrival[junction];
    for (int e = starts[junction]; e < starts[junction + 1]; e++)
        best = fminf(best, arrival[sources[e]] + minutes[e]);
    next[junction] = best;
}

LADDER(roads)
{
    const int n = 6 << 20;
    std::vector<int> offsets{0}, nearby;
    for (int junction = 0; junction < n; junction++) {
        for (int road = 2 + mix(junction) % 4; road > 0; road--)
            nearby.push_back((junction + 1 + mix(nearby.size()) % 96) % n);
        offsets.push_back(nearby.size());
    }
    Buffer starts = ladder.upload(offsets), sources = ladder.upload(nearby);
    Buffer minutes = ladder.floats(nearby.size(), 1, 9), arrival = ladder.floats(n, 0, 100);
    Buffer next = ladder.output(n);
    RUNG(roads_warp_each, n / 8, 256, starts, sources, minutes, arrival, next);
    RUNG(roads_thread_each, n / 256, 256, starts, sources, minutes, arrival, next);
}
