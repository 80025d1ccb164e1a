#!/usr/bin/env python3
"""Scores headroom's diagnosis on each set of ladders, from recordings: see docs/corpus.md."""

import argparse
from pathlib import Path

from corpus import RECORDINGS, gpu_folders_of
from score import MOST_FOR_TUNED, score

from record import STEPS, Recorder, build, gpu_model

HERE = Path(__file__).resolve().parent
TITLES = {
    "profile": "`profile`",
    "no-counters": "`profile --no-counters`",
    "raw": "Raw page",
    "details": "Details page",
}


def print_table(headroom: Path, gpu_folder: Path, list_misses: bool) -> None:
    scores = {source: s for source in RECORDINGS if (s := score(headroom, gpu_folder, source))}
    print(f"\n## {gpu_folder.parents[1].name}, on an {gpu_folder.name.upper()}\n")
    print(
        "| From | Slow | First finding right | And within 25% | Tuned",
        f'| A finding above {MOST_FOR_TUNED}x | "Up to" above {MOST_FOR_TUNED}x | No verdict |',
    )
    print("|---" * 8 + "|")
    for source, s in scores.items():
        print(
            f"| {TITLES[source]} | {s.slow} | {s.right} ({s.right / s.slow:.0%})",
            f"| {s.within} ({s.within / s.slow:.0%}) | {s.tuned} | {s.false_alarms}",
            f"| {s.high_potentials} | {s.no_verdict} |",
        )
    for source, s in scores.items():
        if list_misses and s.misses:
            print(f"\n{TITLES[source]}:", *sorted(s.misses), sep="\n  ")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="the folder that holds headroom")
    parser.add_argument("sets", type=Path, nargs="*", help="folders with a labels.tsv; default all")
    parser.add_argument("--misses", action="store_true", help="list each miss")
    parser.add_argument("--record", nargs="+", choices=STEPS, help="record anew, and do not score")
    parser.add_argument("--program", type=Path, help="record this build of the set")
    parser.add_argument("--skip", nargs="+", default=[], help="kernels not to record")
    options = parser.parse_args()
    headroom = (options.build / "headroom").resolve()
    for folder in options.sets or sorted(labels.parent for labels in HERE.glob("*/labels.tsv")):
        if not options.record:
            for gpu_folder in gpu_folders_of(folder):
                print_table(headroom, gpu_folder, options.misses)
            continue
        program = options.program or build(folder, options.build / "diagnosis" / folder.name)
        recorder = Recorder(folder, gpu_model(), program.resolve(), headroom, options.skip)
        recorder.gpu_folder.mkdir(parents=True, exist_ok=True)
        for step in options.record:
            STEPS[step](recorder)


if __name__ == "__main__":
    main()
