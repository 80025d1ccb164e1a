// Stencils, filters and line solvers.
#include "ladder.cuh"

// Sobel gradient magnitude of an 8-bit image. The input is padded, so no thread tests for an edge.

template <class Pixel> __device__ inline int2 sobel_gradient(Pixel p)
{
    return {p(2, 0) + 2 * p(2, 1) + p(2, 2) - p(0, 0) - 2 * p(0, 1) - p(0, 2),
            p(0, 2) + 2 * p(1, 2) + p(2, 2) - p(0, 0) - 2 * p(1, 0) - p(2, 0)};
}

__device__ inline int edge_strength(int2 g)
{
    return min(255, int(sqrtf(g.x * g.x + g.y * g.y)));
}

__global__ void sobel_pow(const uint8_t *image, uint8_t *edges, int width, int pitch)
{
    int x = thread_index(), y = blockIdx.y;
    int2 g = sobel_gradient([&](int i, int j) { return image[(y + j) * pitch + x + i]; });
    edges[y * width + x] = min(255, int(sqrt(pow(g.x, 2) + pow(g.y, 2))));
}

__global__ void sobel_pixel(const uint8_t *image, uint8_t *edges, int width, int pitch)
{
    int x = thread_index(), y = blockIdx.y;
    int2 g = sobel_gradient([&](int i, int j) { return image[(y + j) * pitch + x + i]; });
    edges[y * width + x] = edge_strength(g);
}

__global__ void sobel_sixteen(const uint8_t *__restrict__ image, uint4 *edges, int width, int pitch)
{
    int x = 16 * thread_index(), y = blockIdx.y;
    uint32_t rows[3][5], packed[4] = {};
#pragma unroll
    for (int j = 0; j < 3; j++) {
        const uint8_t *row = image + (y + j) * pitch + x;
        uint4 v = *reinterpret_cast<const uint4 *>(row);
        rows[j][0] = v.x, rows[j][1] = v.y, rows[j][2] = v.z, rows[j][3] = v.w;
        rows[j][4] = *reinterpret_cast<const uint32_t *>(row + 16);
    }
#pragma unroll
    for (int k = 0; k < 16; k++) {
        int2 g = sobel_gradient(
            [&](int i, int j) { return int(rows[j][(k + i) / 4] >> 8 * ((k + i) % 4) & 255); });
        packed[k / 4] |= uint32_t(edge_strength(g)) << 8 * (k % 4);
    }
    edges[(y * width + x) / 16] = {packed[0], packed[1], packed[2], packed[3]};
}

LADDER(sobel)
{
    const int width = 16384, height = 8192, pitch = width + 128;
    Buffer image = ladder.fill<uint8_t>(pitch * (height + 2),
                                        [] __device__(uint32_t i) { return 96 + mix(i) % 64; });
    Buffer edges = ladder.output(width * height, Element::u8, 5e-3);
    RUNG(sobel_pow, dim3(width / 256, height), 256, image, edges, width, pitch);
    RUNG(sobel_pixel, dim3(width / 256, height), 256, image, edges, width, pitch);
    RUNG(sobel_sixteen, dim3(width / 4096, height), 256, image, edges, width, pitch);
}

// A 27-point smoother on a padded volume. A weight depends on the number of axes stepped along.

__constant__ float cube_weights[4] = {0.2f, 0.06f, 0.03f, 0.01f};
constexpr int CUBE_MARCH = 32;

__global__ void cube_point(const float *__restrict__ u, float *out, int n)
{
    int x = thread_index(), y = blockIdx.y * blockDim.y + threadIdx.y, z = blockIdx.z;
    float sum = 0;
    for (int k = 0; k < 3; k++)
        for (int j = 0; j < 3; j++)
            for (int i = 0; i < 3; i++)
                sum += cube_weights[(i != 1) + (j != 1) + (k != 1)] *
                       u[((z + k) * (n + 2) + y + j) * (n + 2) + x + i];
    out[(z * n + y) * n + x] = sum;
}

