// Monte Carlo. Every rung of a ladder draws the same random numbers.
#include "ladder.cuh"

#include <algorithm>
#include <cmath>

__device__ inline uint32_t advance(uint32_t &state)
{
    return state = state * 747796405u + 2891336453u;
}

// Never 0 or 1.
__device__ inline float uniform(uint32_t &state)
{
    return __uint_as_float(advance(state) >> 9 | 0x3f800000) - (1 - 0x1p-24f);
}

template <bool FAST> __device__ inline float2 normal_pair(uint32_t &state)
{
    float u = uniform(state), angle = 6.2831853f * uniform(state) - 3.1415927f;
    if (!FAST) {
        float radius = sqrtf(-2 * logf(u));
        return {radius * cosf(angle), radius * sinf(angle)};
    }
    // __logf may round to 0 or above near 1.
    float square = fmaxf(-2 * __logf(u), 1e-12f), radius = square * rsqrtf(square);
    return {radius * __cosf(angle), radius * __sinf(angle)};
}

// Zero-coupon bonds under the Vasicek short rate. blockIdx.y is the bond.

template <bool FAST>
__device__ inline void price_bond(const float *first_rates, float *prices, int paths, int steps)
{
    const float dt = 1.0f / 52, keep = 1 - 0.3f * dt, pull = 0.3f * 0.04f * dt, shock = 0.003f;
    float sum = 0;
    for (int path = thread_index(); path < paths; path += gridDim.x * blockDim.x) {
        uint32_t state = mix(blockIdx.y * paths + path);
        float rate = first_rates[blockIdx.y], integral = 0;
#pragma unroll 4
        for (int step = 0; step < steps; step += 2) {
            float2 z = normal_pair<FAST>(state);
            integral += rate = keep * rate + pull + shock * z.x;
            integral += rate = keep * rate + pull + shock * z.y;
        }
        sum += __expf(-integral * dt);
    }
    sum = block_sum(sum);
    if (threadIdx.x == 0)
        atomicAdd(&prices[blockIdx.y], sum / paths);
}

__global__ void bonds_block_each(const float *first_rates, float *prices, int paths, int steps)
{
    price_bond<true>(first_rates, prices, paths, steps);
}

__global__ void bonds_library_math(const float *first_rates, float *prices, int paths, int steps)
{
    price_bond<false>(first_rates, prices, paths, steps);
}

__global__ void bonds_split_fast(const float *first_rates, float *prices, int paths, int steps)
{
    price_bond<true>(first_rates, prices, paths, steps);
}

LADDER(bonds)
{
    const int bonds = 144, paths = 16384, steps = 312;
    Buffer first_rates = ladder.floats(bonds, 0.01f, 0.08f), prices = ladder.output(bonds);
    RUNG(bonds_block_each, dim3(1, bonds), 1024, first_rates, prices, paths, steps);
    RUNG(bonds_library_math, dim3(64, bonds), 256, first_rates, prices, paths, steps);
    RUNG(bonds_split_fast, dim3(64, bonds), 256, first_rates, prices, paths, steps);
}

// Multinomial resampling in a particle filter: the first entry of the CDF above a uniform draw.

__global__ void resample_bisection(const float *cdf, int *ancestors, int n)
{
    float u = noise(thread_index(), 5);
    int low = 0, high = n - 1;
    while (low < high) {
        int middle = (low + high) / 2;
        if (cdf[middle] > u)
            high = middle;
        else
            low = middle + 1;
    }
    ancestors[thread_index()] = low;
}

// n is a power of two, so u * n is exact.
__global__ void resample_guide_table(const float *cdf, const int *guide, int *ancestors, int n)
{
    float u = noise(thread_index(), 5);
    int at = guide[int(u * n)];
    while (cdf[at] <= u)
        at++;
    ancestors[thread_index()] = at;
}

