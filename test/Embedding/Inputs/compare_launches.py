"""Holds launch information to what the compiled object does, on the mock driver.

    compare_launches.py FILE.mlir TARGET RUNTIME.so CALLS

Draws calls of each function, with sizes, strides, alignments and overlaps that
it may or may not accept. The runtime and the driver-only example must agree on
whether a call is valid, on its results and workspace, and on every launch.
"""

import contextlib
import ctypes
import os
import random
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from ctypes import POINTER, byref, c_int32, c_int64, c_size_t, c_uint8, c_void_p
from pathlib import Path

from driver import Gpu, array
from launch_info import BYTES, Json, Plan, Tensor, load

CPU, CUDA = 1, 2
INVALID_ARGUMENT = 1
TYPE_CODES = {"i": 0, "f": 2, "bf16": 4, "f8E4M3FN": 10, "f8E5M2": 12}
SIZES = (0, 1, 1, 7, 16, 64, 64, 136, 136, 1000, 4096)
# Tensors lie this far apart, well above any address that the process uses.
SPACING = 2**50


class DLTensor(ctypes.Structure):
    _fields_ = (
        ("data", c_void_p),
        ("device", c_int32 * 2),
        ("ndim", c_int32),
        ("dtype", c_uint8 * 4),
        ("shape", POINTER(c_int64)),
        ("strides", POINTER(c_int64)),
        ("byte_offset", c_int64),
    )


class ResultShape(ctypes.Structure):
    _fields_ = (
        ("dtype", c_uint8 * 4),
        ("ndim", c_int32),
        ("shape", c_int64 * 8),
        ("strides", c_int64 * 8),
    )


def get_dtype(name: str) -> tuple[int, ...]:
    name = name.replace("index", "i64")
    return (TYPE_CODES.get(name, TYPE_CODES.get(name[0])), 8 * BYTES[name], 1, 0)


def to_dlpack(tensor: Tensor) -> DLTensor:
    shape, strides = array(c_int64, tensor.sizes), array(c_int64, tensor.strides)
    dtype = get_dtype(tensor.type)
    return DLTensor(tensor.address, (CUDA, 0), len(shape), dtype, shape, strides)


def draw_address(rng: random.Random, slot: int, type: str) -> int:
    return slot * SPACING + rng.choice((0, 0, 0, 16, BYTES[type]))


def draw_tensor(
    rng: random.Random, slot: int, expected: Json, pool: list[int]
) -> Tensor:
    sizes = [n if isinstance(n, int) else rng.choice(pool) for n in expected["sizes"]]
    address = draw_address(rng, slot, expected["type"])
    tensor = Tensor.compact(address, expected["type"], sizes)
    free = []
    for dim, stride in enumerate(expected["strides"]):
        if isinstance(stride, int):
            tensor.strides[dim] = stride
        elif ".stride" in stride:
            free.append(dim)
    if len(free) == len(sizes):
        rng.shuffle(free)
    reach = 1 + sum(
        max(n - 1, 0) * tensor.strides[d] for d, n in enumerate(sizes) if d not in free
    )
    for dim in reversed(free):
        tensor.strides[dim] = reach + (reach > 1) * rng.choice((0, 0, 1, 16))
        reach = tensor.strides[dim] * max(sizes[dim], 1)
    return tensor


def draw_scalar(rng: random.Random, type: str) -> int:
    if type[0] != "i":
        return rng.getrandbits(8 * BYTES[type])
    bits = 64 if type == "index" else int(type[1:])
    return rng.choice((0, 1, 2, 3, 5, 8, -1, -3)) % 2**bits


def draw_arguments(rng: random.Random, function: Json) -> list[Tensor | int]:
    # Few distinct sizes, so that they often agree where they must.
    pool = [rng.choice(SIZES)] * 9 + [rng.choice(SIZES)]
    arguments = [
        draw_tensor(rng, slot, a, pool) if "sizes" in a else draw_scalar(rng, a["type"])
        for slot, a in enumerate(function["arguments"], 1)
    ]
    tensors = [a for a in arguments if isinstance(a, Tensor)]
    if rng.random() < 0.05:
        tensors[-1].address = tensors[0].address = SPACING
    return arguments


@contextlib.contextmanager
def recording(lines: list[str]) -> Iterator[None]:
    """Collects what the mock driver prints."""
    sys.stdout.flush()
    saved = os.dup(1)
    with tempfile.TemporaryFile("w+") as log:
        os.dup2(log.fileno(), 1)
        try:
            yield
        finally:
            os.dup2(saved, 1)
            os.close(saved)
        log.seek(0)
        lines += log.read().splitlines()


