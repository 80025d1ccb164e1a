#!/usr/bin/env python3
"""Profiles a step in each framework, and holds its time against a plain timing. Needs a GPU.

Usage: run.py BUILD_FOLDER [STEP...]

Each step runs in a process of its own. One whose framework is not installed is left out. With no
STEP, situations.py runs too.
"""

import multiprocessing
import os
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor
from importlib.util import find_spec
from pathlib import Path
from time import perf_counter

import steps

NAMES = ("transformer", "perceptron", "launches")
NAMES_OF_KERNELS = ("with_triton", "with_cupy", "with_numba", "with_jax")
PLAIN_S = 0.5
HERE = Path(__file__).resolve().parent
PACKAGE = str(HERE.parents[1] / "python")


def row(name: str) -> str:
    sys.path.insert(0, PACKAGE)
    import gpu_headroom as headroom
    from gpu_headroom.stepping import Stepper

    try:
        step = getattr(steps, name)()
    except ImportError as error:
        return f"| {name} | needs {error.name} | | | |"
    plain = Stepper(step, None)
    plain.run(3)
    calls = max(3, round(PLAIN_S / plain.run(1).step_s))
    plain_s = plain.run(calls).step_s / calls
    start_s = perf_counter()
    report = headroom.profile(step)
    answer_s = perf_counter() - start_s
    step_s = report.to_dict()["step"]["typical_s"]
    return (
        f"| {name} | {plain_s * 1e3:.3g} | {step_s * 1e3:.3g} | {answer_s:.1f} | {report.calls} |"
    )


def check_situations() -> int:
    torchrun = ["-m", "torch.distributed.run", "--standalone", "--nproc-per-node=2"]
    launchers: list[list[str]] = [[], torchrun]
    environment = os.environ | {"PYTHONPATH": PACKAGE}
    return max(
        subprocess.call([sys.executable, *launcher, HERE / "situations.py"], env=environment)
        for launcher in launchers
    )


def main(build: str, *names: str) -> int:
    os.environ["HEADROOM_BINARY"] = str(Path(build).resolve() / "headroom")
    print("| Step | Plain timing, ms | headroom.profile, ms | Answer, s | Calls |")
    print("|---|---|---|---|---|")
    for name in names or NAMES + NAMES_OF_KERNELS:
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
            print(process.submit(row, name).result(), flush=True)
    return check_situations() if find_spec("torch") and not names else 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
