import base64
import gc
import json
import os
from pathlib import Path

import gpu_headroom as headroom
import pytest
from conftest import Gpu
from gpu_headroom import driver, stepping

ELEMENTS = 1 << 24
# The stand-in plays the recorded samples once, and has no kernels to replay.
ONCE = {"calls": 1, "experiments": False, "gpu": "h100 sxm"}

pytestmark = pytest.mark.filterwarnings("ignore::gpu_headroom.HeadroomWarning")


def kernel_named(report: headroom.Analysis, name: str) -> object:
    return next(kernel for kernel in report.kernels if name in kernel.name)


def test_profile_gives_the_known_work_each_time(gpu: Gpu) -> None:
    for _ in range(2):
        gpu.steps = 0
        report = headroom.profile(gpu.step, **ONCE)
        kernel = kernel_named(report, "in_graph")
        assert kernel.bytes.dram_read == pytest.approx(3 * 4 * ELEMENTS, rel=0.1)
        assert {"timing", "samples", "stalls"} <= set(kernel.evidence)
        assert kernel_named(report, "banks<32>").findings[0].id == "bank-conflicts"
        assert report.calls == gpu.steps
        assert str(report).endswith(f"called the step {gpu.steps} times.")


def test_the_step_is_timed_with_nothing_attached(gpu: Gpu) -> None:
    report = headroom.profile(gpu.step, keep="raw/files", **ONCE)
    assert gpu.attached_steps == [gpu.steps - 1, gpu.steps]
    collection = json.loads(Path("raw/files/record.json").read_text())["collection"]
    assert collection["steps"] == 1 and collection["step_host_s"] > 0
    assert (report.step.basis, report.step.typical_s) == (
        "measured",
        pytest.approx(collection["step_s"]),
    )


class Queue:
    """A clock for a step that works on the host, and then gives the GPU work."""

    def __init__(self, host_s: float, gpu_s: float) -> None:
        self.host_s, self.gpu_s, self.now_s, self.idle_at_s = host_s, gpu_s, 0.0, 0.0

    def step(self) -> None:
        self.now_s += self.host_s
        self.idle_at_s = max(self.idle_at_s, self.now_s) + self.gpu_s

    def synchronize(self) -> None:
        self.now_s = max(self.now_s, self.idle_at_s)


@pytest.mark.parametrize("host_s, gpu_s", [(0.02, 0.04), (0.04, 0.02), (1e-5, 1e-4), (0.1, 3)])
def test_timing_is_that_of_a_loop(
    host_s: float, gpu_s: float, monkeypatch: pytest.MonkeyPatch
) -> None:
    queue = Queue(host_s, gpu_s)
    monkeypatch.setattr(stepping, "perf_counter", lambda: queue.now_s)
    monkeypatch.setattr(driver, "synchronize", queue.synchronize)
    timing = stepping.Stepper(queue.step, None).time()
    assert (timing.step_s, timing.host_s) == pytest.approx((max(host_s, gpu_s), host_s))


def test_ranks_make_the_same_calls_whatever_they_meet(
    gpu: Gpu, monkeypatch: pytest.MonkeyPatch
) -> None:
    calls = []
    for rank, fault in enumerate(("", "denied")):
        for name, value in {"RANK": rank, "LOCAL_RANK": rank, "WORLD_SIZE": 2}.items():
            monkeypatch.setenv(name, str(value))
        monkeypatch.setenv("STANDIN_FAULT", fault)
        report = headroom.profile(gpu.step, gpu="h100 sxm")
        assert json.loads(Path(report.files[0]).read_text())["collection"]["rank"] == rank
        calls.append(report.calls)
    assert calls == [22, 22]


@pytest.mark.parametrize("kind", [KeyError, KeyboardInterrupt])
@pytest.mark.parametrize("failing_call", [1, 5, 13, 14])
def test_an_exception_passes_through_and_leaves_nothing(
    gpu: Gpu, temporary_folder: Path, kind: type[BaseException], failing_call: int
) -> None:
    def step() -> None:
        gpu.step()
        if gpu.steps == failing_call:
            raise kind("the user's own")

    with pytest.raises(kind, match="the user's own"):
        headroom.profile(step, **ONCE)
    assert gpu.steps == failing_call and not gpu.attached
    assert (failing_call in gpu.attached_steps) == (failing_call >= 13)
    gc.collect()
    assert list(temporary_folder.iterdir()) == []
    assert headroom.profile(gpu.step, **ONCE).kernels


