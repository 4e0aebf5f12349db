"""Backward formulas of our ops, written in those ops."""

from typing import Any

import torch
from torch import Tensor

aten, ops = torch.ops.aten, torch.ops.tilegemm

Context = Any
Gradients = tuple[Tensor | None, ...]


def _multiply(a: Tensor, b: Tensor, alpha: float = 1) -> Tensor:
    return ops.matmul(a, b, None, alpha, None)


def _can_merge_rows(tensor: Tensor) -> bool:
    """A DTensor can only if the merged rows are split evenly, and in one piece."""
    return all(
        placement.dim == 0 and tensor.shape[0] % tensor.device_mesh.size() == 0
        for placement in getattr(tensor, "placements", ())
        if placement.is_shard() and placement.dim < tensor.dim() - 1
    )


def _sum_over_rows(a: Tensor, b: Tensor, alpha: float = 1) -> Tensor:
    """`a.mT @ b`, summed over all batches: the gradient of a shared matrix."""
    if a.dim() == 1:
        a, b = a.unsqueeze(0), b.unsqueeze(0)
    elif _can_merge_rows(a) and _can_merge_rows(b):
        a, b = a.flatten(0, -2), b.flatten(0, -2)
    return _multiply(a.mT, b, alpha).sum_to_size(a.shape[-1], b.shape[-1])


def save_matmul(ctx: Context, inputs: tuple[Any, ...], output: Tensor) -> None:
    a, b, _, ctx.alpha, _ = inputs
    ctx.save_for_backward(a, b)


def matmul_backward(ctx: Context, grad: Tensor) -> Gradients:
    a, b = ctx.saved_tensors
    left, right = a, b
    if b.dim() == 1:
        right, grad = b.unsqueeze(-1), grad.unsqueeze(-1)
    if a.dim() == 1:
        left, grad = a.unsqueeze(-2), grad.unsqueeze(-2)
    grad = grad.to(a.dtype)

    grad_a = grad_b = None
    if ctx.needs_input_grad[0]:
        grad_a = _multiply(grad, right.mT, ctx.alpha).sum_to_size(left.shape)
        grad_a = grad_a.squeeze(-2) if a.dim() == 1 else grad_a
    if ctx.needs_input_grad[1]:
        if right.dim() == 2:
            grad_b = _sum_over_rows(left, grad, ctx.alpha)
        else:
            grad_b = _multiply(left.mT, grad, ctx.alpha).sum_to_size(right.shape)
        grad_b = grad_b.squeeze(-1) if b.dim() == 1 else grad_b
    return grad_a, grad_b, None, None, None


def save_linear(ctx: Context, inputs: tuple[Any, ...], output: Tensor) -> None:
    x, weight, bias, residual, _, ctx.activation = inputs
    ctx.residual_shape = None if residual is None else residual.shape
    ctx.save_for_backward(x, weight, bias)


def linear_backward(ctx: Context, grad: Tensor) -> Gradients:
    x, weight, bias = ctx.saved_tensors
    needs_x, needs_weight, needs_bias, needs_residual = ctx.needs_input_grad[:4]
    grad_residual = grad.sum_to_size(ctx.residual_shape) if needs_residual else None
    grad = grad.to(x.dtype)
    if ctx.activation and (needs_x or needs_weight or needs_bias):
        # The forward kernel never stored what went into the activation.
        before = ops.linear(x, weight, bias, None, None, None)
        grad = _activation_backward(ctx.activation, grad, before)
    return (
        _multiply(grad, weight) if needs_x else None,
        _sum_over_rows(grad, x) if needs_weight else None,
        grad.sum_to_size(bias.shape) if needs_bias else None,
        grad_residual,
        None,
        None,
    )


def _activation_backward(activation: str, grad: Tensor, x: Tensor) -> Tensor:
    if activation == "relu":
        return aten.threshold_backward(grad, x, 0)
    if activation == "gelu":
        return aten.gelu_backward(grad, x)
    if activation == "gelu_tanh":
        return aten.gelu_backward(grad, x, approximate="tanh")
    if activation == "silu":
        return _silu_backward(grad, x)
    assert activation == "swiglu", "the forward op refuses any other"
    gate, up = x.chunk(2, dim=-1)
    return torch.cat([_silu_backward(grad * up, gate), grad * aten.silu(gate)], dim=-1)


def _silu_backward(grad: Tensor, x: Tensor) -> Tensor:
    if not torch.is_grad_enabled():
        return aten.silu_backward(grad, x)
    # That op has no derivative of its own.
    sigmoid = x.sigmoid()
    return grad * sigmoid * (1 + x * (1 - sigmoid))
