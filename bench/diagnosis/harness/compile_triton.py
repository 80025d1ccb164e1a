"""Compiles a set's Triton kernels for an H100, with no GPU, into files that the harness launches.

Usage: compile_triton.py KERNELS_FILE FOLDER
The file's RUNGS maps a rung's name to its function, its arguments' types and its settings.
"""

import os
import runpy
import sys
from pathlib import Path

import triton
from triton.backends.compiler import GPUTarget
from triton.compiler import ASTSource

H100 = GPUTarget("cuda", 90, 32)


def main(kernels_file: str, folder: str) -> None:
    # Triton's cache ignores the name, and would give one rung the cubin of another.
    os.environ["TRITON_ALWAYS_COMPILE"] = "1"
    for name, (function, types, settings) in runpy.run_path(kernels_file)["RUNGS"].items():
        kernel = triton.jit(function.fn, repr=lambda _, name=name: name)
        constants = {key: value for key, value in settings.items() if key in kernel.arg_names}
        options = {key: value for key, value in settings.items() if key not in constants}
        signature = dict(zip(kernel.arg_names, types.split() + ["constexpr"] * len(constants)))
        # At a launch, Triton would find that every pointer and size here is a multiple of 16.
        aligned = {(i,): [["tt.divisibility", 16]] for i in range(len(types.split()))}
        compiled = triton.compile(ASTSource(kernel, signature, constants, aligned), H100, options)
        shape = f"{32 * compiled.metadata.num_warps} {compiled.metadata.shared}\n"
        Path(folder, f"{name}.cubin").write_bytes(compiled.asm["cubin"])
        Path(folder, f"{name}.shape").write_text(shape)


if __name__ == "__main__":
    main(*sys.argv[1:])