LADDER(resample)
{
    const int n = 1 << 20, draws = 8 << 20;
    std::vector<float> cumulative(n);
    std::vector<int> first_above(n);
    double total = 0, running = 0;
    for (int i = 0; i < n; i++)
        total += noise(i);
    for (int i = 0; i < n; i++)
        cumulative[i] = (running += noise(i)) / total;
    cumulative.back() = 1;
    for (int i = 0; i < n; i++)
        first_above[i] = std::upper_bound(cumulative.begin(), cumulative.end(), float(i) / n) -
                         cumulative.begin();
    Buffer cdf = ladder.upload(cumulative), guide = ladder.upload(first_above);
    Buffer ancestors = ladder.output(draws, Element::i32, 0);
    RUNG(resample_bisection, draws / 256, 256, cdf, ancestors, n);
    RUNG(resample_guide_table, draws / 256, 256, cdf, guide, ancestors, n);
}

// Gambler's ruin. A thread plays its games from one stream, and counts those that reach the target.

__global__ void ruin_game_by_game(int *wins, int games, int stake, int target)
{
    uint32_t state = mix(thread_index());
    int won = 0;
    for (int game = 0; game < games; game++) {
        int cash = stake;
        while (cash > 0 && cash < target)
            cash += advance(state) >> 31 ? 1 : -1;
        won += cash == target;
    }
    wins[thread_index()] = won;
}

__global__ void ruin_restart_at_once(int *wins, int games, int stake, int target)
{
    uint32_t state = mix(thread_index());
    int won = 0, cash = stake;
    for (int game = 0; game < games;) {
        cash += advance(state) >> 31 ? 1 : -1;
        bool over = (cash == 0) | (cash == target);
        won += cash == target;
        game += over;
        cash = over ? stake : cash;
    }
    wins[thread_index()] = won;
}

LADDER(ruin)
{
    const int threads = H100_SMS * 2048;
    Buffer wins = ladder.output(threads, Element::i32, 0);
    RUNG(ruin_game_by_game, threads / 256, 256, wins, 64, 1, 24);
    RUNG(ruin_restart_at_once, threads / 256, 256, wins, 64, 1, 24);
}

// Payoffs of a call on a basket of correlated assets.

constexpr int MAX_ASSETS = 64, ASSETS = 24;
__constant__ float cholesky[MAX_ASSETS][MAX_ASSETS];

__global__ void basket_any_size(float *payoffs, int assets, float strike)
{
    uint32_t state = mix(thread_index());
    float z[MAX_ASSETS], value = 0;
    for (int i = 0; i < assets; i += 2) {
        float2 pair = normal_pair<true>(state);
        z[i] = pair.x, z[i + 1] = pair.y;
    }
    for (int i = 0; i < assets; i++) {
        float move = 0;
        for (int j = 0; j <= i; j++)
            move += cholesky[i][j] * z[j];
        value += __expf(move);
    }
    payoffs[thread_index()] = fmaxf(value - strike, 0);
}

__global__ void basket_fixed_size(float *payoffs, float strike)
{
    uint32_t state = mix(thread_index());
    float z[ASSETS], value = 0;
#pragma unroll
    for (int i = 0; i < ASSETS; i += 2) {
        float2 pair = normal_pair<true>(state);
        z[i] = pair.x, z[i + 1] = pair.y;
    }
#pragma unroll
    for (int i = 0; i < ASSETS; i++) {
        float move = 0;
#pragma unroll
        for (int j = 0; j <= i; j++)
            move += cholesky[i][j] * z[j];
        value += __expf(move);
    }
    payoffs[thread_index()] = fmaxf(value - strike, 0);
}

LADDER(basket)
{
    const int paths = 4 << 20;
    Buffer factor = ladder.floats(MAX_ASSETS * MAX_ASSETS, 0, 0.1f), payoffs = ladder.output(paths);
    CUDA(cudaMemcpyToSymbol(cholesky, factor, sizeof cholesky, 0, cudaMemcpyDefault));
    RUNG(basket_any_size, paths / 256, 256, payoffs, ASSETS, 24.0f);
    RUNG(basket_fixed_size, paths / 256, 256, payoffs, 24.0f);
}
