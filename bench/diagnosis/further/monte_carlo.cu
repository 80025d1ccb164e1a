// Random paths, sampling and option prices.
#include "ladder.cuh"

#include <algorithm>
#include <numeric>

// Uniform in [-0.5, 0.5).
__device__ inline float shock(uint32_t &state)
{
    state = state * 1664525 + 1013904223;
    return __uint_as_float(state >> 9 | 0x3f800000) - 1.5f;
}

// A damped, stiffening spring under noise. Literal is double where the constants lack their f.
template <class Literal> __device__ inline void langevin(float *ends, int steps)
{
    uint32_t state = mix(thread_index());
    float x = 0, v = 0;
#pragma unroll 8
    for (int step = 0; step < steps; step++) {
        float force = -x - Literal(0.1) * x * x * x - Literal(0.7) * v;
        v += Literal(0.01) * force + Literal(0.2) * shock(state);
        x += Literal(0.01) * v;
    }
    ends[thread_index()] = x;
}

__global__ void langevin_bare_constants(float *ends, int steps)
{
    langevin<double>(ends, steps);
}

__global__ void langevin_float_constants(float *ends, int steps)
{
    langevin<float>(ends, steps);
}

LADDER(langevin)
{
    const int paths = H100_SMS * 4096, steps = 1024;
    Buffer ends = ladder.output(paths, Element::f32, 1e-3);
    RUNG(langevin_bare_constants, paths / 256, 256, ends, steps);
    RUNG(langevin_float_constants, paths / 256, 256, ends, steps);
}

constexpr int OUTCOMES = 256, THREAD_DRAWS = 16;

template <class Search>
__device__ inline void draw(const float *cumulative, int *outcomes, Search search)
{
    __shared__ alignas(16) float held[OUTCOMES];
    held[threadIdx.x] = cumulative[threadIdx.x];
    __syncthreads();
#pragma unroll 1
    for (int k = 0; k < THREAD_DRAWS; k++) {
        int i = (blockIdx.x * THREAD_DRAWS + k) * OUTCOMES + threadIdx.x;
        outcomes[i] = search(held, noise(i));
    }
}

__global__ void draw_by_counting(const float *cumulative, int *outcomes)
{
    draw(cumulative, outcomes, [](const float *held, float u) {
        int below = 0;
#pragma unroll 32
        for (int k = 0; k < OUTCOMES; k++)
            below += held[k] <= u;
        return below;
    });
}

__global__ void draw_by_halving(const float *cumulative, int *outcomes)
{
    draw(cumulative, outcomes, [](const float *held, float u) {
        int below = 0;
#pragma unroll
        for (int step = OUTCOMES / 2; step > 0; step /= 2)
            below += held[below + step - 1] <= u ? step : 0;
        return below;
    });
}

LADDER(draw)
{
    const int n = 16 << 20, blocks = n / THREAD_DRAWS / OUTCOMES;
    Buffer cumulative = ladder.fill<float>(
        OUTCOMES, [] __device__(uint32_t i) { return sqrtf((i + 1.0f) / OUTCOMES); });
    Buffer outcomes = ladder.output(n, Element::i32, 0);
    RUNG(draw_by_counting, blocks, OUTCOMES, cumulative, outcomes);
    RUNG(draw_by_halving, blocks, OUTCOMES, cumulative, outcomes);
}

__device__ inline float lookback_payoff(int path, int steps)
{
    uint32_t state = mix(path);
    float price = 1, highest = 1;
    for (int step = 0; step < steps; step++) {
        price += 0.05f * price * shock(state);
        highest = fmaxf(highest, price);
    }
    return highest - price;
}

__global__ void tickets_from_counter(float *payoffs, int paths, int *next)
{
    for (int path = atomicAdd(next, 1); path < paths; path = atomicAdd(next, 1))
        payoffs[path] = lookback_payoff(path, 12);
}

__global__ void tickets_by_stride(float *payoffs, int paths)
{
    for (int path = thread_index(); path < paths; path += gridDim.x * blockDim.x)
        payoffs[path] = lookback_payoff(path, 12);
}

LADDER(tickets)
{
    const int paths = 24 << 20, blocks = 8 * H100_SMS;
    Buffer next = ladder.zeros(sizeof(int)), payoffs = ladder.output(paths);
    ladder.rung("tickets_from_counter", [&] {
        CUDA(cudaMemsetAsync(next, 0, sizeof(int)));
        tickets_from_counter<<<blocks, 256>>>(payoffs, paths, next);
    });
    RUNG(tickets_by_stride, blocks, 256, payoffs, paths);
}