__global__ void cube_march(const float *__restrict__ u, float *out, int n)
{
    int x = thread_index(), y = blockIdx.y * blockDim.y + threadIdx.y, z = blockIdx.z * CUBE_MARCH;
    float nearly_done = 0, begun = 0;
#pragma unroll 2
    for (int k = 0; k < CUBE_MARCH + 2; k++) {
        const float *a = u + ((z + k) * (n + 2) + y) * (n + 2) + x, *b = a + n + 2, *c = b + n + 2;
        float centre = b[1], sides = a[1] + b[0] + b[2] + c[1], corners = a[0] + a[2] + c[0] + c[2];
        float own = cube_weights[0] * centre + cube_weights[1] * sides + cube_weights[2] * corners;
        float next = cube_weights[1] * centre + cube_weights[2] * sides + cube_weights[3] * corners;
        if (k >= 2)
            out[((z + k - 2) * n + y) * n + x] = nearly_done + next;
        nearly_done = begun + own;
        begun = next;
    }
}

LADDER(cube)
{
    const int n = 512, depth = 192;
    Buffer u = ladder.floats((n + 2) * (n + 2) * (depth + 2)), out = ladder.output(n * n * depth);
    RUNG(cube_point, dim3(n / 64, n / 4, depth), dim3(64, 4), u, out, n);
    RUNG(cube_march, dim3(n / 64, n / 4, depth / CUBE_MARCH), dim3(64, 4), u, out, n);
}

// 2 x 2 max pooling with channels last. The images of a batch are stacked as rows.

template <class T, class Larger>
__device__ inline T pool_window(const T *in, int pixel, int c, int width, int channels,
                                Larger larger)
{
    int x = pixel % (width / 2), y = pixel / (width / 2);
    const T *top = in + (2 * y * width + 2 * x) * channels + c, *bottom = top + width * channels;
    return larger(larger(top[0], top[channels]), larger(bottom[0], bottom[channels]));
}

__global__ void pool_pixel(const half *in, half *out, int width, int channels)
{
    int pixel = thread_index();
    for (int c = 0; c < channels; c++)
        out[pixel * channels + c] =
            pool_window(in, pixel, c, width, channels, [](half a, half b) { return __hmax(a, b); });
}

__global__ void pool_channel(const half *in, half *out, int width, int channels)
{
    int pixel = blockIdx.x * blockDim.y + threadIdx.y, c = threadIdx.x;
    out[pixel * channels + c] =
        pool_window(in, pixel, c, width, channels, [](half a, half b) { return __hmax(a, b); });
}

__global__ void pool_eight(const uint4 *__restrict__ in, uint4 *out, int width, int groups)
{
    int pixel = blockIdx.x * blockDim.y + threadIdx.y, c = threadIdx.x;
    out[pixel * groups + c] = pool_window(in, pixel, c, width, groups, [](uint4 a, uint4 b) {
        half2 *left = reinterpret_cast<half2 *>(&a), *right = reinterpret_cast<half2 *>(&b);
        for (int k = 0; k < 4; k++)
            left[k] = __hmax2(left[k], right[k]);
        return a;
    });
}

LADDER(pool)
{
    const int width = 112, channels = 128, pixels = 64 * 56 * 56;
    Buffer in = ladder.halves(4 * pixels * channels);
    Buffer out = ladder.output(pixels * channels, Element::f16);
    RUNG(pool_pixel, pixels / 256, 256, in, out, width, channels);
    RUNG(pool_channel, pixels / 2, dim3(channels, 2), in, out, width, channels);
    RUNG(pool_eight, pixels / 16, dim3(channels / 8, 16), in, out, width, channels / 8);
}

// Implicit vertical diffusion: a tridiagonal system for each column of an atmosphere model.

constexpr int LEVELS = 32, MAX_LEVELS = 64;

struct Tridiagonal {
    const float *lower, *diagonal, *upper, *right;
};

__device__ inline void thomas_any_size(Tridiagonal m, float *x, int first, int stride, int levels)
{
    float c[MAX_LEVELS], d[MAX_LEVELS], last_c = 0, last_d = 0;
    for (int k = 0; k < levels; k++) {
        int at = first + k * stride;
        float lower = m.lower[at], inverse = __fdividef(1, m.diagonal[at] - lower * last_c);
        c[k] = last_c = m.upper[at] * inverse;
        d[k] = last_d = (m.right[at] - lower * last_d) * inverse;
    }
    float above = 0;
    for (int k = levels - 1; k >= 0; k--)
        x[first + k * stride] = above = d[k] - c[k] * above;
}

