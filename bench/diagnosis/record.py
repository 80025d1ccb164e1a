"""Builds a set of ladders, and records it on an H100 or H200. Needs nvcc, ncu and Triton."""

import gzip
import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from corpus import RECORDINGS, recordings_of, rungs_of
from trim import trim_page, trim_record

HARNESS = Path(__file__).resolve().parent / "harness"
NVCC = "nvcc -O3 -std=c++17 -arch=sm_90 -lineinfo --extended-lambda".split()
# `--set full`, less its sampling over time, its links, and most of its tensor counters.
SECTIONS = """SpeedOfLight SpeedOfLight_RooflineChart SpeedOfLight_HierarchicalHalfRooflineChart
    ComputeWorkloadAnalysis MemoryWorkloadAnalysis MemoryWorkloadAnalysis_Chart
    MemoryWorkloadAnalysis_Tables SchedulerStats WarpStateStats InstructionStats LaunchStats
    Occupancy WorkloadDistribution SourceCounters""".split()
# Past this many kernels, `profile` runs no experiments on the shortest.
KERNELS_A_RUN = 40
TENSOR_WORK = [
    f"sm__ops_path_tensor_src_{source}.sum"
    for source in "fp16 bf16_dst_fp32 tf32_dst_fp32 fp64 fp8_sparsity_off int8".split()
]


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def gpu_model() -> str:
    """The word after "NVIDIA" in the first GPU's name, such as h100."""
    return output_of("nvidia-smi", "--query-gpu=name", "--format=csv,noheader").split()[1].lower()


def build(folder: Path, build_folder: Path) -> Path:
    program = build_folder / "ladders"
    build_folder.mkdir(parents=True, exist_ok=True)
    output_of(*NVCC, "-I", HARNESS, *HARNESS.glob("*.cu"), *folder.glob("*.cu"), "-o", program)
    for kernels in folder.glob("triton_kernels.py"):
        output_of(sys.executable, HARNESS / "compile_triton.py", kernels, build_folder)
    return program


@dataclass
class Recorder:
    folder: Path
    gpu: str
    program: Path
    headroom: Path
    skipped: list[str]

    @property
    def gpu_folder(self) -> Path:
        return self.folder / "recordings" / self.gpu

    def scored_kernels(self) -> list[str]:
        names = [rung.name for rung in rungs_of(self.folder) if rung.fix or rung.is_tuned]
        return [name for name in names if name not in self.skipped]

    def save(self, source: str, text: str, part: int = 1) -> None:
        name = RECORDINGS[source]
        if part == 1:
            for old in recordings_of(self.gpu_folder, source):
                old.unlink()
        else:
            name = name.replace(".", f"-{part}.", 1)
        (self.gpu_folder / name).write_bytes(gzip.compress(text.encode(), mtime=0))

    def times(self) -> None:
        table = "kernel\ttime_us\terror\toutput\n" + output_of(self.program)
        (self.gpu_folder / "times.tsv").write_text(table)

    def ncu(self) -> None:
        output_of(
            *("ncu", "--clock-control", "none", "--metrics", ",".join(TENSOR_WORK)),
            *(f"--section={section}" for section in SECTIONS),
            *("--kernel-name-base", "demangled"),
            *("--kernel-name", rf"regex:\b({'|'.join(self.scored_kernels())})\b"),
            *("--force-overwrite", "--export", self.program.with_suffix(".ncu-rep")),
            *(self.program, "--launches", "1"),
        )

    def pages(self) -> None:
        report = self.program.with_suffix(".ncu-rep")
        for page in ("raw", "details"):
            export = output_of("ncu", "--import", report, "--csv", "--page", page)
            self.save(page, trim_page(export))

    def profile(self, source: str = "profile", *flags: str) -> None:
        names = self.scored_kernels()
        for part, first in enumerate(range(0, len(names), KERNELS_A_RUN), 1):
            record = self.program.with_name(f"{source}-{part}.json")
            # Naming a GPU only spares the measuring of ceilings. The record keeps the real one.
            output_of(
                self.headroom,
                *("profile", *flags, "--gpu", "h100 sxm", "-o", str(record)),
                *("--kernel", "|".join(names[first : first + KERNELS_A_RUN])),
                *("--", str(self.program), "--launches", "3"),
            )
            self.save(source, trim_record(record.read_text()), part)

    def no_counters(self) -> None:
        self.profile("no-counters", "--no-counters")


STEPS: dict[str, Callable[[Recorder], None]] = {
    "times": Recorder.times,
    "ncu": Recorder.ncu,
    "pages": Recorder.pages,
    "profile": Recorder.profile,
    "no-counters": Recorder.no_counters,
}