__global__ void book_as_entered(const int *days, float *payoffs)
{
    int contract = thread_index();
    payoffs[contract] = lookback_payoff(contract, days[contract]);
}

__global__ void book_by_maturity(const int *days, const int *order, float *payoffs)
{
    int contract = order[thread_index()];
    payoffs[contract] = lookback_payoff(contract, days[contract]);
}

LADDER(book)
{
    const int contracts = 512 << 10;
    std::vector<int> maturities(contracts), longest_first(contracts);
    for (int i = 0; i < contracts; i++)
        maturities[i] = 20 + 2500 * noise(i, 5) * noise(i, 5) * noise(i, 5);
    std::iota(longest_first.begin(), longest_first.end(), 0);
    std::stable_sort(longest_first.begin(), longest_first.end(),
                     [&](int a, int b) { return maturities[a] > maturities[b]; });
    Buffer days = ladder.upload(maturities), order = ladder.upload(longest_first);
    Buffer payoffs = ladder.output(contracts);
    RUNG(book_as_entered, contracts / 128, 128, days, payoffs);
    RUNG(book_by_maturity, contracts / 128, 128, days, order, payoffs);
}

constexpr int TRADING_DAYS = 252;

__device__ inline float next_rate(float rate, int day)
{
    return rate + 0.01f * (0.04f - rate) + 0.002f * (noise(thread_index(), day) - 0.5f);
}

__global__ void vasicek_one_day(float *rates, int day)
{
    rates[thread_index()] = next_rate(rates[thread_index()], day);
}

__global__ void vasicek_whole_year(float *rates)
{
    float rate = rates[thread_index()];
    for (int day = 0; day < TRADING_DAYS; day++)
        rate = next_rate(rate, day);
    rates[thread_index()] = rate;
}

LADDER(vasicek)
{
    const int paths = H100_SMS * 1024;
    Buffer rates = ladder.output(paths);
    ladder.rung("vasicek_one_day", [&] {
        for (int day = 0; day < ladder.launches_of(TRADING_DAYS); day++)
            vasicek_one_day<<<paths / 256, 256>>>(rates, day);
    });
    RUNG(vasicek_whole_year, paths / 256, 256, rates);
}

constexpr int LEAVES = 256;
constexpr float UP = 0.501f, DOWN = 0.4988f; // The discounted chances of a binomial tree.

__device__ inline float put_at_leaf(float strike, int leaf)
{
    return fmaxf(strike - __expf(0.0125f * (2 * leaf - (LEAVES - 1))), 0);
}

__global__ void lattice_block_option(const float *strikes, float *prices)
{
    __shared__ float values[LEAVES + 1];
    int node = threadIdx.x;
    values[node] = put_at_leaf(strikes[blockIdx.x], node);
    if (node == 0)
        values[LEAVES] = 0;
    __syncthreads();
    for (int level = 1; level < LEAVES; level++) {
        float value = UP * values[node + 1] + DOWN * values[node];
        __syncthreads();
        values[node] = value;
        __syncthreads();
    }
    if (node == 0)
        prices[blockIdx.x] = values[0];
}

__global__ void lattice_warp_option(const float *strikes, float *prices)
{
    int option = thread_index() / 32, lane = threadIdx.x % 32;
    float values[9];
#pragma unroll
    for (int j = 0; j < 8; j++)
        values[j] = put_at_leaf(strikes[option], 8 * lane + j);
#pragma unroll 5
    for (int level = 1; level < LEAVES; level++) {
        values[8] = __shfl_down_sync(ALL_LANES, values[0], 1);
#pragma unroll
        for (int j = 0; j < 8; j++)
            values[j] = UP * values[j + 1] + DOWN * values[j];
    }
    if (lane == 0)
        prices[option] = values[0];
}

LADDER(lattice)
{
    const int options = H100_SMS * 256;
    Buffer strikes = ladder.floats(options, 0.8f, 1.2f), prices = ladder.output(options);
    RUNG(lattice_block_option, options, LEAVES, strikes, prices);
    RUNG(lattice_warp_option, options / 8, 256, strikes, prices);
}
