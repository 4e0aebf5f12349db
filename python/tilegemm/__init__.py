"""Matrix products for NVIDIA GPUs, compiled with their epilogues.

Tensors come from PyTorch, CuPy, JAX or NumPy, and results return to the same
framework. Host arrays run on a simulator of the GPU.
"""

from tilegemm._compile import Program, compile
from tilegemm._errors import CompileError, DeviceError, TuningError
from tilegemm._inference import grouped_matmul, quantized_linear, scaled_matmul
from tilegemm._ops import linear, matmul
from tilegemm._packing import PackedWeight, pack_weight
from tilegemm._runtime import set_batch_invariant
from tilegemm._trace import Value
from tilegemm._tuning import Tuned, tune

__version__ = "0.1.0"

__all__ = [
    "CompileError",
    "DeviceError",
    "PackedWeight",
    "Program",
    "Tuned",
    "TuningError",
    "Value",
    "compile",
    "grouped_matmul",
    "linear",
    "matmul",
    "pack_weight",
    "quantized_linear",
    "scaled_matmul",
    "set_batch_invariant",
    "tune",
]
