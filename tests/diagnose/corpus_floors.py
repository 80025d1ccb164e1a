"""Replays the recordings that the rules were tuned on, so that no change makes a diagnosis worse.

These counts guard against regressions, and are no measure of accuracy: see docs/corpus.md.
"""

import sys
from pathlib import Path

from corpus import RECORDINGS
from score import explain, score

SETS = Path(__file__).resolve().parents[2] / "bench/diagnosis"
# For each set, GPU and source: the fewest right first findings, the fewest of those within 25%, and
# the most false alarms. Ends were labelled as tuned on the H100, and some fall short on the H200.
FLOORS = {
    ("open", "h100", "profile"): (58, 44, 0),
    ("open", "h100", "no-counters"): (57, 42, 0),
    ("open", "h100", "raw"): (57, 44, 0),
    ("open", "h100", "details"): (55, 39, 0),
    ("open", "h200", "profile"): (59, 41, 0),
    ("open", "h200", "no-counters"): (59, 41, 0),
    ("varied", "h100", "profile"): (37, 27, 0),
    ("varied", "h100", "raw"): (25, 14, 0),
    ("varied", "h100", "details"): (21, 12, 0),
    ("varied", "h200", "profile"): (37, 27, 2),
    ("varied", "h200", "no-counters"): (36, 26, 2),
    ("further", "h100", "raw"): (44, 29, 0),
    ("further", "h100", "details"): (40, 27, 0),
    ("further", "h200", "profile"): (44, 31, 1),
    ("further", "h200", "no-counters"): (43, 29, 1),
    ("classic", "h100", "profile"): (13, 9, 0),
    ("classic", "h100", "no-counters"): (13, 8, 0),
    ("classic", "h100", "raw"): (13, 11, 0),
    ("classic", "h100", "details"): (13, 9, 0),
    ("classic", "h200", "profile"): (13, 7, 0),
    ("classic", "h200", "no-counters"): (13, 9, 0),
}


def faults_in_story(kernel):
    """A kernel's figures must agree with each other, whatever the diagnosis."""
    shares = [part["share"] for part in kernel["breakdown"]]
    gains = [finding["speedup"] for finding in kernel["findings"] if finding["speedup"]]
    headroom = kernel["headroom"]
    if headroom is None:
        return
    if abs(sum(shares) - 1) > 1e-6 or min(shares) < 0:
        yield "its breakdown does not sum to 1"
    if abs(shares[0] * headroom - 1) > 1e-6:
        yield "its work is not its least time"
    if kernel["potential"] != max([headroom, *gains]):
        yield "its potential is not the largest of its figures"
    if abs(kernel["saving_s"] / kernel["time_s"] - (1 - 1 / kernel["potential"])) > 1e-6:
        yield "its saving does not follow from its potential"
    found = {finding["id"] for finding in kernel["findings"]}
    cleared = {each["id"] for each in kernel["experiments"] if each["cleared"]}
    if "barriers" in found & cleared or ("uncoalesced" in found and "coalescing" in cleared):
        yield "a cause is also called not the problem"
    if "at-roof" in found and max(gains, default=1) > 1.15:
        yield "it is called at its roof beside a gain"
    if headroom >= 1.3 and not kernel["findings"] and not kernel["command"]:
        yield "its headroom has no cause, and no command that would find one"


def main(headroom):
    faults = []
    for (name, gpu, source), (right, within, alarms) in FLOORS.items():
        folder = SETS / name / "recordings" / gpu
        got = score(headroom, folder, source)
        if got.right < right or got.within < within or got.false_alarms > alarms or got.no_verdict:
            faults.append(f"{name}, {gpu}, {source}: {got.right} right, {got.within} within 25%")
            faults += got.misses
        for kernel in explain(headroom, folder / RECORDINGS[source]):
            faults += [f"{source}, {kernel['short_name']}: {f}" for f in faults_in_story(kernel)]
    sys.exit("\n".join(faults) or 0)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