__global__ void thomas_by_column(Tridiagonal m, float *x, int levels)
{
    thomas_any_size(m, x, thread_index() * levels, 1, levels);
}

__global__ void thomas_by_level(Tridiagonal m, float *x, int columns, int levels)
{
    thomas_any_size(m, x, thread_index(), columns, levels);
}

__global__ void __launch_bounds__(128, 4) thomas_unrolled(Tridiagonal m, float *x, int columns)
{
    float c[LEVELS], d[LEVELS], last_c = 0, last_d = 0;
#pragma unroll
    for (int k = 0; k < LEVELS; k++) {
        int at = thread_index() + k * columns;
        float lower = m.lower[at], inverse = __fdividef(1, m.diagonal[at] - lower * last_c);
        c[k] = last_c = m.upper[at] * inverse;
        d[k] = last_d = (m.right[at] - lower * last_d) * inverse;
    }
    float above = 0;
#pragma unroll
    for (int k = LEVELS - 1; k >= 0; k--)
        x[thread_index() + k * columns] = above = d[k] - c[k] * above;
}

LADDER(thomas)
{
    const int columns = 768 * 704, n = columns * LEVELS;
    auto band = [&](bool by_level, uint32_t seed, float offset) {
        return ladder.fill<float>(n, [=] __device__(uint32_t i) {
            return offset + noise(by_level ? i % columns * LEVELS + i / columns : i, seed);
        });
    };
    auto system = [&](bool by_level) {
        return Tridiagonal{band(by_level, 1, -1), band(by_level, 2, 3), band(by_level, 3, -1),
                           band(by_level, 4, 0)};
    };
    Tridiagonal by_column = system(false), by_level = system(true);
    Buffer x = ladder.output(n);
    ladder.interleaved_fields = LEVELS;
    RUNG(thomas_by_column, columns / 128, 128, by_column, x, LEVELS);
    ladder.interleaved_fields = 1;
    RUNG(thomas_by_level, columns / 128, 128, by_level, x, columns, LEVELS);
    RUNG(thomas_unrolled, columns / 128, 128, by_level, x, columns);
}

// A 128-tap FIR filter on a padded signal.

constexpr int FIR_TAPS = 128, FIR_RUN = 16, FIR_THREADS = 128, FIR_TILE = FIR_RUN * FIR_THREADS;
__constant__ float fir_taps[FIR_TAPS];

__global__ void fir_direct(const float *__restrict__ signal, float *out)
{
    int i = thread_index();
    float sum = 0;
#pragma unroll
    for (int k = 0; k < FIR_TAPS; k++)
        sum += fir_taps[k] * signal[i + k];
    out[i] = sum;
}

// A thread makes a run of outputs. A gap after each run of inputs spreads lanes over the banks.
__global__ void fir_register_runs(const float4 *__restrict__ signal, float4 *out)
{
    constexpr int RUNS = (FIR_TILE + FIR_TAPS) / FIR_RUN, PITCH = FIR_RUN + 4;
    __shared__ alignas(16) float tile[RUNS * PITCH];
#pragma unroll
    for (int pass = 0; pass < 5; pass++) {
        int i = pass * FIR_THREADS + threadIdx.x;
        if (pass < 4 || i < 4 * RUNS)
            *reinterpret_cast<float4 *>(tile + i / 4 * PITCH + i % 4 * 4) =
                signal[blockIdx.x * (FIR_TILE / 4) + i];
    }
    __syncthreads();
    float sums[FIR_RUN] = {};
#pragma unroll
    for (int j = 0; j < FIR_TAPS + FIR_RUN - 1; j++) {
        float sample = tile[(threadIdx.x + j / FIR_RUN) * PITCH + j % FIR_RUN];
#pragma unroll
        for (int r = 0; r < FIR_RUN; r++)
            if (j >= r && j - r < FIR_TAPS)
                sums[r] += fir_taps[j - r] * sample;
    }
#pragma unroll
    for (int r = 0; r < FIR_RUN; r += 4)
        out[thread_index() * (FIR_RUN / 4) + r / 4] = {sums[r], sums[r + 1], sums[r + 2],
                                                       sums[r + 3]};
}

