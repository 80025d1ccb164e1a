// Sparse matrices and tensors, graphs and trees.
#include "ladder.cuh"

#include <algorithm>

constexpr int FEATURES = 128;

__global__ void sddmm_thread_edge(const float *__restrict__ features, const int *from,
                                  const int *to, float *scores)
{
    int edge = thread_index();
    const float *a = features + from[edge] * FEATURES, *b = features + to[edge] * FEATURES;
    float sum = 0;
#pragma unroll 16
    for (int k = 0; k < FEATURES; k++)
        sum += a[k] * b[k];
    scores[edge] = sum;
}

__global__ void sddmm_lanes_edge(const float *__restrict__ features, const int *from, const int *to,
                                 float *scores)
{
    int edge = thread_index() / 16, lane = threadIdx.x % 16;
    const float *a = features + from[edge] * FEATURES, *b = features + to[edge] * FEATURES;
    float sum = 0;
#pragma unroll
    for (int k = 0; k < FEATURES; k += 16)
        sum += a[k + lane] * b[k + lane];
    sum = warp_sum<16>(sum);
    if (lane == 0)
        scores[edge] = sum;
}

LADDER(sddmm)
{
    const int vertices = 128 << 10, edges = 8 * vertices;
    Buffer features = ladder.floats(vertices * FEATURES, -1, 1);
    Buffer from = ladder.fill<int>(edges, [] __device__(uint32_t i) { return i / 8; });
    Buffer to = ladder.indices(edges, vertices), scores = ladder.output(edges);
    RUNG(sddmm_thread_edge, edges / 256, 256, features, from, to, scores);
    RUNG(sddmm_lanes_edge, edges / 16, 256, features, from, to, scores);
}

__device__ inline int differences(int4 a, int4 b)
{
    return (a.x != b.x) + (a.y != b.y) + (a.z != b.z) + (a.w != b.w);
}

// Counts the vertices that a round of label propagation moved.
__global__ void moved_added_at_once(const int4 *before, const int4 *after, int *moved)
{
    int i = thread_index();
    if (int count = differences(before[i], after[i]))
        atomicAdd(moved, count);
}

__global__ void moved_added_by_block(const int4 *before, const int4 *after, int *moved)
{
    int i = thread_index();
    float count = block_sum(differences(before[i], after[i]));
    if (threadIdx.x == 0)
        atomicAdd(moved, int(count));
}

LADDER(moved)
{
    const int vertices = 48 << 20;
    Buffer before = ladder.fill<int>(vertices, [] __device__(uint32_t i) { return i / 64; });
    Buffer after = ladder.fill<int>(
        vertices, [] __device__(uint32_t i) { return i / 64 + (noise(i) < 0.05f); });
    Buffer moved = ladder.output(1, Element::i32, 0);
    RUNG(moved_added_at_once, vertices / 4 / 512, 512, before, after, moved);
    RUNG(moved_added_by_block, vertices / 4 / 512, 512, before, after, moved);
}

__device__ inline float span_product(const int *starts, const int *columns, const float *values,
                                     const float *x)
{
    int span = thread_index() / 8, end = starts[span + 1];
    float sum = 0;
    for (int k = starts[span] + threadIdx.x % 8; k < end; k += 8)
        sum += values[k] * x[columns[k]];
    return warp_sum<8>(sum);
}

// A circuit's matrix: short rows, and a few supply rails that touch many nodes.
__global__ void circuit_whole_rows(const int *starts, const int *columns, const float *values,
                                   const float *x, float *y)
{
    float sum = span_product(starts, columns, values, x);
    if (threadIdx.x % 8 == 0)
        y[thread_index() / 8] = sum;
}

__global__ void circuit_cut_rows(const int *starts, const int *rows, const int *columns,
                                 const float *values, const float *x, float *y)
{
    float sum = span_product(starts, columns, values, x);
    if (threadIdx.x % 8 == 0)
        atomicAdd(&y[rows[thread_index() / 8]], sum);
}

LADDER(circuit)
{
    const int rows = 1 << 20, longest_piece = 256;
    std::vector<int> starts{0}, piece_starts{0}, piece_rows;
    for (int row = 0; row < rows; row++) {
        starts.push_back(starts.back() + (row % 65536 == 1000 ? 65536 : 32));
        while (piece_starts.back() < starts.back()) {
            piece_starts.push_back(std::min(piece_starts.back() + longest_piece, starts.back()));
            piece_rows.push_back(row);
        }
    }
    int entries = starts.back();
    while (piece_rows.size() % 32) {
        piece_starts.push_back(entries);
        piece_rows.push_back(0);
    }
    Buffer columns = ladder.fill<int>(
        entries, [=] __device__(uint32_t i) { return (i / 32 + mix(i) % 64) % rows; });
    Buffer values = ladder.floats(entries, -1, 1), x = ladder.floats(rows), y = ladder.output(rows);
    Buffer whole = ladder.upload(starts), cut = ladder.upload(piece_starts);
    Buffer owners = ladder.upload(piece_rows);
    RUNG(circuit_whole_rows, rows / 32, 256, whole, columns, values, x, y);
    RUNG(circuit_cut_rows, piece_rows.size() / 32, 256, cut, owners, columns, values, x, y);
}

constexpr int LEVELS = 400, LEVEL_ROWS = 256;