def test_a_fault_on_the_gpu_is_an_error(gpu: Gpu, monkeypatch: pytest.MonkeyPatch) -> None:
    def step() -> None:
        gpu.step()
        if gpu.attached:
            monkeypatch.setenv("STANDIN_FAULT", "illegal-address")

    with pytest.raises(headroom.HeadroomError, match="CUDA_ERROR_ILLEGAL_ADDRESS"):
        headroom.profile(step, **ONCE)


def test_denied_counters_give_times_and_a_warning(
    gpu: Gpu, monkeypatch: pytest.MonkeyPatch
) -> None:
    monkeypatch.setenv("STANDIN_FAULT", "denied")
    with pytest.warns(headroom.HeadroomWarning, match="not sampled"):
        report = headroom.profile(gpu.step, **ONCE)
    assert kernel_named(report, "in_graph").evidence == ["timing"]


def test_bad_arguments_cost_no_call(gpu: Gpu) -> None:
    for options, message in (({"gpu": "h9000"}, "h9000"), ({"kernel": "("}, "--kernel")):
        with pytest.raises(headroom.InputError, match=message):
            headroom.profile(gpu.step, **options)
    with pytest.raises(headroom.InputError, match="at least 1"):
        headroom.profile(gpu.step, calls=0)
    with pytest.raises(headroom.InputError, match=r"not step\(\)"):
        headroom.profile(None)
    assert gpu.steps == 0


def test_a_step_without_kernels_says_so(gpu: Gpu) -> None:
    with pytest.raises(headroom.InputError, match="launched no kernel"):
        headroom.profile(lambda: None, **ONCE)


def test_record_runs_its_block_once(gpu: Gpu) -> None:
    with headroom.record(gpu="h100 sxm") as recording:
        gpu.step()
        with pytest.raises(headroom.HeadroomError, match="only after"):
            _ = recording.report
        with pytest.raises(headroom.NoGpuError, match="already"):
            headroom.profile(gpu.step)
    assert gpu.attached_steps == [1]
    assert kernel_named(recording.report, "in_graph").evidence == ["timing", "samples"]


def test_a_report_never_sends_its_own_script_to_the_command(gpu: Gpu) -> None:
    with headroom.record(gpu="h100 sxm") as recording:
        gpu.step()
    words = " ".join(str(recording.report).split())
    assert "without the package: headroom profile --counters -- APP ARGS" in words


def test_an_exception_leaves_record(gpu: Gpu) -> None:
    with pytest.raises(ZeroDivisionError), headroom.record(gpu="h100 sxm"):
        gpu.step()
        _ = 1 / 0
    assert not gpu.attached


def test_two_profiles_compare_and_keep_their_files_only_while_they_live(
    gpu: Gpu, temporary_folder: Path
) -> None:
    old, new = (headroom.profile(gpu.step, **ONCE) for _ in range(2))
    if not (child := os.fork()):
        del old
        gc.collect()
        os._exit(0)
    os.waitpid(child, 0)
    assert {change.outcome for change in headroom.compare(old, new).kernels} == {"noise"}
    del old, new
    gc.collect()
    assert list(temporary_folder.iterdir()) == []


def test_a_saved_profile_is_its_json_and_can_be_explained_again(gpu: Gpu) -> None:
    report = headroom.profile(gpu.step, **ONCE)
    report.save("step.json")
    saved = json.loads(Path("step.json").read_text())
    assert {**report.to_dict(), "inputs": saved["inputs"]} == saved
    again = headroom.explain("step.json", gpu="h100 sxm")
    assert {**again.to_dict(), "calls": report.calls} == report.to_dict()
    assert headroom.compare("step.json", report).summary.time_change == 0

    nested = base64.b64encode(Path("step.json").read_bytes()).decode()
    for inputs, message in (([7], "damaged"), (["a b"], "damaged"), ([nested], "no other report")):
        Path("odd.json").write_text(json.dumps({**saved, "inputs": inputs}))
        with pytest.raises(headroom.InputError, match=message):
            headroom.explain("odd.json")


def test_no_gpu_is_its_own_error(gpu: Gpu, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setenv("STANDIN_FAULT", "no-gpu")
    driver.library.cache_clear()
    with pytest.raises(headroom.NoGpuError, match="CUDA_ERROR_NO_DEVICE"):
        headroom.profile(gpu.step)
    assert gpu.steps == 0
