// Inputs and grids of the kernels in triton_kernels.py.
#include "ladder.cuh"

LADDER(tl_attend)
{
    const int heads = 33, length = 1024, n = heads * length * 64;
    const dim3 grid(length / 64, heads);
    Buffer queries = ladder.floats(n, -2, 2), keys = ladder.floats(n, -2, 2),
           values = ladder.floats(n);
    Buffer out = ladder.output(n, Element::f32, 5e-3);
    ladder.triton("tl_attend_ieee", grid, queries, keys, values, out, length);
    ladder.triton("tl_attend_tf32", grid, queries, keys, values, out, length);
}

LADDER(tl_lse)
{
    const int rows = 12 * H100_SMS, width = 65536;
    Buffer logits = ladder.floats(rows * width, -8, 8), out = ladder.output(rows);
    ladder.triton("tl_lse_whole_row", rows, logits, out, width);
    ladder.triton("tl_lse_in_parts", rows, logits, out, width);
}

LADDER(tl_scales)
{
    const int height = 3072, width = 4 * H100_SMS * 64;
    Buffer weights = ladder.floats(height * width, -1, 1), scales = ladder.output(width);
    ladder.triton("tl_scales_one_column", width, weights, scales, height, width);
    ladder.triton("tl_scales_64_columns", width / 64, weights, scales, height, width);
}

LADDER(tl_pool)
{
    const int documents = 2560, chunk = 128;
    std::vector<int> starts{0}, owners, chunk_starts{0}, chunk_owners;
    for (int document = 0; document < documents; document++) {
        starts.push_back(starts.back() + (document % 640 == 300 ? 128 * chunk : chunk));
        owners.push_back(document);
        while (chunk_starts.back() < starts.back()) {
            chunk_starts.push_back(chunk_starts.back() + chunk);
            chunk_owners.push_back(document);
        }
    }
    Buffer tokens = ladder.halves(starts.back() * 512), sums = ladder.output(documents * 512);
    ladder.triton("tl_pool_documents", documents, tokens, ladder.upload(starts),
                  ladder.upload(owners), sums);
    ladder.triton("tl_pool_chunks", chunk_owners.size(), tokens, ladder.upload(chunk_starts),
                  ladder.upload(chunk_owners), sums);
}

LADDER(tl_gelu)
{
    const int n = 96 << 20;
    Buffer x = ladder.halves(n, -4, 4), out = ladder.output(n, Element::f16, 1e-3);
    ladder.triton("tl_gelu_power", n / 2048, x, out);
    ladder.triton("tl_gelu_products", n / 2048, x, out);
}

LADDER(tl_gain)
{
    const int rows = 512 * H100_SMS, width = 1024;
    Buffer x = ladder.halves(rows * width), upstream = ladder.halves(rows * width);
    Buffer gradient = ladder.output(width, Element::f32, 1e-3);
    ladder.triton("tl_gain_each_row", rows, x, upstream, gradient);
    ladder.triton("tl_gain_64_rows", rows / 64, x, upstream, gradient);
}
