#!/usr/bin/env python3
"""What profiling a PyTorch step costs: `headroom profile` beside `ncu --set full`, and the step's
time with and without the tracer. Needs a GPU, PyTorch and ncu.

Usage: run.py BUILD_FOLDER [counters|tracer]
The peer is stopped once it has passed ten times headroom's time, or after PEER_LIMIT_S.
"""

import json
import os
import re
import signal
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

STEP = [sys.executable, str(Path(__file__).with_name("step.py"))]
LEAST_RATIO, LEAST_COVERAGE, MOST_OVERHEAD = 10, 0.95, 0.05
TURNS, STEPS_A_TURN, BATCHES = 6, 5, [4, 16, 32]


def output_of(command: list[str]) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def run_peer(folder: Path, limit_s: float) -> tuple[float, list[float], bool]:
    """Gives its time, the time at which it finished each launch, and whether it ran to its end."""
    log = folder / "peer.log"
    log.touch()
    command = ["ncu", "--set", "full", "--clock-control", "none", "--log-file", str(log)]
    start_s = time.monotonic()
    done_s: list[float] = []
    with subprocess.Popen(
        [*command, "-o", str(folder / "peer"), *STEP],
        stdout=subprocess.DEVNULL,
        start_new_session=True,
    ) as peer:
        try:
            while peer.poll() is None and time.monotonic() - start_s < limit_s:
                time.sleep(0.2)
                count = len(re.findall(r"100% - \d+ pass", log.read_text()))
                done_s += [time.monotonic() - start_s] * (count - len(done_s))
        finally:
            status = peer.poll()
            if status is None:
                os.killpg(peer.pid, signal.SIGKILL)
    if status:
        raise RuntimeError(log.read_text())
    return time.monotonic() - start_s, done_s, status == 0


def compare_counters(profile: list[str], folder: Path) -> bool:
    start_s = time.monotonic()
    output_of([*profile, "--", *STEP])
    own_s = time.monotonic() - start_s
    launches = [each["metrics"] for each in json.loads(Path(profile[-1]).read_text())["launches"]]
    counted_s = sum(each["time_s"] for each in launches if each.get("instructions"))
    coverage = counted_s / sum(each["time_s"] for each in launches)
    print(
        f"headroom profile: {own_s:.1f} s, {len(launches)} launches, {coverage:.1%} of their time"
    )
    limit_s = float(os.environ.get("PEER_LIMIT_S", LEAST_RATIO * own_s))
    peer_s, done_s, finished = run_peer(folder, limit_s)
    print(
        f"ncu --set full: {peer_s:.1f} s, {len(done_s)} launches", "" if finished else "(stopped)"
    )
    print(f"ratio: {'' if finished else 'over '}{peer_s / own_s:.1f} (target {LEAST_RATIO})")
    if not finished and len(done_s) > 1:
        whole_s = done_s[0] + (done_s[-1] - done_s[0]) / (len(done_s) - 1) * len(launches)
        print(f"extrapolated to every launch: {whole_s:.0f} s, a ratio of {whole_s / own_s:.0f}")
    return peer_s >= LEAST_RATIO * own_s and coverage >= LEAST_COVERAGE


def take_turns(commands: list[list[str]]) -> list[float]:
    """Gives each command's median step. They take turns, so that all see the same machine."""
    with ExitStack() as stack:
        runs = [
            stack.enter_context(
                subprocess.Popen(
                    command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, bufsize=1
                )
            )
            for command in commands
        ]
        turns_s = [[time_turn(run) for run in runs] for _ in range(1 + TURNS)]
        for run in runs:
            run.communicate()
    return [statistics.median(times_s) for times_s in zip(*turns_s[1:], strict=True)]


def time_turn(run: subprocess.Popen[str]) -> float:
    assert run.stdin
    assert run.stdout
    run.stdin.write(f"{STEPS_A_TURN}\n")
    return float(run.stdout.readline())


def compare_tracer(profile: list[str], _folder: Path) -> bool:
    """The smaller the batch, the more the host sets the pace, and what a launch costs it shows."""
    overheads = []
    for batch in BATCHES:
        step = [*STEP, str(batch)]
        plain_s, traced_s = take_turns(
            [step, [*profile, "--no-counters", "--one-run", "--", *step]]
        )
        overheads.append(traced_s / plain_s - 1)
        print(
            f"batch {batch}: {plain_s * 1e3:.2f} ms alone, {traced_s * 1e3:.2f} ms traced,",
            f"{overheads[-1]:+.1%} (target {MOST_OVERHEAD:.0%})",
        )
    return max(overheads) <= MOST_OVERHEAD


def main(build: str, *chosen: str) -> int:
    parts = {"tracer": compare_tracer, "counters": compare_counters}
    with tempfile.TemporaryDirectory() as name:
        profile = [f"{build}/headroom", "profile", "-o", f"{name}/record.json"]
        # Neither side should pay for measuring the GPU, or for reading PyTorch from disk.
        output_of([*profile, "--no-counters", "--one-run", "--", *STEP])
        return not all([parts[part](profile, Path(name)) for part in chosen or parts])


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