class Runtime:
    def __init__(self, library: str) -> None:
        self.library = ctypes.CDLL(library)
        self.device = c_void_p()
        self.check(self.library.tilegemmOpenCudaDevice(0, byref(self.device)))

    def check(self, status: int) -> None:
        self.library.tilegemmGetLastError.restype = ctypes.c_char_p
        if status:
            error = ValueError if status == INVALID_ARGUMENT else RuntimeError
            raise error(self.library.tilegemmGetLastError().decode())

    def call(
        self, function: Json, arguments: list[Tensor | int], addresses: dict[str, int]
    ) -> tuple[dict[int, Tensor], int]:
        entry = getattr(self.library, "tilegemm_" + function["name"])
        scalars = [c_int64(0 if isinstance(a, Tensor) else a) for a in arguments]
        inputs = [
            to_dlpack(argument)
            if isinstance(argument, Tensor)
            else DLTensor(ctypes.addressof(bits), (CPU, 0), 0, get_dtype(info["type"]))
            for argument, bits, info in zip(
                arguments, scalars, function["arguments"], strict=True
            )
        ]
        inputs = (array(DLTensor, inputs), len(inputs))
        types = get_result_types(function)
        shapes, size = (ResultShape * len(types))(), c_size_t()
        query = self.library.tilegemmQuery
        self.check(query(entry, self.device, *inputs, shapes, len(types), byref(size)))
        results = {
            i: Tensor(
                addresses[f"result{i}"],
                types[i],
                s.shape[: s.ndim],
                s.strides[: s.ndim],
            )
            for i, s in enumerate(shapes)
        }
        outputs = (array(DLTensor, list(map(to_dlpack, results.values()))), len(types))
        workspace = (c_void_p(addresses["workspace"]), size)
        run = self.library.tilegemmRun
        self.check(run(entry, self.device, None, *inputs, *outputs, *workspace))
        return results, size.value


class Example:
    def __init__(self, ptx: str) -> None:
        self.gpu = Gpu(Path(ptx).read_bytes())
        self.constants = {}

    def call(
        self, function: Json, arguments: list[Tensor | int], addresses: dict[str, int]
    ) -> tuple[dict[int, Tensor], int]:
        if function["name"] not in self.constants:
            self.constants[function["name"]] = {
                c["name"]: self.gpu.upload_constant(c) for c in function["constants"]
            }
        size = Plan(function, arguments).workspace_bytes
        plan = Plan(function, arguments, addresses | self.constants[function["name"]])
        if plan.workspace_bytes > size:
            raise ValueError("the workspace is too small")
        for launch in plan.launches:
            self.gpu.launch(launch)
        return plan.results, size


def get_result_types(function: Json) -> dict[int, str]:
    return {s["index"]: s["type"] for s in function["steps"] if s["op"] == "result"}


def observe(
    host: Runtime | Example, *call: object
) -> tuple[tuple | None, ValueError | None]:
    """What the host answers and launches, and why it refuses, if it does."""
    launches = []
    try:
        with recording(launches):
            answer = host.call(*call)
    except ValueError as error:
        return None, error
    return (answer, launches), None


def main(source: str, target: str, runtime: str, calls: str) -> None:
    compile = ["gemm-compile", source, f"--target={target}"]
    for command in (
        [*compile, "--emit=object", "--format=ptx", "-o", "code.o"],
        [*compile, "--emit=launch-info", "-o", "code.json"],
        [*compile, "--emit=ptx", "-o", "code.ptx"],
        [os.environ["CC"], "-shared", "code.o", runtime, "-lm", "-o", "code.so"],
    ):
        subprocess.run(command, check=True)
    hosts = Runtime("./code.so"), Example("code.ptx")

    rng = random.Random(0)
    for name, function in load("code.json").items():
        refusals, kernels = 0, Counter()
        for _ in range(int(calls)):
            arguments = draw_arguments(rng, function)
            addresses = {"workspace": 1000 * SPACING} | {
                f"result{index}": draw_address(rng, 500 + index, type)
                for index, type in get_result_types(function).items()
            }
            ours, theirs = (observe(h, function, arguments, addresses) for h in hosts)
            if ours[0] != theirs[0]:
                sys.exit(f"{name}{arguments}\nruntime: {ours}\nexample: {theirs}")
            if ours[0]:
                kernels.update(line.split()[1] for line in ours[0][1])
            else:
                refusals += 1
        if not kernels:
            sys.exit(f"no call of {name} launched anything")
        print(
            f"{name}: {kernels.total()} launches of {len(kernels)} kernels "
            f"and {refusals} refusals agree"
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