LADDER(fir)
{
    const int n = 48 << 20;
    Buffer signal = ladder.floats(n + FIR_TAPS, -1, 1), taps = ladder.floats(FIR_TAPS, -1, 1);
    Buffer out = ladder.output(n);
    CUDA(cudaMemcpyToSymbol(fir_taps, taps, sizeof fir_taps, 0, cudaMemcpyDefault));
    RUNG(fir_direct, n / 256, 256, signal, out);
    RUNG(fir_register_runs, n / FIR_TILE, FIR_THREADS, signal, out);
}

// Vorticity on a staggered grid whose rows are padded.

__device__ inline void curl_cell(const float *u, const float *v, float *curl, int nx, int pitch,
                                 float inverse_h)
{
    int x = thread_index(), y = blockIdx.y, at = y * pitch + x;
    curl[y * nx + x] = inverse_h * ((v[at + 1] - v[at]) - (u[at + pitch] - u[at]));
}

__global__ void curl_warp_blocks(const float *u, const float *v, float *curl, int nx, int pitch,
                                 float inverse_h)
{
    curl_cell(u, v, curl, nx, pitch, inverse_h);
}

__global__ void curl_full_blocks(const float *u, const float *v, float *curl, int nx, int pitch,
                                 float inverse_h)
{
    curl_cell(u, v, curl, nx, pitch, inverse_h);
}

__global__ void curl_four(const float4 *__restrict__ u, const float4 *__restrict__ v, float4 *curl,
                          int nx, int pitch, float inverse_h)
{
    int x = thread_index(), y = blockIdx.y, at = y * pitch + x;
    float4 here = u[at], above = u[at + pitch], across = v[at];
    float beyond = v[at + 1].x;
    curl[y * nx + x] = {inverse_h * ((across.y - across.x) - (above.x - here.x)),
                        inverse_h * ((across.z - across.y) - (above.y - here.y)),
                        inverse_h * ((across.w - across.z) - (above.z - here.z)),
                        inverse_h * ((beyond - across.w) - (above.w - here.w))};
}

LADDER(curl)
{
    const int nx = 8192, ny = 6144, pitch = nx + 32;
    Buffer u = ladder.floats(pitch * (ny + 1)), v = ladder.floats(pitch * (ny + 1));
    Buffer curl = ladder.output(nx * ny);
    RUNG(curl_warp_blocks, dim3(nx / 32, ny), 32, u, v, curl, nx, pitch, 10.0f);
    RUNG(curl_full_blocks, dim3(nx / 256, ny), 256, u, v, curl, nx, pitch, 10.0f);
    RUNG(curl_four, dim3(nx / 1024, ny), 256, u, v, curl, nx / 4, pitch / 4, 10.0f);
}

// Summed-area tables of 32 x 32 tiles, the first step of an integral image.

template <int PITCH>
__device__ inline void integrate_tile(const float *__restrict__ image, float *sums, int width)
{
    __shared__ float tiles[4][32][PITCH];
    float(*tile)[PITCH] = tiles[threadIdx.x / 32];
    int lane = threadIdx.x % 32, first = blockIdx.y * 32 * width + thread_index();
    float sum = 0;
#pragma unroll
    for (int y = 0; y < 32; y++)
        tile[y][lane] = sum += image[first + y * width];
    __syncwarp();
    sum = 0;
#pragma unroll 1
    for (int x = 0; x < 32; x++)
        tile[lane][x] = sum += tile[lane][x];
    __syncwarp();
#pragma unroll
    for (int y = 0; y < 32; y++)
        sums[first + y * width] = tile[y][lane];
}

__global__ void integral_square(const float *__restrict__ image, float *sums, int width)
{
    integrate_tile<32>(image, sums, width);
}

__global__ void integral_padded(const float *__restrict__ image, float *sums, int width)
{
    integrate_tile<33>(image, sums, width);
}

LADDER(integral)
{
    const int width = 8192, height = 4096;
    Buffer image = ladder.floats(width * height), sums = ladder.output(width * height);
    RUNG(integral_square, dim3(width / 128, height / 32), 128, image, sums, width);
    RUNG(integral_padded, dim3(width / 128, height / 32), 128, image, sums, width);
}
