"""Tensors as batches of matrices: broadcasting, and merging dimensions."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from tilegemm._tensors import Tensor

# What TMA and wide accesses need.
_ALIGNMENT = 16


@dataclass(frozen=True)
class Matrix:
    """A view of a tensor, with shape batch... x rows x columns."""

    tensor: Tensor
    shape: tuple[int, ...]
    strides: tuple[int, ...]
    # In elements.
    offset: int = 0

    @staticmethod
    def of(tensor: Tensor) -> "Matrix":
        return Matrix(tensor, tensor.shape, tensor.strides)

    def unsqueeze(self, dim: int) -> "Matrix":
        """Inserts a dimension of size 1, so that it becomes `dim`, from the end."""
        at = len(self.shape) + 1 + dim
        return replace(
            self,
            shape=(*self.shape[:at], 1, *self.shape[at:]),
            strides=(*self.strides[:at], 0, *self.strides[at:]),
        )

    def transpose(self) -> "Matrix":
        def swap(values: tuple[int, ...]) -> tuple[int, ...]:
            return (*values[:-2], values[-1], values[-2])

        return replace(self, shape=swap(self.shape), strides=swap(self.strides))

    def broadcast(self, shape: Sequence[int]) -> "Matrix":
        added = len(shape) - len(self.shape)
        sizes = list(zip(self.shape, shape[max(added, 0) :], strict=False))
        if added < 0 or any(mine not in (1, wanted) for mine, wanted in sizes):
            raise ValueError(
                f"{self.tensor.name} has shape {self.tensor.shape}, "
                f"which does not broadcast to {tuple(shape)}"
            )
        strides = [
            stride if mine == wanted else 0
            for (mine, wanted), stride in zip(sizes, self.strides, strict=True)
        ]
        return replace(self, shape=tuple(shape), strides=(*[0] * added, *strides))

    def halve(self) -> tuple["Matrix", "Matrix"]:
        """The left and the right half of the columns."""
        half = self.shape[-1] // 2
        left = replace(self, shape=(*self.shape[:-1], half))
        return left, replace(left, offset=self.offset + half * self.strides[-1])

    @property
    def contiguous_dim(self) -> int | None:
        """0 if a column is contiguous, 1 if a row is."""
        for dim in (1, 0):
            if self.strides[dim - 2] == 1 and self.shape[dim - 2] > 1:
                return dim
        return next((dim for dim in (1, 0) if self.strides[dim - 2] == 1), None)

    def is_aligned(self, dim: int) -> bool:
        """Whether `tile.is_aligned` would hold along `dim`."""
        unit = len(self.shape) - 2 + dim
        lengths = [self.shape[unit]]
        lengths += [stride for i, stride in enumerate(self.strides) if i != unit]
        size = self.tensor.dtype.size
        start = self.tensor.address + self.offset * size
        return start % _ALIGNMENT == 0 and all(
            length * size % _ALIGNMENT == 0 for length in lengths
        )


def broadcast_batches(a: Matrix, b: Matrix) -> tuple[int, ...]:
    rank = max(len(a.shape), len(b.shape))
    padded = [(1,) * (rank - len(m.shape)) + m.shape[:-2] for m in (a, b)]
    sizes = list(zip(*padded, strict=True))
    if any(x != y and 1 not in (x, y) for x, y in sizes):
        raise ValueError(
            f"the batch dimensions of {a.tensor.name} and {b.tensor.name} do not "
            f"broadcast: their shapes are {a.tensor.shape} and {b.tensor.shape}"
        )
    return tuple(y if x == 1 else x for x, y in sizes)


def merge_batches(
    with_rows: Sequence[Matrix], right: Sequence[Matrix]
) -> tuple[list[Matrix], list[Matrix]]:
    """Gives all as few batch dimensions as they can share.

    The rows of `with_rows` are the product's M. They take up a batch dimension
    along which the `right` factors stay the same.
    """
    matrices = [*with_rows, *right]
    rank = len(matrices[0].shape)
    # Sizes and strides of the batch dimensions and M, innermost first.
    rows = [m.strides[-2] for m in with_rows] + [0] * len(right)
    dims = [(with_rows[0].shape[-2], rows)]
    for dim in reversed(range(rank - 2)):
        size, strides = matrices[0].shape[dim], [m.strides[dim] for m in matrices]
        inner_size, inner_strides = dims[-1]
        if size == 1:
            continue
        if inner_size == 1 and not any(strides[len(with_rows) :]):
            dims[-1] = size, strides
        elif strides == [inner_size * stride for stride in inner_strides]:
            dims[-1] = size * inner_size, inner_strides
        else:
            dims.append((size, strides))
    (m, rows), *batches = dims
    batches.reverse()

    def rebuild(index: int, matrix: Matrix) -> Matrix:
        has_m = index < len(with_rows)
        return replace(
            matrix,
            shape=(
                *(size for size, _ in batches),
                m if has_m else matrix.shape[-2],
                matrix.shape[-1],
            ),
            strides=(
                *(strides[index] for _, strides in batches),
                rows[index] if has_m else matrix.strides[-2],
                matrix.strides[-1],
            ),
        )

    merged = [rebuild(*each) for each in enumerate(matrices)]
    return merged[: len(with_rows)], merged[len(with_rows) :]
