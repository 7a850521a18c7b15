"""The command line, and the report."""

import argparse
import asyncio
import resource
import shutil
import signal
import sys
import tempfile
from pathlib import Path

from .inputs import INPUTS
from .trial import run_trial

ROW = "{:<28}{:>9}{:>8}{:>14}  {}"


def main() -> int:
    parser = argparse.ArgumentParser(
        prog="tests/limits/run",
        description="Sends the worst input that each limit allows, each to a new server.",
    )
    add = parser.add_argument
    add("binary", type=Path)
    add(
        "--only",
        action="append",
        metavar="NAME",
        help="the inputs whose names start so; it can be repeated",
    )
    add("--memory-mib", type=int, default=512, help="the server's cap (%(default)s)")
    args = parser.parse_args()
    if not args.binary.is_file():
        parser.error(f"there is no binary at {args.binary}")
    for start in args.only or ():
        if not any(name.startswith(start) for name in INPUTS):
            parser.error(f"no input starts with {start}. There are: {' '.join(INPUTS)}")
    names = [it for it in INPUTS if it.startswith(tuple(args.only or [""]))]

    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    # As Ctrl-C does, so that the server is ended too.
    signal.signal(signal.SIGTERM, lambda *_: signal.raise_signal(signal.SIGINT))
    signal.signal(signal.SIGINT, signal.default_int_handler)
    print(ROW.format("Input", "Peak MiB", "CPU s", "Bystander ms", "Outcome"))
    failed = [it for it in names if not run(it, args.binary.resolve(), args.memory_mib)]
    print(f"{len(names) - len(failed)} of {len(names)} passed.", *failed)
    return 1 if failed else 0


def run(name: str, binary: Path, cap_mib: int) -> bool:
    folder = Path(tempfile.mkdtemp(prefix="liaison-limits-")).resolve()
    try:
        result = asyncio.run(run_trial(INPUTS[name], binary, folder, cap_mib))
    finally:
        shutil.rmtree(folder)
    figures = f"+{result.growth_mib:.0f}", f"{result.cpu_seconds:.1f}"
    print(ROW.format(name, *figures, f"{result.slowest * 1000:.0f}", result.outcome))
    for failure in result.failures:
        print(f"  FAILED: {failure}")
    return not result.failures


if __name__ == "__main__":
    sys.exit(main())
