"""The error of fp8 products on a GPU, beside cuBLAS's."""

import pytest

import tilegemm

torch = pytest.importorskip("torch")
pytestmark = pytest.mark.gpu


@pytest.mark.parametrize("m", [16, 2048])
def test_promoted_sums_are_as_accurate_as_those_of_cublas(m):
    if torch.cuda.get_device_capability() < (8, 9):
        pytest.skip("cuBLAS has no fp8 on this GPU")
    torch.manual_seed(0)
    a = torch.randn(m, 16384, device="cuda").to(torch.float8_e4m3fn)
    b = torch.randn(4096, 16384, device="cuda").to(torch.float8_e4m3fn).T
    one, exact = torch.ones((), device="cuda"), a.double() @ b.double()

    def measure(function, is_fast):
        result = function(
            a, b, one, one, out_dtype=torch.float32, use_fast_accum=is_fast
        )
        return float((result - exact).norm() / exact.norm())

    ours, theirs, fast, their_fast = (
        measure(function, is_fast)
        for is_fast in (False, True)
        for function in (tilegemm.scaled_matmul, torch._scaled_mm)
    )
    print(f"{ours:.2e}, cuBLAS {theirs:.2e}; fast {fast:.2e}, cuBLAS {their_fast:.2e}")
    assert ours <= 1.1 * theirs
    assert fast <= 1.1 * their_fast
