// Molecular dynamics and particle effects.
#include "ladder.cuh"

__device__ inline float into_box(float x)
{
    return x - floorf(x);
}

__global__ void wrap_one_at_a_time(const float *in, float *out, int n)
{
    for (int i = thread_index(); i < n; i += gridDim.x * blockDim.x)
        out[i] = into_box(in[i]);
}

__global__ void wrap_loads_first(const float *in, float *out, int n)
{
    for (int i = blockIdx.x * 16 * 256 + threadIdx.x; i < n; i += gridDim.x * 16 * 256) {
        float x[16];
#pragma unroll
        for (int k = 0; k < 16; k++)
            x[k] = in[i + k * 256];
#pragma unroll
        for (int k = 0; k < 16; k++)
            out[i + k * 256] = into_box(x[k]);
    }
}

LADDER(wrap)
{
    const int blocks = 4 * H100_SMS, n = blocks * 256 * 16 * 24;
    Buffer in = ladder.floats(n, -0.1f, 1.1f), out = ladder.output(n);
    RUNG(wrap_one_at_a_time, blocks, 256, in, out, n);
    RUNG(wrap_loads_first, blocks, 256, in, out, n);
}

__device__ inline float distance_squared(float4 a, float4 b, float softening = 0)
{
    float x = a.x - b.x, y = a.y - b.y, z = a.z - b.z;
    return fmaf(x, x, fmaf(y, y, fmaf(z, z, softening)));
}

constexpr int ATOMS = 8192, PROBES = H100_SMS * 32 * 4 * 12;

// A persistent block holds all atoms, and each of its warps takes four probes at a time.
__device__ inline void coulomb(const float4 *atoms, const float4 *probes, float *potentials)
{
    extern __shared__ float4 held[];
    for (int i = threadIdx.x; i < ATOMS; i += blockDim.x)
        held[i] = atoms[i];
    __syncthreads();
    int lane = threadIdx.x % 32;
    for (int first = thread_index() / 32 * 4; first < PROBES; first += gridDim.x * 32 * 4) {
        float4 at[4] = {probes[first], probes[first + 1], probes[first + 2], probes[first + 3]};
        float sums[4] = {};
#pragma unroll 4
        for (int k = 0; k < ATOMS; k += 32) {
            float4 atom = held[k + lane];
#pragma unroll
            for (int j = 0; j < 4; j++)
                sums[j] += atom.w * rsqrtf(distance_squared(atom, at[j], 1e-4f));
        }
#pragma unroll
        for (int j = 0; j < 4; j++) {
            float sum = warp_sum(sums[j]);
            if (lane == 0)
                potentials[first + j] = sum;
        }
    }
}

__global__ void __launch_bounds__(1024)
    coulomb_grid_of_142(const float4 *atoms, const float4 *probes, float *potentials)
{
    coulomb(atoms, probes, potentials);
}

__global__ void __launch_bounds__(1024)
    coulomb_grid_of_132(const float4 *atoms, const float4 *probes, float *potentials)
{
    coulomb(atoms, probes, potentials);
}

LADDER(coulomb)
{
    const int l40_sms = 142;
    Buffer atoms = ladder.floats(4 * ATOMS), probes = ladder.floats(4 * PROBES);
    Buffer potentials = ladder.output(PROBES);
    RUNG_SHARED(coulomb_grid_of_142, l40_sms, 1024, 16 * ATOMS, atoms, probes, potentials);
    RUNG_SHARED(coulomb_grid_of_132, H100_SMS, 1024, 16 * ATOMS, atoms, probes, potentials);
}

constexpr int WAVES = 1024;
constexpr float TWO_PI = 2 * M_PI;

// The reciprocal part of an Ewald sum. A wave's w is its amplitude.
template <class Cosine>
__device__ inline void ewald(const float4 *waves, const float4 *positions, float *potentials,
                             Cosine cosine)
{
    __shared__ float4 held[WAVES];
    for (int i = threadIdx.x; i < WAVES; i += blockDim.x)
        held[i] = waves[i];
    __syncthreads();
    float4 at = positions[thread_index()];
    float sum = 0;
#pragma unroll 8
    for (int k = 0; k < WAVES; k++) {
        float4 wave = held[k];
        sum += wave.w * cosine(wave.x * at.x + wave.y * at.y + wave.z * at.z);
    }
    potentials[thread_index()] = sum;
}

__global__ void ewald_m_pi(const float4 *waves, const float4 *positions, float *potentials)
{
    ewald(waves, positions, potentials, [](float turns) { return cos(2 * M_PI * turns); });
}

