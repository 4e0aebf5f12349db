"""Scales, packed weights and groups: their interfaces, and bad input."""

import dataclasses
import io
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest
from support import assert_same, exact, integers, programs

import tilegemm

FP8 = ml_dtypes.float8_e4m3fn


def ones(*shape, dtype=np.float32):
    return np.ones(shape, dtype)


# Lanes load scales for four steps at once. Swapped, those lanes lie four apart.
@pytest.mark.parametrize("steps", [4, 5, 13])
@pytest.mark.parametrize(
    "schedule",
    ["block = [64, 64, 128]", "block = [64, 16, 128], operands = swapped, split = 2"],
)
def test_each_step_takes_its_own_block_scales(steps, schedule):
    k = 128 * steps
    a, b = integers(72, k, dtype=FP8), integers(128, k, dtype=FP8).T
    rows, blocks = integers(72, steps, dtype="f4"), integers(steps, 1, dtype="f4")
    result = tilegemm.scaled_matmul(
        a, b, rows, blocks, out_dtype=np.float32, schedule=schedule
    )
    scaled = a.astype("f4") * (rows * blocks.T).repeat(128, 1)
    assert_same(result, exact(scaled, b), np.float32)


def test_scales_of_rows_and_columns_precede_the_bias_and_the_epilogue():
    a, b = integers(9, 64, dtype=FP8), integers(24, 64, dtype=FP8).T
    rows, columns, bias = (integers(*s, dtype="f4") for s in [(9, 1), (1, 24), (24,)])
    result = tilegemm.scaled_matmul(
        a, b, rows, columns, bias=bias, epilogue=lambda y: y.relu()
    )
    expected = np.maximum(exact(a, b) * rows * columns + bias, 0)
    assert_same(result, expected, ml_dtypes.bfloat16)


@pytest.mark.parametrize("order", ["C", "F"])
def test_one_program_serves_block_scales_of_all_rows(order):
    b, steps = integers(16, 384, dtype=FP8).T, integers(3, 1, dtype="f4")
    with programs() as needed:
        for m in (2, 3, 70):
            a = integers(m, 384, dtype=FP8)
            scales = np.array(integers(m, 3, dtype="f4"), order=order)
            result = tilegemm.scaled_matmul(a, b, scales, steps, out_dtype="float32")
            expected = exact(a * (scales * steps.T).repeat(128, 1), b)
            assert_same(result, expected, np.float32)
    assert len(needed) == 1


@pytest.mark.parametrize(
    ("change", "error", "message"),
    [
        (
            {"scale_a": ones(8, 3)},
            ValueError,
            r"scale_a has shape \(8, 3\), but a of shape \(8, 256\) needs a single "
            r"scale, or \(8, 1\) for each row, or \(8, 2\) for blocks of 1x128, or "
            r"\(1, 2\) for blocks of 128x128",
        ),
        ({"scale_b": ones(16)}, ValueError, r"or \(1, 16\) for each column"),
        ({"scale_b": ones(1, dtype="f2")}, TypeError, "but must be float32"),
        ({"scale_a": 2.0}, TypeError, "scale_a must be an array"),
        ({"a": ones(8, 256)}, TypeError, "must be fp8, int8 or uint8"),
        ({"a": ones(2, 8, 256, dtype=FP8)}, ValueError, r"must be \(M, K\)"),
        ({"b": ones(256, 16, dtype="i1")}, TypeError, "b has type int8, but a has"),
        ({"out_dtype": "int32"}, TypeError, "cannot be int32 for a scaled product"),
        ({"bias": ones(8)}, ValueError, r"bias has shape \(8,\), but must have"),
    ],
)
def test_bad_scales(change, error, message):
    a, b = ones(8, 256, dtype=FP8), ones(256, 16, dtype=FP8)
    arguments = {"a": a, "b": b, "scale_a": ones(1), "scale_b": ones(1), **change}
    with pytest.raises(error, match=message):
        tilegemm.scaled_matmul(**arguments)


