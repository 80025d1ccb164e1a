// Inputs and grids of the kernels in triton_kernels.py.
#include "ladder.cuh"

LADDER(tl_prefill)
{
    const int heads = 33, tokens = 1536, n = heads * tokens * 128;
    Buffer q = ladder.halves(n, -2, 2), k = ladder.halves(n, -2, 2), v = ladder.halves(n);
    Buffer out = ladder.output(n, Element::f16, 3e-3);
    ladder.triton("tl_prefill_fp32", dim3(tokens / 32, heads), q, k, v, out, tokens);
    ladder.triton("tl_prefill_tall_tiles", dim3(tokens / 256, heads), q, k, v, out, tokens);
    ladder.triton("tl_prefill_one_stage", dim3(tokens / 128, heads), q, k, v, out, tokens);
    ladder.triton("tl_prefill_three_stages", dim3(tokens / 128, heads), q, k, v, out, tokens);
}

LADDER(tl_loss)
{
    const int rows = 8192, words = 32768;
    Buffer logits = ladder.halves(rows * words, -6, 6), targets = ladder.indices(rows, words);
    Buffer losses = ladder.output(rows);
    ladder.triton("tl_loss_fp64", rows, logits, targets, losses, words);
    ladder.triton("tl_loss_short_chunks", rows, logits, targets, losses, words);
    ladder.triton("tl_loss_long_chunks", rows, logits, targets, losses, words);
}

LADDER(tl_bias)
{
    const int rows = 32768, width = 6144;
    Buffer gradients = ladder.halves(rows * width), sums = ladder.output(width);
    ladder.triton("tl_bias_each_row", dim3(width / 1024, rows), gradients, sums, width);
    ladder.triton("tl_bias_each_column", width, gradients, sums, width);
    ladder.triton("tl_bias_whole_strips", width / 256, gradients, sums, width);
    ladder.triton("tl_bias_split_strips", dim3(width / 256, rows / 256), gradients, sums, width);
}
