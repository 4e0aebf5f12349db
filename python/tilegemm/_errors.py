"""The failures of the C API and of the tuner, as exceptions."""

import re
from collections.abc import Sequence
from typing import NoReturn


class CompileError(RuntimeError):
    """The compiler refused a function or a schedule; the message has its reasons."""

    __module__ = "tilegemm"


class DeviceError(RuntimeError):
    """There is no such GPU, it cannot run the kernel, or it failed."""

    __module__ = "tilegemm"


class TuningError(RuntimeError):
    """The tuner could not finish, or could not use its database."""

    __module__ = "tilegemm"


_BY_STATUS = {1: ValueError, 5: CompileError}


def raise_status(status: int, message: bytes, names: Sequence[str]) -> NoReturn:
    """Raises a TileGemmStatus, with `names` for the numbers of arguments."""

    def rename(match: re.Match[str]) -> str:
        number = int(match[1])
        return names[number] if number < len(names) else match[0]

    text = re.sub(r"\bargument (\d+)", rename, message.decode(errors="replace"))
    raise _BY_STATUS.get(status, DeviceError)(text)