@pytest.mark.parametrize(
    ("bits", "dtype", "words"),
    [
        (4, np.uint8, [0x91918080, 0xB3B3A2A2, 0xD5D5C4C4, 0xF7F7E6E6]),
        (8, np.int8, [0x89818880, 0x8B838A82, 0x8D858C84, 0x8F878E86]),
    ],
)
def test_the_layout_is_as_documented(bits, dtype, words):
    levels = (np.arange(128 // bits) % 16).astype(dtype)[None]
    packed = tilegemm.pack_weight(levels, ones(1, dtype="f2"), bits=bits)
    assert (packed.layout, packed.words.view(np.uint32).tolist()) == (1, [words])


def test_stored_weights_of_layout_1_open():
    with np.load(Path(__file__).with_name("packed-layout-1.npz")) as stored:
        arrays = dict(stored)
    weights = arrays.pop("weights")
    fields = {name: x if x.shape else x.item() for name, x in arrays.items()}
    identity = np.eye(weights.shape[1], dtype=np.float16)
    result = tilegemm.quantized_linear(identity, tilegemm.PackedWeight(**fields))
    assert_same(result, weights.T, np.float16)


def test_pytorch_stores_packed_weights():
    torch = pytest.importorskip("torch")
    levels, scales = integers(16, 64, dtype=np.int8), integers(16, 2)
    packed = tilegemm.pack_weight(torch.tensor(levels), torch.tensor(scales))
    file = io.BytesIO()
    torch.save(vars(packed), file)
    file.seek(0)
    loaded = tilegemm.PackedWeight(**torch.load(file)).to("cpu")
    x = integers(2, 3, 64)
    result = tilegemm.quantized_linear(torch.tensor(x), loaded)
    assert_same(result.numpy(), exact(x, (levels * scales.repeat(32, 1)).T), np.float16)


def test_jax_packs_the_same_words():
    jnp = pytest.importorskip("jax.numpy")
    levels, scales = integers(3, 40, dtype=np.int8), integers(3)
    packed = tilegemm.pack_weight(jnp.array(levels), jnp.array(scales))
    np.testing.assert_array_equal(
        packed.words, tilegemm.pack_weight(levels, scales).words
    )


@pytest.mark.parametrize("dtype", [np.float16, ml_dtypes.bfloat16])
@pytest.mark.parametrize("kind", [np.int8, np.uint8])
@pytest.mark.parametrize("bits", [4, 8])
def test_every_level_is_widened_exactly(bits, kind, dtype):
    least = -(1 << bits - 1) if kind is np.int8 else 0
    # Each level in each place of a word.
    levels = (np.add.outer(np.arange(256), np.arange(32)) % (1 << bits)) + least
    packed = tilegemm.pack_weight(
        levels.astype(kind), ones(256, dtype=dtype), bits=bits
    )
    result = tilegemm.quantized_linear(
        np.eye(32).astype(dtype), packed, schedule="block = [64, 32, 32]"
    )
    assert_same(result, levels.T, dtype)


@pytest.mark.parametrize(
    ("change", "error", "message"),
    [
        ({"group_size": 48}, ValueError, "is 48, but must be K, which is 128"),
        ({"group_size": 96}, ValueError, "a multiple of 32 that divides it"),
        ({"group_size": 0}, ValueError, "group_size is 0, but"),
        ({"group_size": 32}, ValueError, r"\(8, 2\), but must have \(8, 4\)"),
        ({"group_size": "64"}, TypeError, "group_size must be an int"),
        ({"scales": ones(8, 3, dtype="f2")}, ValueError, "3 groups do not divide K"),
        ({"scales": ones(2, 8, dtype="f2")}, ValueError, r"\(8, K / group_size\)"),
        ({"scales": ones(8, 2)}, TypeError, "float16 or bfloat16"),
        ({"zero_points": ones(8, 4)}, ValueError, r"zero_points .* have \(8, 2\)"),
        ({"weight": 8 * ones(8, 128, dtype="i1")}, ValueError, "between -8 and 7"),
        ({"weight": 16 * ones(8, 128, dtype="u1")}, ValueError, "between 0 and 15"),
        ({"weight": ones(8, 128)}, TypeError, "must be int8 or uint8"),
        ({"weight": ones(128, dtype="i1")}, ValueError, r"must be \(N, K\)"),
        ({"bits": 3}, ValueError, "bits must be 4 or 8"),
    ],
)
def test_bad_weights(change, error, message):
    weight, scales = ones(8, 128, dtype="i1"), ones(8, 2, dtype="f2")
    with pytest.raises(error, match=message):
        tilegemm.pack_weight(**{"weight": weight, "scales": scales, **change})


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"layout": 2}, "packed for layout 2, but this release reads layout 1"),
        ({"levels": "int8"}, r"128 levels of int8 need int32 of shape \(N, 32\)"),
        ({"levels": "fp4"}, "must be one of 'int4'"),
        ({"in_features": -1}, "in_features cannot be -1"),
        ({"scales": ones(8, 2, dtype="f2")}, r"must have \(K / group_size, 8\)"),
        ({"zero_points": ones(2, 8)}, r"must be float16 of shape \(2, 8\)"),
    ],
)
def test_weights_of_another_layout(change, message):
    packed = tilegemm.pack_weight(ones(8, 128, dtype="i1"), ones(8, 2, dtype="f2"))
    with pytest.raises(ValueError, match=message):
        tilegemm.quantized_linear(
            ones(1, 128, dtype="f2"), dataclasses.replace(packed, **change)
        )


