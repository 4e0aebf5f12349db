"""Checks that each listing of a page is an excerpt of the command before it."""

import re
import subprocess
import sys
from pathlib import Path


def normalize(line: str) -> str:
    """Drops the names of values, and the numbers of aliases."""
    line = re.sub(r"%\w+", "%", line)
    line = re.sub(r"([#!](?:buffer|fragment|ring|schedule))\d+", r"\1", line)
    return " ".join(line.split())


def check(command: str, listing: str, root: Path) -> None:
    run = subprocess.run(
        command, shell=True, cwd=root, check=True, capture_output=True, text=True
    )
    remaining = map(normalize, (run.stdout + run.stderr).splitlines())
    for line in listing.splitlines():
        if line.strip() == "...":
            continue
        pattern = ".*".join(map(re.escape, normalize(line).split("...")))
        if not any(re.fullmatch(pattern, actual) for actual in remaining):
            sys.exit(f"{command}\ndoes not print, in this order:\n{line}")


page = Path(sys.argv[1]).resolve()
listings = re.findall(r"```sh\n(.*)\n```\n```\w+\n((?s:.*?))```", page.read_text())
for command, listing in listings:
    check(command, listing, page.parent.parent)
print(f"{len(listings)} listings agree")
