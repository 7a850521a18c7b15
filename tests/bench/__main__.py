"""The benchmark's command line."""

import argparse
import asyncio
import json
import shlex
import signal
import subprocess
import sys
import tempfile
import time
import traceback
from collections.abc import Awaitable, Callable
from functools import partial
from pathlib import Path

from rig.client import connections

from . import fanout, idle, paced, scale, turns
from .perf import Perf
from .report import Report
from .setting import Setting, log

Part = Callable[[Setting], Awaitable[None]]

GROUPS: dict[str, dict[str, Part]] = {
    "paced": {
        "token": partial(paced.token, mode="embedded"),
        "token-apart": partial(paced.token, mode="cluster"),
        "delta-sql": paced.delta_statements,
        "thousand": paced.thousand,
    },
    "turns": {
        "turn": turns.embedded,
        "turn-apart": turns.apart,
        "first-block": turns.first_block,
        "ask": turns.ask,
    },
    "fanout": {"fanout-10": fanout.to_ten, "fanout-500": fanout.to_five_hundred},
    "rest": {"idle": idle.embedded, "footprint": idle.footprint},
    "scale": {
        "scale-postgres": partial(scale.run, mode="cluster"),
        "scale-sqlite": partial(scale.run, mode="embedded"),
    },
}
USUAL = {name: part for group in GROUPS.values() for name, part in group.items()}
ON_REQUEST: dict[str, Part] = {"idle-apart": idle.apart}
PARTS = USUAL | ON_REQUEST
PART_SECONDS = 900


def build(profile: str) -> Path:
    command = ["cargo", "build", "--locked", f"--profile={profile}"]
    command.append("--message-format=json-render-diagnostics")
    output = subprocess.run(
        command, cwd=Path(__file__).parents[2], check=True, stdout=subprocess.PIPE
    ).stdout
    return next(
        Path(it["executable"])
        for it in map(json.loads, output.splitlines())
        if it.get("executable") and it["target"]["name"] == "liaison"
    )


def parts(names: str) -> list[str]:
    chosen = [part for name in names.split(",") for part in GROUPS.get(name, [name])]
    if unknown := set(chosen) - PARTS.keys():
        raise argparse.ArgumentTypeError(f"no such part: {', '.join(unknown)}")
    return chosen


def program(path: str) -> Path:
    if not Path(path).is_file():
        raise argparse.ArgumentTypeError(f"no such file: {path}")
    return Path(path).resolve()


def arguments() -> argparse.Namespace:
    groups = [f"  {name}: {', '.join(group)}" for name, group in GROUPS.items()]
    groups.append(f"  only if named: {', '.join(ON_REQUEST)}")
    ending = "The exit code is 1 if a part failed. A missed target is no failure."
    parser = argparse.ArgumentParser(
        prog="tests/bench/run",
        formatter_class=argparse.RawDescriptionHelpFormatter,
        epilog="\n".join(["groups and their parts:", *groups, "", ending]),
    )
    add = parser.add_argument
    add("--json", type=Path, metavar="FILE", help="gets the rows, as they come")
    add("--only", type=parts, default=list(USUAL), help="parts or groups, with commas")
    add(
        "--passes",
        type=int,
        choices=range(1, 21),
        metavar="N",
        help="3, or 1 in a trial or alone; a paced token has a third as many",
    )
    add("--binary", type=program, help="the build to measure; nothing is then built")
    add("--release-binary", type=program, help="the plain release build, for one row")
    add("--alone", action="store_true", help="start no peer, and do one short pass")
    add("--trial", action="store_true", help="a tenth of the work, to see that it runs")
    add(
        "--perf",
        type=Path,
        metavar="DIR",
        help="as --alone, and write DIR/PART.data with `perf record`",
    )
    add(
        "--perf-flags",
        type=shlex.split,
        default=[],
        metavar="FLAGS",
        help="such as --perf-flags='-F 499 --call-graph dwarf'",
    )
    args = parser.parse_args()
    args.alone |= bool(args.perf)
    args.passes = args.passes or (1 if args.alone or args.trial else 3)
    return args


async def run_part(name: str, args: argparse.Namespace, report: Report) -> bool:
    """Whether it ran to its end."""
    report.part = name
    # Not in /tmp, which may be memory, where an fsync costs nothing.
    with tempfile.TemporaryDirectory(prefix="liaison-bench-", dir="/var/tmp") as root:
        Path(root).chmod(0o711)
        try:
            async with connections() as pool, asyncio.timeout(PART_SECONDS):
                setting = Setting(
                    binary=args.binary,
                    release_binary=args.release_binary,
                    passes=args.passes,
                    alone=args.alone,
                    trial=args.trial,
                    perf=Perf(args.perf, args.perf_flags) if args.perf else None,
                    root=Path(root),
                    pool=pool,
                    report=report,
                )
                await PARTS[name](setting)
        except Exception as error:  # noqa: BLE001 - the other parts still run
            for file in sorted(Path(root).glob("*/*.log")):
                for line in file.read_text(errors="replace").splitlines()[-3:]:
                    log(f"{file.name}: {line:.500}")
            traceback.print_exc()
            report.failed(error)
            return False
    return True


async def run(args: argparse.Namespace, report: Report) -> list[str]:
    """Returns the parts that failed."""
    task, failed = asyncio.current_task(), []
    assert task
    asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, task.cancel)
    for name in args.only:
        log(f"== {name}")
        began = time.monotonic()
        if not await run_part(name, args, report):
            failed.append(name)
        log(f"== {name} took {time.monotonic() - began:.0f} s")
    return failed


def main() -> None:
    args = arguments()
    if not args.binary:
        args.binary = build("dist")
        if "turn" in args.only and not args.alone:
            args.release_binary = args.release_binary or build("release")
    report = Report(args.json)
    began = time.monotonic()
    try:
        failed = asyncio.run(run(args, report))
    finally:
        report.print()
    log(f"The parts took {(time.monotonic() - began) / 60:.1f} minutes")
    if failed:
        sys.exit(f"Failed: {', '.join(failed)}")


main()