__global__ void ewald_library_cosine(const float4 *waves, const float4 *positions,
                                     float *potentials)
{
    ewald(waves, positions, potentials, [](float turns) { return cosf(TWO_PI * turns); });
}

__global__ void ewald_intrinsic_cosine(const float4 *waves, const float4 *positions,
                                       float *potentials)
{
    ewald(waves, positions, potentials, [](float turns) { return __cosf(TWO_PI * turns); });
}

LADDER(ewald)
{
    const int n = H100_SMS * 4096;
    Buffer waves = ladder.floats(4 * WAVES, -5, 5), positions = ladder.floats(4 * n);
    Buffer potentials = ladder.output(n, Element::f32, 1e-3);
    RUNG(ewald_m_pi, n / 256, 256, waves, positions, potentials);
    RUNG(ewald_library_cosine, n / 256, 256, waves, positions, potentials);
    RUNG(ewald_intrinsic_cosine, n / 256, 256, waves, positions, potentials);
}

struct Spark {
    float position[3], age, velocity[3], size, colour[4], spin, mass, drag, life;
};

__global__ void fade_from_structs(const Spark *sparks, float *opacities)
{
    int i = thread_index();
    opacities[i] = 1 - __fdividef(sparks[i].age, sparks[i].life);
}

__global__ void fade_from_arrays(const float *ages, const float *lives, float *opacities)
{
    int i = thread_index();
    opacities[i] = 1 - __fdividef(ages[i], lives[i]);
}

LADDER(fade)
{
    const int n = 7 << 20;
    Buffer sparks = ladder.fill<float>(16 * n, [] __device__(uint32_t i) { return 1 + noise(i); });
    Buffer ages =
        ladder.fill<float>(n, [] __device__(uint32_t i) { return 1 + noise(16 * i + 3); });
    Buffer lives =
        ladder.fill<float>(n, [] __device__(uint32_t i) { return 1 + noise(16 * i + 15); });
    Buffer opacities = ladder.output(n);
    RUNG(fade_from_structs, n / 256, 256, sparks, opacities);
    RUNG(fade_from_arrays, n / 256, 256, ages, lives, opacities);
}

constexpr int CANDIDATES = 512;
constexpr float CUTOFF_SQUARED = 0.07f;

// A screened charge and a Buckingham core.
__device__ inline float pair_energy(float4 a, float4 b)
{
    float squared = distance_squared(a, b, 0.01f), inverse = rsqrtf(squared), r = squared * inverse;
    float cube = inverse * inverse * inverse;
    return a.w * b.w * erfcf(6 * r) * inverse + 20 * expf(-15 * r) - 1e-6f * cube * cube;
}

__device__ inline const float4 *hold_candidates(const float4 *candidates)
{
    __shared__ float4 held[CANDIDATES];
    for (int i = threadIdx.x; i < CANDIDATES; i += blockDim.x)
        held[i] = candidates[i];
    __syncthreads();
    return held;
}

__global__ void cutoff_test_and_add(const float4 *candidates, const float4 *ions, float *energies)
{
    const float4 *held = hold_candidates(candidates);
    float4 ion = ions[thread_index()];
    float sum = 0;
    for (int k = 0; k < CANDIDATES; k++)
        if (distance_squared(ion, held[k]) < CUTOFF_SQUARED)
            sum += pair_energy(ion, held[k]);
    energies[thread_index()] = sum;
}

__global__ void cutoff_mask_first(const float4 *candidates, const float4 *ions, float *energies)
{
    const float4 *held = hold_candidates(candidates);
    float4 ion = ions[thread_index()];
    float sum = 0;
    for (int first = 0; first < CANDIDATES; first += 64) {
        uint64_t near = 0;
#pragma unroll
        for (int k = 0; k < 64; k++)
            if (distance_squared(ion, held[first + k]) < CUTOFF_SQUARED)
                near |= 1ull << k;
        for (; near; near &= near - 1)
            sum += pair_energy(ion, held[first + __ffsll(near) - 1]);
        __syncwarp();
    }
    energies[thread_index()] = sum;
}

LADDER(cutoff)
{
    const int n = H100_SMS * 4096;
    Buffer candidates = ladder.floats(4 * CANDIDATES), ions = ladder.floats(4 * n);
    Buffer energies = ladder.output(n);
    RUNG(cutoff_test_and_add, n / 256, 256, candidates, ions, energies);
    RUNG(cutoff_mask_first, n / 256, 256, candidates, ions, energies);
}
