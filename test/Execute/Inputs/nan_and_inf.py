"""A NaN or an infinity reaches its own row or column of the result, and no other.

No tile divides the sizes, and the special values sit beside the padding, where
a zero times an infinity would make a NaN that does not belong.
"""

from math import inf, nan

from arrays import expect, run

M, N, K = 70, 41, 45

for dtype in ("f16", "bf16", "tf32", "f32", "f64", "e4m3", "e5m2"):
    a = [[1.0 + (m + k) % 3 for k in range(K)] for m in range(M)]
    b = [[1.0 + (k * n) % 2 for n in range(N)] for k in range(K)]
    a[3][0] = b[K - 1][7] = nan
    if dtype != "e4m3":
        a[M - 1][K - 1] = b[0][N - 1] = inf
        a[20][K - 1] = -inf
        b[K - 1][11] = 0.0
    wanted = [
        [sum(a[m][k] * b[k][n] for k in range(K)) for n in range(N)] for m in range(M)
    ]
    flags = [f"--shape={M}x{N}x{K}", f"--dtype={dtype}", "--out-dtype=f32"]
    expect(run(flags, a, b), wanted)
