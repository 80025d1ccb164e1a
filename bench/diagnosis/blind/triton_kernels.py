"""Triton kernels, whose rungs differ in their settings. triton.cu launches them."""

import triton
import triton.language as tl


@triton.jit
def prefill(
    queries: tl.tensor,
    keys: tl.tensor,
    values: tl.tensor,
    out: tl.tensor,
    tokens: tl.tensor,
    ROWS: tl.constexpr,
    KEYS: tl.constexpr,
    DIM: tl.constexpr,
    TYPE: tl.constexpr,
) -> None:
    head = tl.program_id(1) * tokens * DIM
    features = tl.arange(0, DIM)
    rows = head + (tl.program_id(0) * ROWS + tl.arange(0, ROWS))[:, None] * DIM + features[None, :]
    q = tl.load(queries + rows).to(TYPE)
    largest = tl.full((ROWS,), float("-inf"), tl.float32)
    total = tl.zeros((ROWS,), tl.float32)
    mixed = tl.zeros((ROWS, DIM), tl.float32)
    for first in range(0, tokens, KEYS):
        tile = head + (first + tl.arange(0, KEYS))[:, None] * DIM + features[None, :]
        k = tl.load(keys + tile).to(TYPE)
        logits = tl.dot(q, tl.trans(k), input_precision="ieee") * (1.442695 / DIM**0.5)
        raised = tl.maximum(largest, tl.max(logits, 1))
        weights = tl.exp2(logits - raised[:, None])
        shrink = tl.exp2(largest - raised)
        total = total * shrink + tl.sum(weights, 1)
        v = tl.load(values + tile).to(TYPE)
        mixed = tl.dot(weights.to(TYPE), v, mixed * shrink[:, None], input_precision="ieee")
        largest = raised
    tl.store(out + rows, (mixed / total[:, None]).to(tl.float16))


@triton.jit
def cross_entropy(
    logits: tl.tensor,
    targets: tl.tensor,
    losses: tl.tensor,
    words: tl.tensor,
    BLOCK: tl.constexpr,
    TYPE: tl.constexpr,
) -> None:
    row = logits + tl.program_id(0) * words
    largest = tl.full((), float("-inf"), tl.float32)
    total = tl.zeros((), TYPE)
    for first in range(0, words, BLOCK):
        chunk = tl.load(row + first + tl.arange(0, BLOCK)).to(tl.float32)
        raised = tl.maximum(largest, tl.max(chunk))
        total *= tl.exp((largest - raised).to(TYPE))
        total += tl.sum(tl.exp((chunk - raised).to(TYPE)))
        largest = raised
    chosen = tl.load(row + tl.load(targets + tl.program_id(0))).to(tl.float32)
    tl.store(losses + tl.program_id(0), largest + tl.log(total.to(tl.float32)) - chosen)


@triton.jit
def bias_gradient(
    gradients: tl.tensor,
    sums: tl.tensor,
    width: tl.tensor,
    SPAN: tl.constexpr,
    ROWS: tl.constexpr,
    COLUMNS: tl.constexpr,
) -> None:
    columns = tl.program_id(0) * COLUMNS + tl.arange(0, COLUMNS)
    total = tl.zeros((ROWS, COLUMNS), tl.float32)
    for first in range(0, SPAN, ROWS):
        rows = tl.program_id(1) * SPAN + first + tl.arange(0, ROWS)
        total += tl.load(gradients + rows[:, None] * width + columns[None, :]).to(tl.float32)
    tl.atomic_add(sums + columns, tl.sum(total, 0), sem="relaxed")


ATTENTION = "*fp16 *fp16 *fp16 *fp16 i32"
LOSS = "*fp16 *i32 *fp32 i32"
BIAS = "*fp16 *fp32 i32"
FLASH = {"ROWS": 128, "KEYS": 128, "DIM": 128, "TYPE": tl.float16, "num_warps": 8, "num_stages": 3}
CHUNKS = {"BLOCK": 8192, "TYPE": tl.float32, "num_warps": 8}
STRIPS = {"SPAN": 256, "ROWS": 32, "COLUMNS": 256, "num_warps": 8}

RUNGS = {
    "tl_prefill_fp32": (
        prefill,
        ATTENTION,
        FLASH | {"ROWS": 32, "KEYS": 32, "TYPE": tl.float32, "num_stages": 1},
    ),
    "tl_prefill_tall_tiles": (
        prefill,
        ATTENTION,
        FLASH | {"ROWS": 256, "KEYS": 64, "num_warps": 4},
    ),
    "tl_prefill_one_stage": (prefill, ATTENTION, FLASH | {"num_stages": 1}),
    "tl_prefill_three_stages": (prefill, ATTENTION, FLASH),
    "tl_loss_fp64": (cross_entropy, LOSS, CHUNKS | {"TYPE": tl.float64}),
    "tl_loss_short_chunks": (cross_entropy, LOSS, CHUNKS | {"BLOCK": 256, "num_warps": 4}),
    "tl_loss_long_chunks": (cross_entropy, LOSS, CHUNKS),
    "tl_bias_each_row": (bias_gradient, BIAS, {"SPAN": 1, "ROWS": 1, "COLUMNS": 1024}),
    "tl_bias_each_column": (bias_gradient, BIAS, {"SPAN": 32768, "ROWS": 1024, "COLUMNS": 1}),
    "tl_bias_whole_strips": (bias_gradient, BIAS, STRIPS | {"SPAN": 32768}),
    "tl_bias_split_strips": (bias_gradient, BIAS, STRIPS),
}
