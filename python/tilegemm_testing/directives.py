"""Reads the part of lit's test language that GPU tests use."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field

_DIRECTIVE = re.compile(r"\b(RUN|REQUIRES|UNSUPPORTED|XFAIL|DEFINE|REDEFINE):(.*)")
_FEATURE = re.compile(r"[\w.-]+")


@dataclass
class Directives:
    commands: list[str] = field(default_factory=list)
    requires: set[str] = field(default_factory=set)
    # What lit would refuse, or would understand where this reader does not.
    errors: list[str] = field(default_factory=list)


def parse(text: str) -> Directives:
    result = Directives()
    pending = ""
    for keyword, rest in _DIRECTIVE.findall(text):
        value = rest.strip()
        if keyword == "RUN" and value.endswith("\\"):
            pending += value[:-1]
        elif keyword == "RUN":
            result.commands.append(pending + value)
            pending = ""
        elif keyword == "REQUIRES":
            result.requires.update(_FEATURE.findall(value))
            if re.search(r"[!|{]", value):
                result.errors.append("REQUIRES may only list features")
        else:
            result.errors.append(f"{keyword} needs lit")
    if pending:
        result.errors.append("the last RUN line ends in a backslash")
    elif not result.commands:
        result.errors.append("there is no RUN line")
    return result


def substitute(command: str, values: Mapping[str, str]) -> str:
    """Replaces each `%name` by its value, and `%%` by `%`."""
    table = {**values, "%": "%"}
    names = "|".join(sorted(map(re.escape, table), key=len, reverse=True))
    return re.sub(f"%({names})", lambda match: table[match[1]], command)
