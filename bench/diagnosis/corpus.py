"""A set of ladders on disk: its labels, and the times and recordings beside them."""

import csv
from dataclasses import dataclass
from pathlib import Path

# Each source of evidence, and the file in recordings/GPU/ that holds it.
RECORDINGS = {
    "profile": "profile.json.gz",
    "no-counters": "no-counters.json.gz",
    "raw": "raw.csv.gz",
    "details": "details.csv.gz",
}


@dataclass
class Rung:
    name: str
    fix: str | None
    right_findings: list[str]

    @property
    def is_tuned(self) -> bool:
        """An end that is not near a ceiling is labelled *: nothing said of it is scored."""
        return self.fix is None and "at-roof" in self.right_findings


def rows_of(table: Path) -> list[dict[str, str]]:
    with table.open(newline="") as file:
        return list(csv.DictReader(file, delimiter="\t"))


def rungs_of(folder: Path) -> list[Rung]:
    return [
        Rung(row["kernel"], row["next"].strip("-") or None, row["right findings"].split())
        for row in rows_of(folder / "labels.tsv")
    ]


def gpu_folders_of(folder: Path) -> list[Path]:
    """Each GPU has its own times, since a fix's gain differs between them."""
    return sorted(times.parent for times in folder.glob("recordings/*/times.tsv"))


def recordings_of(gpu_folder: Path, source: str) -> list[Path]:
    """A set that was recorded in several runs has raw-2.csv.gz beside raw.csv.gz, and so on."""
    return sorted(gpu_folder.glob(RECORDINGS[source].replace(".", "*.", 1)))


def times_us_of(gpu_folder: Path) -> dict[str, float]:
    return {row["kernel"]: float(row["time_us"]) for row in rows_of(gpu_folder / "times.tsv")}