def test_activations_must_suit_the_weights():
    packed = tilegemm.pack_weight(ones(8, 128, dtype="i1"), ones(8, dtype="f2"))
    with pytest.raises(TypeError, match=r"float32, but .* packed.scales, .* float16"):
        tilegemm.quantized_linear(ones(1, 128), packed)
    with pytest.raises(ValueError, match=r"shapes are \(1, 120\) and \(8, 128\)"):
        tilegemm.quantized_linear(ones(1, 120, dtype="f2"), packed)
    with pytest.raises(TypeError, match="what pack_weight returns, not ndarray"):
        tilegemm.quantized_linear(ones(1, 128, dtype="f2"), packed.words)


def test_one_program_serves_all_offsets_and_rows():
    b = integers(3, 32, 24)
    with programs() as needed:
        for ends in ([0, 5, 9], [70, 70, 71], [1, 2, 300]):
            a = integers(ends[-1], 32)
            result = tilegemm.grouped_matmul(a, b, np.array(ends, np.int32))
            parts = map(exact, np.split(a, ends[:-1]), b)
            assert_same(result, np.concatenate(list(parts)), np.float16)
    assert len(needed) == 1


@pytest.mark.parametrize(
    ("change", "error", "message"),
    [
        ({"offsets": ones(2, dtype="i4")}, ValueError, r"but must have \(3,\)"),
        ({"offsets": ones(3, dtype="i8")}, TypeError, "but must be int32"),
        ({"offsets": [1, 2, 3]}, TypeError, "offsets must be an array"),
        ({"b": ones(8, 8)}, ValueError, r"must be \(G, K, N\)"),
        ({"b": ones(3, 9, 8)}, ValueError, "cannot be multiplied"),
        ({"bias": ones(8)}, ValueError, r"but must have \(3, 8\)"),
        ({"schedule": "work = stream_k"}, tilegemm.CompileError, "within a cluster"),
    ],
)
def test_bad_groups(change, error, message):
    a, b, offsets = ones(4, 8), ones(3, 8, 8), ones(3, dtype="i4")
    with pytest.raises(error, match=message):
        tilegemm.grouped_matmul(**{"a": a, "b": b, "offsets": offsets, **change})


