"""f32 keeps every bit, and tf32 rounds to nearest where hardware would truncate."""

from arrays import expect, run

SIZE = 32
VALUE = 1 + 3 * 2**-12
ROUNDED = 1 + 2**-10


def filled(value: float) -> list[list[float]]:
    return [[value] * SIZE] * SIZE


identity = [[float(row == column) for column in range(SIZE)] for row in range(SIZE)]
for layout in ("nt", "tn"):
    for dtype, wanted in (("f32", VALUE), ("tf32", ROUNDED)):
        flags = [f"--shape={SIZE}x{SIZE}x{SIZE}", f"--layout={layout}"]
        flags.append(f"--dtype={dtype}")
        expect(run(flags, filled(VALUE), identity), filled(wanted))
        expect(run(flags, identity, filled(-VALUE)), filled(-wanted))
