"""Replays a set's recordings through `headroom explain`, and checks it against the labels."""

import gzip
import json
import os
import re
import subprocess
import tempfile
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from corpus import Rung, recordings_of, rungs_of, times_us_of

GAIN_TOLERANCE = 0.25
MOST_FOR_TUNED = 1.15
ONLY_INFORM = ("cache-resident", "writes-stay-in-l2")

Kernel = dict[str, Any]


@dataclass
class Score:
    slow: int = 0
    right: int = 0
    within: int = 0
    tuned: int = 0
    false_alarms: int = 0
    high_potentials: int = 0
    no_verdict: int = 0
    misses: list[str] = field(default_factory=list)

    def add_slow(self, rung: Rung, findings: list[Kernel], gain: float) -> None:
        self.slow += 1
        right = bool(findings) and findings[0]["id"] in rung.right_findings
        within = right and abs((findings[0]["speedup"] or 0) / gain - 1) <= GAIN_TOLERANCE
        self.right += right
        self.within += within
        if not within:
            self.misses.append(
                f"{'gain' if right else 'cause'}: {rung.name} gains {gain:.2f}x from "
                f"{' or '.join(rung.right_findings)}; it is told {in_words(findings)}"
            )

    def add_tuned(self, rung: Rung, findings: list[Kernel], potential: float) -> None:
        self.tuned += 1
        alarm = any((finding["speedup"] or 0) > MOST_FOR_TUNED for finding in findings)
        self.false_alarms += alarm
        self.high_potentials += potential > MOST_FOR_TUNED
        if alarm or potential > MOST_FOR_TUNED:
            self.misses.append(
                f"tuned: {rung.name} is told {in_words(findings)}, and up to {potential:.2f}x"
            )


def in_words(findings: list[Kernel]) -> str:
    each = (f["id"] + (f" {f['speedup']:.2f}x" if f["speedup"] else "") for f in findings[:3])
    return ", ".join(each) or "nothing"


def explain(headroom: Path, recording: Path) -> list[Kernel]:
    # An empty state folder keeps this machine's saved ceilings out of the score.
    with tempfile.TemporaryDirectory() as state:
        analysis = subprocess.run(
            [headroom, "explain", "--json", "-"],
            input=gzip.decompress(recording.read_bytes()),
            env=os.environ | {"XDG_STATE_HOME": state},
            capture_output=True,
            check=True,
        )
    return list(json.loads(analysis.stdout)["kernels"])


def score(headroom: Path, gpu_folder: Path, source: str) -> Score | None:
    kernels = [
        each for file in recordings_of(gpu_folder, source) for each in explain(headroom, file)
    ]
    if not kernels:
        return None
    times_us, result = times_us_of(gpu_folder), Score()
    for rung in rungs_of(gpu_folder.parents[1]):
        named = (each for each in kernels if re.search(rf"\b{rung.name}\b", each["name"]))
        # Every run of a set times every kernel, and looks closely at its own part of them.
        kernel: Kernel = max(named, key=lambda each: len(each["evidence"]), default={})
        # ncu takes over a second a kernel, and is spared some. `profile` may leave none out.
        if not (rung.fix or rung.is_tuned) or (not kernel and source in ("raw", "details")):
            continue
        findings = [f for f in kernel.get("findings", []) if f["id"] not in ONLY_INFORM]
        if rung.fix:
            result.add_slow(rung, findings, times_us[rung.name] / times_us[rung.fix])
        else:
            result.add_tuned(rung, findings, kernel.get("potential") or kernel["headroom"] or 1)
        if not findings and kernel.get("headroom") is None:
            result.no_verdict += 1
            result.misses.append(f"verdict: {rung.name} has no finding and no headroom")
    return result
