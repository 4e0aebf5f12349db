"""The quantised and grouped products under torch.compile, export and fake tensors."""

import contextlib

import pytest

pytest.importorskip("torch")

import torch
from torch._subclasses import FakeTensorMode
from torch_checks import DEVICES, counted_ops

import tilegemm
import tilegemm.torch

OPS = ("quantized_linear", "scaled_matmul", "grouped_matmul")


def integers(*shape, dtype=torch.half, device="cpu"):
    generator = torch.Generator().manual_seed(sum(shape))
    return torch.randint(-1, 2, shape, generator=generator).to(device, dtype)


class Experts(torch.nn.Module):
    """Each of the three, on small integers, so that every sum is exact."""

    def __init__(self, device="cpu"):
        super().__init__()
        self.levels = integers(32, 64, dtype=torch.int8, device=device)
        self.scales = torch.ones(32, 2, dtype=torch.half, device=device)
        self.packed = tilegemm.pack_weight(self.levels, self.scales)
        self.weight = integers(16, 32, dtype=torch.int8, device=device)
        self.scale = torch.full((), 0.5, device=device)
        self.experts = integers(2, 16, 8, device=device)
        self.bias = integers(2, 8, device=device)

    def forward(self, x, offsets):
        y = tilegemm.quantized_linear(x, self.packed, out_dtype="float32").char()
        y = tilegemm.scaled_matmul(
            y, self.weight.T, self.scale, self.scale, out_dtype=torch.half
        )
        return tilegemm.grouped_matmul(y, self.experts, offsets, bias=self.bias)

    def reference(self, x, offsets):
        y = x.double() @ self.levels.double().T @ self.weight.double().T / 4
        parts = y.tensor_split([int(offsets[0])])
        pairs = zip(parts, self.experts.double(), self.bias, strict=True)
        return torch.cat([part @ b + bias for part, b, bias in pairs]).half()


def make_inputs(rows, device="cpu"):
    offsets = torch.tensor([rows // 3, rows], dtype=torch.int32, device=device)
    return integers(rows, 64, device=device), offsets


@pytest.mark.parametrize("device", DEVICES)
def test_one_graph_serves_all_rows(device):
    model = Experts(device)
    torch.compiler.reset()
    compiled = torch.compile(model, backend="tilegemm", fullgraph=True, dynamic=True)
    for rows, stance in ((9, "default"), (21, "fail_on_recompile")):
        inputs = make_inputs(rows, device)
        with torch.compiler.set_stance(stance):
            assert torch.equal(compiled(*inputs), model.reference(*inputs))


def test_export():
    model, inputs = Experts(), make_inputs(9)
    program = torch.export.export(model, inputs)
    targets = [str(node.target) for node in program.graph.nodes]
    ours = [target for target in targets if target.startswith("tilegemm.")]
    assert ours == [f"tilegemm.{name}.default" for name in OPS]
    assert torch.equal(program.module()(*inputs), model.reference(*inputs))


def test_plain_calls_do_not_pay_for_the_ops():
    model, inputs = Experts(), make_inputs(9)
    with counted_ops() as counts:
        assert torch.equal(model(*inputs), model.reference(*inputs))
    assert not any(counts[f"tilegemm::{name}"] for name in OPS)


@pytest.mark.parametrize("out_dtype", [None, torch.float32])
def test_traced_results_are_like_the_real_ones(out_dtype):
    model, (x, offsets) = Experts(), make_inputs(9)
    packed, weight, scale = model.packed, model.weight, model.scale
    stored = packed.words, packed.scales, None
    fields = packed.levels, packed.in_features, packed.layout
    ops = torch.ops.tilegemm
    for op, operands, options in [
        (ops.quantized_linear, (x.view(3, 3, 64), *stored), fields),
        (ops.quantized_linear, (x[0], *stored), fields),
        (ops.scaled_matmul, (weight, weight.T, scale, scale), (False,)),
        (ops.grouped_matmul, (x[:, :16], model.experts, offsets), ()),
        (ops.grouped_matmul, (x[:, :16].char(), model.experts.char(), offsets), ()),
    ]:
        arguments = (*operands, None, out_dtype, None, *options)
        assert set(torch.library.opcheck(op, arguments).values()) == {"SUCCESS"}


def test_fake_tensors():
    with FakeTensorMode():
        a = torch.empty(5, 1 << 20, dtype=torch.float8_e4m3fn)
        y = tilegemm.scaled_matmul(a, a.T, torch.ones(()), torch.ones(()))
        assert (y.shape, y.dtype) == ((5, 5), torch.bfloat16)
        with pytest.raises(ValueError, match=r"b has shape .*must be \(G, K, N\)"):
            tilegemm.grouped_matmul(a, a.T, torch.ones(1, dtype=torch.int32))


@pytest.mark.parametrize(
    ("change", "error", "message"),
    [
        ({"scale_a": torch.ones(3)}, ValueError, r"scale_a has shape \(3,\)"),
        ({"scale_a": 1.0}, TypeError, "scale_a must be an array"),
        ({"scale_a": None}, TypeError, "scale_a must be an array"),
        ({"scale_a": torch.ones(1).requires_grad_()}, ValueError, "a gradient"),
        ({"schedule": 3}, TypeError, "schedule must be a str"),
        ({"out_dtype": "int32"}, TypeError, "out_dtype cannot be int32"),
    ],
)
def test_a_compiled_call_has_the_same_errors(change, error, message):
    a = integers(8, 32, dtype=torch.int8)
    arguments = {"scale_a": torch.ones(1), "scale_b": torch.ones(1), **change}

    def model(a):
        return tilegemm.scaled_matmul(a, a.T, **arguments)

    torch.compiler.reset()
    for function in (model, torch.compile(model, backend="aot_eager")):
        with pytest.raises(error, match=message):
            function(a)


class Layer(torch.nn.Module):
    def __init__(self, bias, epilogue):
        super().__init__()
        self.packed, self.bias, self.epilogue = Experts().packed, bias, epilogue

    def forward(self, x):
        return tilegemm.quantized_linear(
            x, self.packed, self.bias, epilogue=self.epilogue
        )


@pytest.mark.parametrize(
    ("bias", "epilogue", "reason"),
    [
        (torch.nn.Parameter(integers(32)), None, "bias requires a gradient"),
        (None, lambda y: y.relu(), "cannot hold the epilogue of quantized_linear"),
    ],
)
def test_a_whole_graph_is_refused_with_the_reason(bias, epilogue, reason):
    layer, x = Layer(bias, epilogue), integers(4, 64)
    with pytest.raises(ValueError, match=reason):
        torch.export.export(layer, (x,))
    torch.compiler.reset()
    with pytest.raises(torch._dynamo.exc.Unsupported, match=reason):
        torch.compile(layer, backend="aot_eager", fullgraph=True)(x)


def test_a_forgotten_transposition_is_not_blamed_on_the_scales():
    for mode in (contextlib.nullcontext(), FakeTensorMode()):
        with mode, pytest.raises(ValueError, match="a and b cannot be multiplied"):
            a, w = (torch.ones(rows, 32, dtype=torch.int8) for rows in (8, 16))
            tilegemm.scaled_matmul(a, w, torch.ones(8, 1), torch.ones(1, 16))


def test_packed_weights_keep_their_type():
    with pytest.raises(TypeError, match="takes a device"):
        Experts().packed.to(torch.bfloat16)
