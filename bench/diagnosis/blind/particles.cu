// Particles.
#include "ladder.cuh"

// A relativistic Boris push in uniform electric and magnetic fields.

__device__ inline float3 plus_scaled(float3 a, float scale, float3 b)
{
    return {a.x + scale * b.x, a.y + scale * b.y, a.z + scale * b.z};
}

__device__ inline float3 cross(float3 a, float3 b)
{
    return {a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}

__device__ inline float squared(float3 a)
{
    return a.x * a.x + a.y * a.y + a.z * a.z;
}

template <class InverseGamma, class Rotation>
__device__ inline void boris_push(const float4 *momenta, float4 *moved, float3 e, float3 b,
                                  float dt, int steps, InverseGamma inverse_gamma,
                                  Rotation rotation)
{
    float4 start = momenta[thread_index()];
    float3 u = {start.x, start.y, start.z}, x = {};
#pragma unroll 4
    for (int step = 0; step < steps; step++) {
        u = plus_scaled(u, 0.5f * dt, e);
        float angle = 0.5f * dt * inverse_gamma(squared(u));
        float3 halfway = plus_scaled(u, angle, cross(u, b));
        u = plus_scaled(u, rotation(angle, squared(b)), cross(halfway, b));
        u = plus_scaled(u, 0.5f * dt, e);
        x = plus_scaled(x, dt * inverse_gamma(squared(u)), u);
    }
    moved[thread_index()] = {x.x, x.y, x.z, squared(u)};
}

__global__ void boris_plain_literals(const float4 *momenta, float4 *moved, float3 e, float3 b,
                                     float dt, int steps)
{
    boris_push(
        momenta, moved, e, b, dt, steps, [](float u2) -> float { return 1.0 / sqrt(1.0 + u2); },
        [](float angle, float b2) -> float { return 2.0 * angle / (1.0 + angle * angle * b2); });
}

__global__ void boris_float_literals(const float4 *momenta, float4 *moved, float3 e, float3 b,
                                     float dt, int steps)
{
    boris_push(
        momenta, moved, e, b, dt, steps, [](float u2) { return 1.0f / sqrtf(1.0f + u2); },
        [](float angle, float b2) { return 2.0f * angle / (1.0f + angle * angle * b2); });
}

__global__ void boris_intrinsics(const float4 *momenta, float4 *moved, float3 e, float3 b, float dt,
                                 int steps)
{
    boris_push(
        momenta, moved, e, b, dt, steps, [](float u2) { return rsqrtf(1.0f + u2); },
        [](float angle, float b2) { return __fdividef(2.0f * angle, 1.0f + angle * angle * b2); });
}

LADDER(boris)
{
    const int n = 2 << 20, steps = 128;
    const float3 e = {0.1f, 0.05f, -0.02f}, b = {0.3f, -0.2f, 1.0f};
    Buffer momenta = ladder.floats(4 * n, -1, 1), moved = ladder.output(4 * n, Element::f32, 1e-3);
    RUNG(boris_plain_literals, n / 256, 256, momenta, moved, e, b, 0.05f, steps);
    RUNG(boris_float_literals, n / 256, 256, momenta, moved, e, b, 0.05f, steps);
    RUNG(boris_intrinsics, n / 256, 256, momenta, moved, e, b, 0.05f, steps);
}

// The electrostatic potential of a molecule on a plane below it. A thread has four points of a row.

constexpr int MAP_WIDTH = 1024;

template <class Potential>
__device__ inline void coulomb_map(const float4 *atoms, int count, float4 *map, float spacing,
                                   Potential potential)
{
    extern __shared__ float4 molecule[];
    for (int i = threadIdx.x; i < count; i += blockDim.x)
        molecule[i] = atoms[i];
    __syncthreads();
    int point = 4 * thread_index();
    float y = point / MAP_WIDTH * spacing, x[4], sums[4] = {};
    for (int k = 0; k < 4; k++)
        x[k] = (point % MAP_WIDTH + k) * spacing;
    for (int i = 0; i < count; i++) {
        float4 atom = molecule[i];
        float across = (y - atom.y) * (y - atom.y) + atom.z * atom.z;
        for (int k = 0; k < 4; k++)
            sums[k] += potential(atom.w, (x[k] - atom.x) * (x[k] - atom.x) + across);
    }
    map[thread_index()] = {sums[0], sums[1], sums[2], sums[3]};
}

__global__ void coulomb_divided(const float4 *atoms, int count, float4 *map, float spacing)
{
    coulomb_map(atoms, count, map, spacing, [](float q, float r2) { return q / sqrtf(r2); });
}

__global__ void coulomb_small_blocks(const float4 *atoms, int count, float4 *map, float spacing)
{
    coulomb_map(atoms, count, map, spacing, [](float q, float r2) { return q * rsqrtf(r2); });
}

__global__ void coulomb_large_blocks(const float4 *atoms, int count, float4 *map, float spacing)
{
    coulomb_map(atoms, count, map, spacing, [](float q, float r2) { return q * rsqrtf(r2); });
}

LADDER(coulomb)
{
    const int count = 5120, points = MAP_WIDTH * 528, bytes = count * 16;
    Buffer atoms = ladder.floats(4 * count, 1, 50), map = ladder.output(points);
    RUNG_SHARED(coulomb_divided, points / 2048, 512, bytes, atoms, count, map, 0.05f);
    RUNG_SHARED(coulomb_small_blocks, points / 256, 64, bytes, atoms, count, map, 0.05f);
    RUNG_SHARED(coulomb_large_blocks, points / 2048, 512, bytes, atoms, count, map, 0.05f);
}

// SPH density from cells of unit size. No particle lies in the outermost cells.

constexpr int CELLS = 50;

__host__ __device__ inline int cell_of(float4 p)
{
    return (int(p.z) * CELLS + int(p.y)) * CELLS + int(p.x);
}

__device__ inline float poly6(float4 p, float4 other)
{
    float inside = fmaxf(0, 1 - squared({p.x - other.x, p.y - other.y, p.z - other.z}));
    return other.w * inside * inside * inside;
}

__global__ void sph_linked_cells(const float4 *particles, const int *heads, const int *links,
                                 float *density)
{
    float4 p = particles[thread_index()];
    float sum = 0;
    for (int dz = -1; dz <= 1; dz++)
        for (int dy = -1; dy <= 1; dy++)
            for (int dx = -1; dx <= 1; dx++)
                for (int j = heads[cell_of(p) + (dz * CELLS + dy) * CELLS + dx]; j >= 0;
                     j = links[j])
                    sum += poly6(p, particles[j]);
    density[thread_index()] = sum;
}

__global__ void sph_sorted_cells(const float4 *sorted, const int *starts, const int *ids,
                                 float *density)
{
    float4 p = sorted[thread_index()];
    float sum = 0;
    for (int dz = -1; dz <= 1; dz++)
        for (int dy = -1; dy <= 1; dy++) {
            int middle = cell_of(p) + (dz * CELLS + dy) * CELLS;
            for (int j = starts[middle - 1]; j < starts[middle + 2]; j++)
                sum += poly6(p, sorted[j]);
        }
    density[ids[thread_index()]] = sum;
}

LADDER(sph)
{
    const int n = 768 << 10, cells = CELLS * CELLS * CELLS;
    std::vector<float4> fluid(n), by_cell(n);
    std::vector<int> first(cells, -1), following(n), offsets(cells + 1), order;
    for (int i = 0; i < n; i++) {
        auto coordinate = [&](int axis) { return 1 + (CELLS - 2.01f) * noise(i, axis); };
        fluid[i] = {coordinate(1), coordinate(2), coordinate(3), 1};
        following[i] = first[cell_of(fluid[i])];
        first[cell_of(fluid[i])] = i;
    }
    for (int cell = 0; cell < cells; cell++) {
        for (int i = first[cell]; i >= 0; i = following[i]) {
            by_cell[order.size()] = fluid[i];
            order.push_back(i);
        }
        offsets[cell + 1] = order.size();
    }
    Buffer particles = ladder.upload(fluid), heads = ladder.upload(first),
           links = ladder.upload(following);
    Buffer sorted = ladder.upload(by_cell), starts = ladder.upload(offsets),
           ids = ladder.upload(order);
    Buffer density = ladder.output(n);
    RUNG(sph_linked_cells, n / 256, 256, particles, heads, links, density);
    RUNG(sph_sorted_cells, n / 256, 256, sorted, starts, ids, density);
}

// Kinetic energy, as a partial sum for each block.

struct Atom {
    float3 position, velocity, force;
    float mass, charge;
    int type;
};

__device__ inline void store_energy(float twice, float *partials)
{
    twice = block_sum(twice);
    if (threadIdx.x == 0)
        partials[blockIdx.x] = 0.5f * twice;
}

__device__ inline void kinetic_from_planes(const float *planes, float *partials, int n)
{
    float sum = 0;
#pragma unroll 2
    for (int i = thread_index(); i < n; i += gridDim.x * blockDim.x)
        sum += planes[3 * n + i] * squared({planes[i], planes[n + i], planes[2 * n + i]});
    store_energy(sum, partials);
}

__global__ void kinetic_records(const Atom *atoms, float *partials, int n)
{
    float sum = 0;
    for (int i = thread_index(); i < n; i += gridDim.x * blockDim.x)
        sum += atoms[i].mass * squared(atoms[i].velocity);
    store_energy(sum, partials);
}

__global__ void kinetic_block_per_sm(const float *planes, float *partials, int n)
{
    kinetic_from_planes(planes, partials, n);
}

__global__ void kinetic_full_grid(const float *planes, float *partials, int n)
{
    kinetic_from_planes(planes, partials, n);
}

LADDER(kinetic)
{
    const int blocks = 8 * H100_SMS, n = blocks * 256 * 56;
    Buffer atoms = ladder.fill<Atom>(n, [] __device__(uint32_t i) {
        return Atom{{}, {noise(i, 0), noise(i, 1), noise(i, 2)}, {}, noise(i, 3), 0, 0};
    });
    Buffer planes =
        ladder.fill<float>(4 * n, [] __device__(uint32_t i) { return noise(i % n, i / n); });
    Buffer partials = ladder.output(blocks, Element::total);
    RUNG(kinetic_records, blocks, 256, atoms, partials, n);
    RUNG(kinetic_block_per_sm, H100_SMS, 256, planes, partials, n);
    RUNG(kinetic_full_grid, blocks, 256, planes, partials, n);
}

// Drag on droplets, whose radius is in w. The smallest tenth are stiff and take many substeps.

constexpr int DROPLET_SPAN = 2048, SUBSTEPS = 256;
constexpr float STIFF_RADIUS = 0.19f;

__device__ inline float4 after_drag(float4 droplet, float dt, int substeps)
{
    float3 v = {droplet.x, droplet.y, droplet.z};
    float h = __fdividef(dt, substeps), rate = __fdividef(h, droplet.w * droplet.w);
    for (int step = 0; step < substeps; step++) {
        float speed2 = squared(v) + 1e-12f;
        v = plus_scaled(v, -rate * (1 + 0.15f * speed2 * rsqrtf(speed2)), v);
        v.z -= 9.81f * h;
    }
    return {v.x, v.y, v.z, droplet.w};
}

__global__ void droplets_in_place(const float4 *droplets, float4 *next, float dt)
{
    float4 droplet = droplets[thread_index()];
    next[thread_index()] = after_drag(droplet, dt, droplet.w < STIFF_RADIUS ? SUBSTEPS : 1);
}

__global__ void droplets_queued(const float4 *__restrict__ droplets, float4 *next, float dt)
{
    __shared__ int stiff[DROPLET_SPAN], count;
    if (threadIdx.x == 0)
        count = 0;
    __syncthreads();
    for (int k = 0; k < DROPLET_SPAN; k += 256) {
        int i = blockIdx.x * DROPLET_SPAN + k + threadIdx.x;
        float4 droplet = droplets[i];
        if (droplet.w < STIFF_RADIUS)
            stiff[atomicAdd(&count, 1)] = i;
        else
            next[i] = after_drag(droplet, dt, 1);
    }
    __syncthreads();
    for (int k = threadIdx.x; k < count; k += 256)
        next[stiff[k]] = after_drag(droplets[stiff[k]], dt, SUBSTEPS);
}

LADDER(droplets)
{
    const int n = 8 << 20;
    Buffer droplets = ladder.floats(4 * n, 0.1f, 1), next = ladder.output(4 * n);
    RUNG(droplets_in_place, n / 256, 256, droplets, next, 0.01f);
    RUNG(droplets_queued, n / DROPLET_SPAN, 256, droplets, next, 0.01f);
}
