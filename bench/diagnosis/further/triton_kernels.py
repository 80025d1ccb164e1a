"""Triton kernels. triton.cu launches them."""

import triton
import triton.language as tl
from triton.language.extra import libdevice


@triton.jit
def attend(
    queries: tl.tensor,
    keys: tl.tensor,
    values: tl.tensor,
    out: tl.tensor,
    length: tl.tensor,
    PRECISION: tl.constexpr,
) -> None:
    """The scores are bounded, so no maximum is subtracted."""
    head = tl.program_id(1) * length * 64
    channels = tl.arange(0, 64)
    own = head + (tl.program_id(0) * 64 + tl.arange(0, 64))[:, None] * 64 + channels[None, :]
    query = tl.load(queries + own) * 0.125
    mixed = tl.zeros((64, 64), tl.float32)
    total = tl.zeros((64,), tl.float32)
    for first in range(0, length, 32):
        at = head + (first + tl.arange(0, 32))[:, None] * 64 + channels[None, :]
        weights = tl.exp(tl.dot(query, tl.trans(tl.load(keys + at)), input_precision=PRECISION))
        total += tl.sum(weights, 1)
        mixed = tl.dot(weights, tl.load(values + at), mixed, input_precision=PRECISION)
    tl.store(out + own, mixed / total[:, None])


@triton.jit
def log_sum_exp(logits: tl.tensor, out: tl.tensor, width: tl.tensor, BLOCK: tl.constexpr) -> None:
    most = -float("inf")
    total = 0.0
    for first in range(0, width, BLOCK):
        part = tl.load(logits + tl.program_id(0) * width + first + tl.arange(0, BLOCK))
        new_most = tl.maximum(most, tl.max(part))
        total = total * tl.exp(most - new_most) + tl.sum(tl.exp(part - new_most))
        most = new_most
    tl.store(out + tl.program_id(0), most + tl.log(total))


@triton.jit
def channel_scales(
    weights: tl.tensor,
    scales: tl.tensor,
    height: tl.tensor,
    width: tl.tensor,
    ROWS: tl.constexpr,
    COLUMNS: tl.constexpr,
) -> None:
    columns = tl.program_id(0) * COLUMNS + tl.arange(0, COLUMNS)
    sums = tl.zeros((ROWS, COLUMNS), tl.float32)
    for first in range(0, height, ROWS):
        rows = first + tl.arange(0, ROWS)
        sums += tl.abs(tl.load(weights + rows[:, None] * width + columns[None, :]))
    tl.store(scales + columns, tl.sum(sums, 0) / height)


@triton.jit
def pool(
    tokens: tl.tensor, starts: tl.tensor, owners: tl.tensor, sums: tl.tensor, WHOLE: tl.constexpr
) -> None:
    """Adds a span of tokens to its document's sum. A span's length is a multiple of 16."""
    span = tl.program_id(0)
    channels = tl.arange(0, 512)
    total = tl.zeros((16, 512), tl.float32)
    for first in range(tl.load(starts + span), tl.load(starts + span + 1), 16):
        rows = first + tl.arange(0, 16)
        total += tl.load(tokens + rows[:, None] * 512 + channels[None, :]).to(tl.float32)
    own = sums + tl.load(owners + span) * 512 + channels
    if WHOLE:
        tl.store(own, tl.sum(total, 0))
    else:
        tl.atomic_add(own, tl.sum(total, 0), sem="relaxed")


@triton.jit
def gelu(x: tl.tensor, out: tl.tensor, BY_POWER: tl.constexpr) -> None:
    at = tl.program_id(0) * 2048 + tl.arange(0, 2048)
    value = tl.load(x + at).to(tl.float32)
    cube = libdevice.pow(value, 3.0) if BY_POWER else value * value * value
    tl.store(out + at, (value * tl.sigmoid(1.5957691 * (value + 0.044715 * cube))).to(tl.float16))


@triton.jit
def gain_gradient(
    x: tl.tensor, upstream: tl.tensor, gradient: tl.tensor, ROWS: tl.constexpr
) -> None:
    channels = tl.arange(0, 1024)
    total = tl.zeros((1024,), tl.float32)
    for row in tl.range(0, ROWS, loop_unroll_factor=2):
        at = (tl.program_id(0) * ROWS + row) * 1024 + channels
        total += tl.load(x + at).to(tl.float32) * tl.load(upstream + at).to(tl.float32)
    tl.atomic_add(gradient + channels, total, sem="relaxed")


ATTEND = "*fp32 *fp32 *fp32 *fp32 i32"
LOGITS = "*fp32 *fp32 i32"
SCALES = "*fp32 *fp32 i32 i32"
POOL = "*fp16 *i32 *i32 *fp32"
GAIN = "*fp16 *fp16 *fp32"

RUNGS = {
    "tl_attend_ieee": (attend, ATTEND, {"PRECISION": "ieee", "num_warps": 8, "num_stages": 2}),
    "tl_attend_tf32": (attend, ATTEND, {"PRECISION": "tf32", "num_warps": 4, "num_stages": 2}),
    "tl_lse_whole_row": (log_sum_exp, LOGITS, {"BLOCK": 65536, "num_warps": 4}),
    "tl_lse_in_parts": (log_sum_exp, LOGITS, {"BLOCK": 4096, "num_warps": 4}),
    "tl_scales_one_column": (channel_scales, SCALES, {"ROWS": 1024, "COLUMNS": 1}),
    "tl_scales_64_columns": (channel_scales, SCALES, {"ROWS": 64, "COLUMNS": 64, "num_warps": 8}),
    "tl_pool_documents": (pool, POOL, {"WHOLE": True, "num_warps": 8}),
    "tl_pool_chunks": (pool, POOL, {"WHOLE": False, "num_warps": 8}),
    "tl_gelu_power": (gelu, "*fp16 *fp16", {"BY_POWER": True}),
    "tl_gelu_products": (gelu, "*fp16 *fp16", {"BY_POWER": False}),
    "tl_gain_each_row": (gain_gradient, GAIN, {"ROWS": 1}),
    "tl_gain_64_rows": (gain_gradient, GAIN, {"ROWS": 64}),
}
