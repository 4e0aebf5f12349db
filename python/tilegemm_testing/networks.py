"""Draws functions of contractions, with views and elementwise work around them."""

import math
import random
from collections.abc import Callable, Sequence

from tilegemm_testing.builder import Builder, Dim, Dims, Tensor, is_float, volume

# The types of the factors, and those that their sums may have.
_SUM_TYPES = {
    "f16": ["f32", "f32", "f16"],
    "bf16": ["f32", "f32", "bf16"],
    "f32": ["f32"],
    "f64": ["f64"],
    "f8E4M3FN": ["f32"],
    "i8": ["i32"],
}
_FACTOR_TYPES = ["f16", "bf16", "i8"] * 3 + ["f32", "f32", "f64", "f8E4M3FN"]
_LONG_SIZES = [1, 7, 8, 16, 19, 24, 32, 40, 45, 64, 72, 130]
_SHORT_SIZES = [1, 2, 2, 3, 4]
_MAX_RANK = 5
_MAX_MULTIPLY_ADDS = 1 << 20
_MAX_ELEMENTS = 1 << 15
_MAX_CONSTANT_ELEMENTS = 200


class _Network:
    def __init__(self, rng: random.Random) -> None:
        self.rng = rng
        self.b = Builder()
        self.dynamic_share = rng.choice([0, 0, 0.4, 1])
        #: Earlier values, for residuals and further results.
        self.values: list[Tensor] = []

    def chance(self, probability: float) -> bool:
        return self.rng.random() < probability

    def shuffled(self, dims: Sequence[Dim], probability: float) -> Dims:
        if self.chance(probability):
            return tuple(self.rng.sample(dims, len(dims)))
        return tuple(dims)

    def subset(self, dims: Dims) -> Dims:
        return tuple(dim for dim in dims if self.chance(0.5))

    def new_dims(self, count: int, limit: int) -> Dims:
        """The last is long, and their volume at most `limit`."""
        dims: list[Dim] = []
        for left in reversed(range(count)):
            room = max(limit // volume(dims), 1)
            sizes = [s for s in (_SHORT_SIZES if left else _LONG_SIZES) if s <= room]
            dims.append(Dim(self.rng.choice(sizes), self.chance(self.dynamic_share)))
        return tuple(dims)

    # Operands and views

    def source(self, dims: Dims, element: str) -> Tensor:
        """A fresh tensor: an argument or a constant, or a view of one."""
        b, rng = self.b, self.rng
        static = [axis for axis, dim in enumerate(dims) if not dim.dynamic]
        kind = rng.choice(["plain"] * 6 + ["dense", "turn", "cut", "fold", "spread"])
        if kind == "dense" and len(static) == len(dims):
            if volume(dims) <= _MAX_CONSTANT_ELEMENTS:
                scale = 4 if is_float(element) else 1
                return b.dense(dims, element, lambda: rng.randint(-6, 6) / scale)
        elif kind == "turn" and len(dims) > 1:
            return b.transpose(self.source(self.shuffled(dims, 1), element), dims)
        elif kind == "spread" and len(dims) > 1 and b.knows(dims):
            dropped = rng.choice(dims)
            rest = tuple(dim for dim in dims if dim is not dropped)
            return b.broadcast(self.source(rest, element), dims)
        elif kind == "cut" and static:
            axis = rng.choice(static)
            start, step = rng.choice([0, 1, 8]), rng.choice([1, 1, 1, 2])
            whole = Dim(start + dims[axis].size * step + rng.choice([0, 3, 8]))
            x = b.argument((*dims[:axis], whole, *dims[axis + 1 :]), element)
            return b.slice(x, axis, dims[axis], start, step)
        elif kind == "fold" and (axes := [a for a in static if a + 1 in static]):
            axis = rng.choice(axes)
            parts = dims[axis], dims[axis + 1]
            flat = (*dims[:axis], Dim(volume(parts)), *dims[axis + 2 :])
            return b.expand(self.source(flat, element), axis, parts)
        return b.argument(dims, element)

    def view(self, x: Tensor) -> Tensor:
        b, rng = self.b, self.rng
        if not x.dims:
            return x
        axis = rng.randrange(len(x.dims))
        dim, kind = x.dims[axis], rng.choice(["turn", "cut", "join", "split"])
        if kind == "cut" and not dim.dynamic and dim.size > 1:
            start = rng.randrange(dim.size // 2 + 1)
            return b.slice(x, axis, Dim(rng.randint(1, dim.size - start)), start, 1)
        if kind == "join" and axis + 1 < len(x.dims):
            pair = x.dims[axis : axis + 2]
            return b.collapse(x, axis, Dim(volume(pair), any(d.dynamic for d in pair)))
        if kind == "split" and not dim.dynamic and len(x.dims) < _MAX_RANK:
            outer = rng.choice([n for n in range(1, 9) if dim.size % n == 0])
            return b.expand(x, axis, (Dim(outer), Dim(dim.size // outer)))
        return b.transpose(x, self.shuffled(x.dims, 1))

    # Elementwise work

    def each(
        self, inputs: Sequence[Tensor], element: str, body: Callable[[list[str]], str]
    ) -> Tensor:
        dims = inputs[0].dims
        init = self.b.empty(self.shuffled(dims, 0.05), element)
        return self.b.generic(self.shuffled(dims, 0.1), inputs, init, body)

    def float_function(self, x: str, t: str) -> str:
        b = self.b

        def op(name: str, *operands: str | float) -> str:
            names = (v if isinstance(v, str) else b.constant(v, t) for v in operands)
            return b.apply(name, t, *names)

        def where_positive(otherwise: str) -> str:
            keep = op("arith.cmpf ugt,", x, 0)
            return op("arith.select", keep, x, otherwise)

        def gelu(curve: str) -> str:
            return op(
                "arith.mulf", op("arith.mulf", x, 0.5), op("arith.addf", curve, 1)
            )

        def tanh_gelu() -> str:
            cube = op("arith.mulf", op("arith.mulf", x, x), x)
            inner = op("math.fma", cube, 0.044715, x)
            return gelu(op("math.tanh", op("arith.mulf", inner, 0.7978845608)))

        def silu() -> str:
            decay = op("math.exp", op("arith.negf", x))
            return op("arith.divf", x, op("arith.addf", decay, 1))

        functions: list[Callable[[], str]] = [
            lambda: where_positive(b.constant(0, t)),
            lambda: where_positive(op("arith.mulf", x, 0.1)),
            lambda: op("arith.maximumf", op("arith.minimumf", x, 6), -1),
            lambda: gelu(op("math.erf", op("arith.divf", x, math.sqrt(2)))),
            tanh_gelu,
            silu,
            lambda: op("arith.mulf", op("math.tanh", op("arith.divf", x, 30)), 30),
            lambda: op("math.sqrt", op("math.absf", x)),
            lambda: op("arith.subf", 0.75, x),
            lambda: op("arith.mulf", x, b.scalar_argument(t)),
        ]
        return self.rng.choice(functions)()

    def integer_function(self, x: str, t: str) -> str:
        name, value = self.rng.choice(
            [("addi", -128), ("muli", 3), ("maxsi", 0), ("shrsi", 2), ("xori", 85)]
        )
        y = self.b.constant(value, t)
        if name == "addi" and self.chance(0.5):
            y = self.b.scalar_argument(t)
        return self.b.apply(f"arith.{name}", t, x, y)

    def unary(self, x: Tensor) -> Tensor:
        t = x.element
        function = self.float_function if is_float(t) else self.integer_function
        return self.each([x], t, lambda e: function(e[0], t))

    def binary(self, x: Tensor) -> Tensor:
        b, t = self.b, x.element
        earlier = [
            y for y in self.values if y.element == t and set(y.dims) <= set(x.dims)
        ]
        if earlier and self.chance(0.5):
            y = self.rng.choice(earlier)
        else:
            dims = self.subset(x.dims) if self.chance(0.7) else x.dims
            y = self.source(self.shuffled(dims, 0.2), t)
        kind = self.rng.choice(["add", "add", "sub", "mul"])
        op = f"arith.{kind}{'f' if is_float(t) else 'i'}"
        form = self.rng.choice(["generic", "elementwise", "named", "map", "tensor"])
        if form == "elementwise" and x.dims:
            name = f"elementwise kind=#linalg.elementwise_kind<{kind}>"
            return b.mapped(name, x.dims, [x, y], b.empty(x.dims, t))
        if form == "named" and y.dims == x.dims:
            return b.named(kind, [x, y], b.empty(x.dims, t))
        if form == "map" and y.dims == x.dims:
            return b.named(f"map {{ {op} }}", [x, y], b.empty(x.dims, t), "")
        if form == "tensor" and y.dims == x.dims:
            return Tensor(b.apply(op, x.type, x.name, y.name), x.dims, t)
        return self.each([x, y], t, lambda e: b.apply(op, t, e[0], e[1]))

    def mask(self, x: Tensor) -> Tensor:
        """Keeps a triangle, as causal attention does."""
        if len(x.dims) < 2:
            return x

        def body(elements: list[str]) -> str:
            loops = self.rng.sample(range(len(x.dims)), 2)
            indices = [self.b.emit(f"linalg.index {loop} : index") for loop in loops]
            keep = self.b.apply("arith.cmpi sle,", "index", *indices)
            other = self.b.constant(-2, x.element)
            return self.b.apply("arith.select", x.element, keep, elements[0], other)

        return self.each([x], x.element, body)

    def chain(self, x: Tensor, lengths: Sequence[int]) -> Tensor:
        steps = [self.unary] * 3 + [self.binary] * 4 + [self.view] * 2 + [self.mask]
        for _ in range(self.rng.choice(lengths)):
            self.values.append(x)
            x = self.rng.choice(steps)(x)
        return x

    def convert(self, x: Tensor, target: str) -> Tensor:
        """Values near 1 become bytes, and back, by a scale."""
        b, source = self.b, x.element

        def clamp(value: str, t: str, bound: int) -> str:
            low, high = ("maximumf", "minimumf") if is_float(t) else ("maxsi", "minsi")
            value = b.apply(f"arith.{low}", t, value, b.constant(-bound, t))
            return b.apply(f"arith.{high}", t, value, b.constant(bound, t))

        def body(elements: list[str]) -> str:
            value = elements[0]
            if not is_float(source) and not is_float(target):
                factor, shift = b.constant(1288490189, "i32"), b.constant(40, "i8")
                value = b.emit(
                    f"tosa.apply_scale {value}, {factor}, {shift} "
                    "{rounding_mode = SINGLE_ROUND} : (i32, i32, i8) -> i32"
                )
                return b.cast(clamp(value, "i32", 127), "i32", target)
            if is_float(source) and is_float(target) and target != "f8E4M3FN":
                return b.cast(value, source, target)
            value = b.cast(value, source, "f32")
            scale = {"i8": 2**-6, "i32": 2**-15}.get(source, 16)
            value = b.apply("arith.mulf", "f32", value, b.constant(scale, "f32"))
            if target == "i8":
                value = b.apply("math.roundeven", "f32", value)
            return b.cast(clamp(value, "f32", 127), "f32", target)

        return x if source == target else self.each([x], target, body)

    # Contractions

    def factor(self, dims: Dims, element: str) -> Tensor:
        """A fresh factor, perhaps behind a prologue."""
        if element == "f8E4M3FN" or self.chance(0.7):
            return self.source(dims, element)
        if is_float(element) and self.chance(0.5):
            stored = self.rng.choice(["i8", "f32", "f16", "f8E4M3FN"])
            return self.convert(self.source(dims, stored), element)
        return self.rng.choice([self.unary, self.binary])(self.source(dims, element))

    def initial(self, dims: Dims, element: str) -> Tensor:
        kind = self.rng.choice(["zero"] * 5 + ["constant", "addend", "bias"])
        if kind == "addend":
            return self.source(dims, element)
        if kind == "bias" and len(dims) > 1:
            return self.b.broadcast(self.source(dims[-1:], element), dims)
        return self.b.fill(dims, element, 3 if kind == "constant" else 0)

    def multiply_add(self, elements: list[str], source: str, t: str) -> str:
        b = self.b
        unsigned = [source == "i8" and self.chance(0.3) for _ in range(2)]
        x, y = (b.cast(elements[i], source, t, unsigned[i]) for i in range(2))
        total = elements[2]
        if not is_float(t):
            if self.chance(0.4):
                x = b.apply("arith.subi", t, x, b.constant(-7, t))
            if self.chance(0.4):
                y = b.apply("arith.subi", t, y, b.scalar_argument(t))
            return b.apply("arith.addi", t, total, b.apply("arith.muli", t, x, y))
        kind = self.rng.choice(["add"] * 4 + ["fma", "sub", "neg"])
        if kind == "fma":
            return b.apply("math.fma", t, x, y, total)
        term = b.apply("arith.mulf", t, *self.rng.sample([x, y], 2))
        if kind == "sub":
            return b.apply("arith.subf", t, total, term)
        if kind == "neg":
            term = b.apply("arith.negf", t, term)
        return b.apply("arith.addf", t, *self.rng.sample([total, term], 2))

    def contract(self, x: Tensor, w: Tensor, dims: Dims, element: str) -> Tensor:
        summed = tuple(dim for dim in x.dims if dim not in dims)
        init = self.initial(dims, element)
        if self.chance(0.2):
            x, w = w, x
        loops = (*dims, *summed)
        if len(dims) == 2 and len(summed) == 1 and self.chance(0.7):
            m, n = dims
            if {*x.dims} == {m, *summed} and {*w.dims} == {n, *summed}:
                return self.b.mapped("matmul", loops, [x, w], init)
        loops = self.shuffled(loops, 0.5)
        if self.chance(0.3):
            return self.b.mapped("contract", loops, [x, w], init)
        return self.b.generic(
            loops, [x, w], init, lambda e: self.multiply_add(e, x.element, element)
        )

    def layer(self, x: Tensor) -> Tensor:
        rng = self.rng
        roles = list(self.shuffled(x.dims, 0.3))
        summed = [roles.pop() for _ in range(min(rng.choice([1, 1, 1, 2]), len(roles)))]
        batch = [dim for dim in roles[:-1] if self.chance(0.5)]
        count = min(rng.choice([0, 1, 1, 1, 1, 1, 1, 2, 2]), _MAX_RANK - len(roles))
        limit = min(
            _MAX_MULTIPLY_ADDS // volume(x.dims), _MAX_ELEMENTS // volume(roles)
        )
        columns = self.new_dims(count, limit)
        w_dims = self.shuffled([*batch, *summed, *columns], 0.6)
        dims = self.shuffled([*roles, *columns], 0.25)
        element = rng.choice(_SUM_TYPES[x.element])

        def product(w_dims: Dims, dims: Dims) -> Tensor:
            y = self.contract(x, self.factor(w_dims, x.element), dims, element)
            if not is_float(element):
                return y
            # Values stay near 1, where activations bend and f16 does not overflow.
            scale = self.b.constant(volume(summed) ** -0.5, element)
            if volume(summed) < 50 and self.chance(0.5):
                return y
            return self.each(
                [y], element, lambda e: self.b.apply("arith.mulf", element, e[0], scale)
            )

        if self.chance(0.75):
            return product(w_dims, dims)
        if columns and not (half := columns[-1]).dynamic and self.chance(0.5):
            whole = Dim(2 * half.size)
            both = product(
                *(tuple(whole if d is half else d for d in ds) for ds in (w_dims, dims))
            )
            axis = both.dims.index(whole)
            gate, up = (self.b.slice(both, axis, half, s, 1) for s in (0, half.size))
        else:
            gate, up = product(w_dims, dims), product(w_dims, dims)
        op = "arith.mulf" if is_float(element) else "arith.muli"
        return self.each(
            [self.unary(gate), up], element, lambda e: self.b.apply(op, element, *e[:2])
        )

    def draw(self) -> list[Tensor]:
        rng = self.rng
        outer = self.new_dims(rng.choice([0, 1, 1, 1, 1, 2, 2, 3]), 400)
        element = rng.choice(_FACTOR_TYPES)
        x = self.factor((*outer, *self.new_dims(1, 130)), element)
        for _ in range(rng.choice([1, 1, 1, 2, 2, 3])):
            if not x.dims:
                break
            x = self.convert(x, element)
            self.values.append(x)
            x = self.chain(self.layer(x), [0, 1, 1, 2, 3])
            if self.chance(0.2):
                element = rng.choice(_FACTOR_TYPES)
        if self.chance(0.6):
            x = self.convert(x, element)
            x = x if element == "f8E4M3FN" else self.chain(x, [0, 0, 1, 2])
        others = rng.choice([0, 0, 0, 1, 2])
        return [x, *rng.choices([x, *self.values], k=others)]


def draw_network(rng: random.Random) -> tuple[str, list[str]]:
    """A function, and the flags that give gemm-run the sizes of its arguments."""
    network = _Network(rng)
    source = network.b.finish(network.draw())
    return source, [f"--input={sizes}" for sizes in network.b.inputs]
