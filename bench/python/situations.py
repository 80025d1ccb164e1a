#!/usr/bin/env python3
"""Checks the package in situations that only a GPU can show. Needs PyTorch. Exits with 1 on a miss.

Usage: situations.py, or torchrun --nproc-per-node 2 situations.py for several ranks.
The ranks reduce through gloo, so that they can share one GPU.
"""

import os
import sys
from collections.abc import Callable

import gpu_headroom as headroom
import steps
import torch
from gpu_headroom.documents.analysis import Analysis


def leads_with_tf32(report: Analysis) -> bool:
    return report.step is not None and [f.change for f in report.step.findings[:1]] == ["tf32"]


def after_torch_profiler() -> bool:
    step = steps.perceptron()
    with torch.profiler.profile():
        step()
    return leads_with_tf32(headroom.profile(step))


def after_an_exception_while_tracing() -> bool:
    step, calls = steps.perceptron(), 0

    def failing() -> None:
        nonlocal calls
        calls += 1
        step()
        if calls == 10:  # the first traced call, after three rounds of timing
            raise ZeroDivisionError

    try:
        headroom.profile(failing, warm_up=0, calls=1)
    except ZeroDivisionError:
        return leads_with_tf32(headroom.profile(step))
    return False


def a_graph_with_its_eager_step() -> bool:
    step, graph = steps.perceptron(), torch.cuda.CUDAGraph()
    step()
    with torch.cuda.graph(graph):
        step()
    return leads_with_tf32(headroom.profile(graph.replay, eager=step))


def a_block_with_operators() -> bool:
    step = steps.perceptron()
    with headroom.record(operators=True) as recording:
        for _ in range(4):
            step()
    return leads_with_tf32(recording.report)


def a_block_with_the_tracer() -> bool:
    step = steps.perceptron()
    with headroom.record() as recording:
        step()
    return sum(kernel.launches for kernel in recording.report.kernels) == 3


def on_each_rank() -> bool:
    torch.distributed.init_process_group("gloo")
    products = steps.perceptron()

    def step() -> None:
        for _ in range(20):
            products()
        torch.distributed.all_reduce(torch.zeros(1))

    report = headroom.profile(step)
    torch.distributed.destroy_process_group()
    return leads_with_tf32(report)


ALONE: list[Callable[[], bool]] = [
    after_torch_profiler,
    after_an_exception_while_tracing,
    a_graph_with_its_eager_step,
    a_block_with_operators,
    a_block_with_the_tracer,
]


def main() -> int:
    misses = 0
    for situation in [on_each_rank] if "RANK" in os.environ else ALONE:
        works = situation()
        misses += not works
        print(situation.__name__.replace("_", " "), "works" if works else "FAILS", flush=True)
    return int(misses > 0)


if __name__ == "__main__":
    sys.exit(main())