PACKED_EXPERTS = """
!x = memref<50x128xf16>
!words = memref<3x16x72xi32, strided<[1152, 1, 16]>>
func.func @experts(%x: !x, %w: !words, %scales: memref<3x2x72xf16>,
                   %ends: memref<3xi32>, %y: memref<50x72xf32>) {
  tile.gemm %x, %w outputs(%y : memref<50x72xf32>) groups(%ends : memref<3xi32>)
      packed_b(si4) repeat_b [64, 1] : !x, !words
      prologue_b(%scales : memref<3x2x72xf16>) {
  ^bb0(%level: f16, %scale: f16):
    %weight = arith.mulf %level, %scale : f16
    tile.yield %weight : f16
  } {
  ^bb0(%sum: f32):
    tile.yield %sum : f32
  }
  return
}"""


@pytest.mark.parametrize("target", ["sm_90a", "sm_80"])
def test_groups_combine_with_packed_weights(target):
    x, levels = integers(50, 128, dtype="f2"), integers(3, 72, 128, dtype="i1")
    scales, y = integers(3, 72, 2, dtype="f2"), np.zeros((50, 72), "f4")
    packed = list(map(tilegemm.pack_weight, levels, scales))
    tilegemm.compile(PACKED_EXPERTS, target)(
        x,
        np.stack([each.words for each in packed]).mT,
        np.stack([each.scales for each in packed]),
        np.array([11, 11, 50], "i4"),
        y,
    )
    weights = (levels * scales.repeat(64, 2)).mT
    expected = np.vstack([exact(x[:11], weights[0]), exact(x[11:], weights[2])])
    assert_same(y, expected, "f4")


@pytest.mark.filterwarnings("error:Dynamo does not know")
def test_torch_compile_breaks_its_graph_for_epilogues_and_programs():
    torch = pytest.importorskip("torch")
    x = torch.arange(8 * 32).reshape(8, 32).remainder(3).half()
    levels = torch.ones(16, 32, dtype=torch.int8)
    packed = tilegemm.pack_weight(levels, torch.ones(16).half())
    ends, one = torch.tensor([8], dtype=torch.int32), torch.ones(())
    square = tilegemm.compile("""
        func.func @f(%x: tensor<8x32xf32>) -> tensor<8x32xf32> {
          %y = arith.mulf %x, %x : tensor<8x32xf32>
          return %y : tensor<8x32xf32>
        }""")

    def model(x):
        y = tilegemm.quantized_linear(x + 1, packed, epilogue=lambda y: y / 64)
        y = tilegemm.grouped_matmul(y, torch.eye(16).half()[None], ends)
        return square(tilegemm.scaled_matmul(y.char(), levels, one, one).float()) - 1

    assert torch.equal(torch.compile(model, backend="eager")(x), model(x))


def test_a_bias_may_be_a_row():
    a, b = integers(9, 64, dtype=FP8), integers(24, 64, dtype=FP8).T
    bias = integers(1, 48, dtype="f4")[:, ::2]
    result = tilegemm.scaled_matmul(
        a, b, ones(1), ones(1), bias=bias, out_dtype="float32"
    )
    assert_same(result, exact(a, b) + bias, "f4")


def test_weights_of_numpy():
    levels, scales = ones(8, 64, dtype="i1"), ones(8, 2, dtype="f2")
    packed = tilegemm.pack_weight(levels, scales, group_size=np.int64(32))
    with pytest.raises(
        TypeError, match="moves tensors of PyTorch, but words is a ndarray"
    ):
        packed.to("cpu")


def test_offsets_inside_the_result_are_told_from_it():
    program = tilegemm.compile("""
      func.func @f(%a: memref<8x32xf16>, %b: memref<3x32x8xf16>, %d: memref<8x8xf32>,
                   %ends: memref<3xi32>) {
        tile.gemm %a, %b outputs(%d : memref<8x8xf32>) groups(%ends : memref<3xi32>)
            : memref<8x32xf16>, memref<3x32x8xf16> {
        ^bb0(%sum: f32):
          tile.yield %sum : f32
        }
        return
      }""")
    d = np.zeros((8, 8), np.float32)
    with pytest.raises(ValueError, match="2 is written, but overlaps argument 3"):
        program(integers(8, 32), integers(3, 32, 8), d, d.view(np.int32)[0, :3])