// A triangular solve, in which each row needs four rows of the level before.
__device__ inline void solve_level(const int4 *columns, const float4 *values, const float *b,
                                   float *x, int level)
{
    int row = level * LEVEL_ROWS + threadIdx.x;
    float sum = b[row];
    if (level > 0) {
        const float *known = x + (level - 1) * LEVEL_ROWS;
        int4 at = columns[row];
        sum -= dot(values[row], {known[at.x], known[at.y], known[at.z], known[at.w]});
    }
    x[row] = sum;
}

__global__ void trisolve_one_level(const int4 *columns, const float4 *values, const float *b,
                                   float *x, int level)
{
    solve_level(columns, values, b, x, level);
}

__global__ void trisolve_all_levels(const int4 *columns, const float4 *values, const float *b,
                                    float *x)
{
    for (int level = 0; level < LEVELS; level++) {
        solve_level(columns, values, b, x, level);
        __syncthreads();
    }
}

LADDER(trisolve)
{
    const int rows = LEVELS * LEVEL_ROWS;
    Buffer columns = ladder.indices(4 * rows, LEVEL_ROWS),
           values = ladder.floats(4 * rows, -0.2f, 0.2f);
    Buffer b = ladder.floats(rows), x = ladder.output(rows);
    ladder.rung("trisolve_one_level", [&] {
        for (int level = 0; level < ladder.launches_of(LEVELS); level++)
            trisolve_one_level<<<1, LEVEL_ROWS>>>(columns, values, b, x, level);
    });
    RUNG(trisolve_all_levels, 1, LEVEL_ROWS, columns, values, b, x);
}

struct Modes {
    uint64_t size[5];
};

__host__ __device__ constexpr Modes event_modes()
{
    return {{200000, 100000, 365, 24, 60}};
}

// The linear index of a sparse tensor's entry once the order of its modes is reversed.
__device__ __forceinline__ uint64_t reversed_key(uint64_t key, const Modes &modes)
{
    uint64_t reversed = 0;
#pragma unroll
    for (int mode = 4; mode > 0; mode--) {
        reversed = (reversed + key % modes.size[mode]) * modes.size[mode - 1];
        key /= modes.size[mode];
    }
    return reversed + key;
}

__global__ void rekey_any_shape(const ulonglong2 *keys, ulonglong2 *out, Modes modes)
{
    ulonglong2 two = keys[thread_index()];
    out[thread_index()] = {reversed_key(two.x, modes), reversed_key(two.y, modes)};
}

__global__ void rekey_known_shape(const ulonglong2 *keys, ulonglong2 *out)
{
    constexpr Modes modes = event_modes();
    ulonglong2 two = keys[thread_index()];
    out[thread_index()] = {reversed_key(two.x, modes), reversed_key(two.y, modes)};
}

LADDER(rekey)
{
    const int entries = 24 << 20;
    Buffer keys = ladder.fill<uint64_t>(
        entries, [] __device__(uint32_t i) { return i * 400000000ull + mix(i) % 400000000; });
    Buffer out = ladder.output(2 * entries, Element::i32, 0);
    RUNG(rekey_any_shape, entries / 2 / 256, 256, keys, out, event_modes());
    RUNG(rekey_known_shape, entries / 2 / 256, 256, keys, out);
}

constexpr int TREES = 256, TREE_DEPTH = 10, TREE_NODES = 2 << TREE_DEPTH;
constexpr int ATTRIBUTES = 32, SAMPLES = H100_SMS * 128;

struct alignas(8) Split {
    int attribute;
    float value; // A threshold, or a leaf's vote.
};

template <int AT_ONCE>
__device__ inline void vote(const Split *forest, const float *samples, float *votes, int depth)
{
    __shared__ float own[ATTRIBUTES][128];
    for (int k = 0; k < ATTRIBUTES; k++)
        own[k][threadIdx.x] = samples[k * SAMPLES + thread_index()];
    float sum = 0;
    for (int tree = 0; tree < TREES; tree += AT_ONCE) {
        const Split *roots = forest + tree * TREE_NODES;
        int nodes[AT_ONCE];
        for (int &node : nodes)
            node = 1;
        for (int level = 0; level < depth; level++)
#pragma unroll
            for (int j = 0; j < AT_ONCE; j++) {
                Split split = roots[j * TREE_NODES + nodes[j]];
                nodes[j] = 2 * nodes[j] + (own[split.attribute][threadIdx.x] > split.value);
            }
#pragma unroll
        for (int j = 0; j < AT_ONCE; j++)
            sum += roots[j * TREE_NODES + nodes[j]].value;
    }
    votes[thread_index()] = sum;
}

__global__ void forest_tree_by_tree(const Split *forest, const float *samples, float *votes,
                                    int depth)
{
    vote<1>(forest, samples, votes, depth);
}

__global__ void forest_eight_trees(const Split *forest, const float *samples, float *votes,
                                   int depth)
{
    vote<8>(forest, samples, votes, depth);
}

LADDER(forest)
{
    Buffer forest = ladder.fill<Split>(TREES * TREE_NODES, [] __device__(uint32_t i) {
        return Split{int(mix(i) % ATTRIBUTES), noise(i, 7)};
    });
    Buffer samples = ladder.floats(ATTRIBUTES * SAMPLES), votes = ladder.output(SAMPLES);
    RUNG(forest_tree_by_tree, SAMPLES / 128, 128, forest, samples, votes, TREE_DEPTH);
    RUNG(forest_eight_trees, SAMPLES / 128, 128, forest, samples, votes, TREE_DEPTH);
}
