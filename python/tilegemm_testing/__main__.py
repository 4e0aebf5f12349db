"""The command line: `python3 -m tilegemm_testing SUBCOMMAND ...`."""

import argparse
import sys
from types import ModuleType

from tilegemm_testing import differential, fusion, run

# Each module has a docstring, `add_arguments(parser)` and `main(args) -> int`.
SUBCOMMANDS: dict[str, ModuleType] = {
    "differential": differential,
    "fusion": fusion,
    "run": run,
}


def main() -> int:
    parser = argparse.ArgumentParser(prog="python3 -m tilegemm_testing")
    subparsers = parser.add_subparsers(dest="subcommand", required=True)
    for name, module in SUBCOMMANDS.items():
        summary = (module.__doc__ or "").partition("\n")[0]
        module.add_arguments(
            subparsers.add_parser(name, help=summary, description=module.__doc__)
        )
    args = parser.parse_args()
    status: int = SUBCOMMANDS[args.subcommand].main(args)
    return status


if __name__ == "__main__":
    sys.exit(main())
