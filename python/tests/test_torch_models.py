"""Whole transformers under our backend, against eager PyTorch."""

import copy
from collections.abc import Callable
from typing import Any

import pytest

pytest.importorskip("torch")
pytest.importorskip("transformers")

import torch
import transformers
from torch_checks import (
    FUSED,
    assert_as_accurate,
    counted_ops,
    torch_products,
)

import tilegemm.torch  # noqa: F401


def llama(width: int, layers: int, vocabulary: int) -> torch.nn.Module:
    config = transformers.LlamaConfig(
        vocab_size=vocabulary,
        hidden_size=width,
        intermediate_size=3 * width,
        num_hidden_layers=layers,
        num_attention_heads=4,
        num_key_value_heads=2,
        use_cache=False,
    )
    return transformers.LlamaForCausalLM(config)


def gpt2(width: int, layers: int, vocabulary: int) -> torch.nn.Module:
    config = transformers.GPT2Config(
        vocab_size=vocabulary,
        n_embd=width,
        n_layer=layers,
        n_head=4,
        bos_token_id=0,
        eos_token_id=0,
        attn_pdrop=0.0,
        embd_pdrop=0.0,
        resid_pdrop=0.0,
        use_cache=False,
    )
    return transformers.GPT2LMHeadModel(config)


def train_step(
    model: torch.nn.Module, run: Callable[..., Any], tokens: torch.Tensor
) -> dict[str, torch.Tensor]:
    model.zero_grad()
    logits = run(tokens).logits
    torch.nn.functional.cross_entropy(logits.flatten(0, 1), tokens.flatten()).backward()
    gradients = {name: weight.grad for name, weight in model.named_parameters()}
    return {"logits": logits.detach(), **gradients}


@pytest.mark.parametrize("build", [llama, gpt2])
@pytest.mark.parametrize(
    ("device", "dtype"),
    [
        ("cpu", "float32"),
        pytest.param("cuda", "float32", marks=pytest.mark.gpu),
        pytest.param("cuda", "bfloat16", marks=pytest.mark.gpu),
    ],
)
def test_matches_eager_with_every_linear_layer_on_our_kernels(
    build: Callable[[int, int, int], torch.nn.Module], device: str, dtype: str
) -> None:
    torch.compiler.reset()
    torch.manual_seed(0)
    width, layers, vocabulary, length = (
        (32, 1, 37, 8) if device == "cpu" else (256, 2, 1001, 96)
    )
    model = build(width, layers, vocabulary).to(device, getattr(torch, dtype))
    precise = copy.deepcopy(model).double()
    tokens = torch.randint(vocabulary, (2, length), device=device)
    exact = train_step(precise, precise, tokens)
    eager = train_step(model, model, tokens)

    compiled = torch.compile(model, backend="tilegemm")
    train_step(model, compiled, tokens)
    with counted_ops() as counts:
        ours = train_step(model, compiled, tokens)

    for name in exact:
        assert_as_accurate(ours[name], eager[name], exact[name], name)
    kinds = (torch.nn.Linear, transformers.pytorch_utils.Conv1D)
    linear_layers = sum(isinstance(module, kinds) for module in model.modules())
    # Each has one product forward and two backward.
    assert counts[FUSED] >= 3 * linear_layers, counts
    assert torch_products(counts) == 0, counts
