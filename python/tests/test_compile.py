"""Functions that are written in MLIR."""

import math
import threading
import time
from pathlib import Path
from typing import Any

import numpy as np
import pytest
from support import MATMUL, assert_same, exact, integers, run_python

import tilegemm
from tilegemm import _dtypes

SCALE = """
func.func @scale(%x: memref<?x8xf32>, %by: bf16, %enabled: i1) {
  %wide = arith.extf %by : bf16 to f32
  scf.if %enabled {
    tile.elementwise inputs(%x : memref<?x8xf32>) outputs(%x : memref<?x8xf32>) {
    ^bb0(%element: f32):
      %scaled = arith.mulf %element, %wide : f32
      tile.yield %scaled : f32
    }
  }
  return
}
"""

SPLIT = """
func.func @split(%x: tensor<4x8xf32>) -> (tensor<4x8xf32>, tensor<4x8xf16>) {
  %negated = arith.negf %x : tensor<4x8xf32>
  %narrow = arith.truncf %x : tensor<4x8xf32> to tensor<4x8xf16>
  return %negated, %narrow : tensor<4x8xf32>, tensor<4x8xf16>
}
"""


@pytest.mark.parametrize("target", [None, "sm_80"])
def test_call(target: str | None) -> None:
    product, b = tilegemm.compile(MATMUL, target=target), integers(32, 16)
    for a in (integers(5, 32), integers(70, 32), integers(5, 32)[::-1]):
        assert_same(product(a, b), exact(a, b), np.float32)


def test_scalars_and_written_arguments() -> None:
    scale, x = tilegemm.compile(SCALE), np.ones((3, 8), np.float32)
    assert scale(x, 1.01, True) is None
    scale(x, 5, False)
    assert (x == 1 + 2**-7).all()
    with pytest.raises(TypeError, match="argument 1 must be a number"):
        scale(x, x, True)
    x.flags.writeable = False
    with pytest.raises(ValueError, match="argument 0 is written"):
        scale(x, 1, True)


@pytest.mark.parametrize(
    "name", ["float16", "bfloat16", "float32", "float8_e4m3fn", "float8_e5m2"]
)
def test_scalars_round_as_numpy_does(name: str) -> None:
    pytest.importorskip("ml_dtypes")
    values = [0.0, -0.0, math.inf, -math.inf]
    values += [math.ldexp(m, e) for m in range(-4111, 4111, 97) for e in range(-40, 9)]
    values += [math.ldexp(m, e) for m in range(33) for e in range(-140, 124)]
    with np.errstate(over="ignore"):
        expected = np.array(values, np.float32).astype(name).tobytes()
    dtype = _dtypes.BY_NAME[name]
    assert b"".join(_dtypes.encode_float(x, dtype) for x in values) == expected


def test_function_with_several_results() -> None:
    x = integers(4, 8, dtype=np.float32)
    negated, narrow = tilegemm.compile(MATMUL + SPLIT, function="split")(x)
    assert_same(negated, -x, np.float32)
    assert_same(narrow, x, np.float16)
    with pytest.raises(tilegemm.CompileError, match="one of product, split"):
        tilegemm.compile(MATMUL + SPLIT)


def test_ptx() -> None:
    assert "wgmma.mma_async" in tilegemm.compile(MATMUL, target="sm_90a").ptx
    assert ".target sm_80" in tilegemm.compile(MATMUL, target="sm_80").ptx


@pytest.mark.parametrize(
    ("level", "sign"),
    [
        ("problem", "tile.gemm"),
        ("tile", "tile.mma"),
        ("pipeline", "tile.ring"),
        ("thread", "nvvm.wgmma"),
        ("nvvm", "gpu.module"),
    ],
)
def test_each_level_compiles_again(level: Any, sign: str) -> None:
    text = tilegemm.compile(MATMUL, target="sm_90a").ir(level)
    assert sign in text
    a, b = integers(5, 32), integers(32, 16)
    assert_same(tilegemm.compile(text)(a, b), exact(a, b), np.float32)


def test_llvm_and_unknown_levels() -> None:
    product: Any = tilegemm.compile(MATMUL, target="sm_90a")
    assert "ptx_kernel" in product.ir("llvm")
    with pytest.raises(ValueError, match="there is no text 'object'"):
        product.ir("object")


def test_bad_arguments() -> None:
    product, a, b = tilegemm.compile(MATMUL), integers(5, 32), integers(32, 16)
    with pytest.raises(TypeError, match="takes 2 arguments, but got 1"):
        product(a)
    with pytest.raises(TypeError, match="argument 1 has type float32"):
        product(a, b.astype(np.float32))
    with pytest.raises(TypeError, match="argument 0 must be an array"):
        product(1, b)
    with pytest.raises(ValueError, match="argument 1 has size 5"):
        product(a, a)


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("", "no public func.func"),
        ("func.func @f(", r":1:\d+: error: expected"),
        ("func.func @f(%x: vector<4xf32>) { return }", "argument 0 has type"),
        ("module {" * 5000, "deep"),
        (b"ML\xefR\xff\xff", "error"),
    ],
    ids=["empty", "cut", "type", "deep", "bytecode"],
)
def test_bad_source(source: str | bytes, message: str) -> None:
    with pytest.raises(tilegemm.CompileError, match=message):
        tilegemm.compile(source)


def test_unknown_target() -> None:
    with pytest.raises(tilegemm.CompileError, match="unknown target 'sm_1 -o x'"):
        tilegemm.compile(MATMUL, target="sm_1 -o x")


def use_ptxas(script: str, folder: Path, patch: pytest.MonkeyPatch) -> None:
    ptxas = folder / "ptxas"
    ptxas.write_text(f"#!/bin/sh\n{script}\n")
    ptxas.chmod(0o755)
    patch.setenv("TILEGEMM_PTXAS", str(ptxas))
    patch.setenv("TMPDIR", str(folder))


def test_a_crash_of_the_compiler_is_an_exception(
    tmp_path: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    use_ptxas("kill -KILL $PPID", tmp_path, monkeypatch)
    with pytest.raises(tilegemm.CompileError, match="ended by signal 9"):
        tilegemm.compile(MATMUL, target="sm_80")


def test_other_threads_run_while_compiling(
    tmp_path: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    # This ptxas says so if a Python thread answers it.
    use_ptxas(
        'touch "$0.asked"; for i in $(seq 100); do\n'
        '[ -e "$0.answered" ] && echo answered && exit 1; sleep 0.1; done; exit 1',
        tmp_path,
        monkeypatch,
    )

    def answer() -> None:
        while not (tmp_path / "ptxas.asked").exists():
            time.sleep(0.01)
        (tmp_path / "ptxas.answered").touch()

    threading.Thread(target=answer, daemon=True).start()
    with pytest.raises(tilegemm.CompileError, match="failed: answered"):
        tilegemm.compile(MATMUL, target="sm_80")


def test_host_that_ignores_its_children(tmp_path: Path) -> None:
    process = run_python(
        "import os, signal, support, tilegemm\n"
        "signal.signal(signal.SIGCHLD, signal.SIG_IGN)\n"
        "os.close(0)\n"
        "print(tilegemm.compile(support.MATMUL, target='sm_80').ptx)",
        TILEGEMM_CACHE_DIR=str(tmp_path),
    )
    assert ".entry" in process.stdout, process.stderr
