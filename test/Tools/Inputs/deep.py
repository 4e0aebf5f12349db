"""Writes input of one kind that nests to a given depth: `deep.py KIND DEPTH`."""

import sys
from collections.abc import Callable


def _module(attribute: str) -> bytes:
    return f"module attributes {{a.b = {attribute}}} {{}}\n".encode()


def _aliases(first: str, pattern: str, depth: int) -> bytes:
    """Each alias is `pattern`, with the one before in place of `@`."""
    lines = [f"#a0 = {first}\n"]
    lines += [f"#a{i + 1} = {pattern.replace('@', f'#a{i}')}\n" for i in range(depth)]
    return "".join(lines).encode() + _module(f"#a{depth}")


def _varints(*values: int) -> bytes:
    """In the longest form: a zero, and then 8 bytes."""
    return b"".join(b"\0" + value.to_bytes(8, "little") for value in values)


def _bytecode(attributes: list[tuple[bytes, bool]], regions: int) -> bytes:
    """Nested modules at the last attribute; a true flag means it is not text."""
    strings = [b"builtin\0", b"module\0"]
    sizes = [len(data) << 1 | flag for data, flag in attributes]
    # An op has a name, a mask and a location. A region has one block, no
    # values, and one op or none.
    head = _varints(0) + b"\x10" + _varints(len(attributes) - 1, 1 << 1, 1, 0)
    sections = [
        _varints(2, *(len(s) for s in reversed(strings))) + b"".join(strings),
        _varints(1, 0, 0, 1, 1),
        b"".join(data for data, _ in attributes),
        _varints(len(attributes), 0, 0, len(attributes), *sizes),
        (_varints(1 << 1) + head) * regions + _varints(0),
    ]
    parts = (bytes([i]) + _varints(len(s)) + s for i, s in enumerate(sections))
    return b"ML\xefR" + _varints(0) + b"test\0" + b"".join(parts)


def _affine_map(expression: str) -> str:
    return f"affine_map<(i, j) -> ({expression})>"


_CALL_SITE, _UNKNOWN = 10, 15
_NOWHERE = _varints(_UNKNOWN), True

KINDS: dict[str, Callable[[int], bytes]] = {
    "sum": lambda n: _module(_affine_map("i" + " + j floordiv 2" * (n // 2))),
    "minus": lambda n: _module(_affine_map("- " * n + "i")),
    "groups": lambda n: _module(
        _affine_map("(" * 100 + "i" + (" + j" * n + ")") * 100)
    ),
    "arrays": lambda n: _aliases("1", "[@]", n),
    "twice": lambda n: _aliases("1", "[@, @]", n),
    "calls": lambda n: _aliases('loc("f":1:1)', 'loc(callsite("g" at @))', n),
    "binary-regions": lambda n: _bytecode([_NOWHERE], n),
    "binary-calls": lambda n: _bytecode(
        [_NOWHERE, *((_varints(_CALL_SITE, 0, i), True) for i in range(n))], 1
    ),
    "binary-text": lambda n: _bytecode(
        [(f"loc(fused<{_affine_map('- ' * n + 'i')}>[unknown])\0".encode(), False)], 1
    ),
}

if __name__ == "__main__":
    sys.stdout.buffer.write(KINDS[sys.argv[1]](int(sys.argv[2])))
