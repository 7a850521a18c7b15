"""The command line, and the report."""

import argparse
import asyncio
import contextlib
import io
import itertools
import multiprocessing
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import traceback
from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple, get_args

from rig.deployment import Mode

from . import work
from .checks import CHECKS
from .scenario import Scenario

ROOT = Path(__file__).resolve().parents[2]
VIOLATIONS_SHOWN = 5


class Result(NamedTuple):
    passed: bool
    faults: int


def main() -> int:
    parser = argparse.ArgumentParser(
        prog="tests/faults/run",
        description="Injects faults into a busy Liaison, and checks what its clients saw.",
    )
    add = parser.add_argument
    add("--seed", type=int, required=True, help="chooses the faults and the work")
    add("--seconds", type=float, required=True, help="of faults, shared by the modes")
    add("--mode", choices=[*get_args(Mode), "both"], default="both")
    add(
        "--parallel",
        type=int,
        metavar="N",
        help="runs N deployments at once, each for all of the seconds",
    )
    add("--binary", type=Path, help="by default the debug binary, which is built first")
    args = parser.parse_args()
    if not args.seconds > 0:
        parser.error("--seconds must be above 0")
    if args.parallel is not None and args.parallel < 1:
        parser.error("--parallel must be at least 1")
    if args.binary and not args.binary.is_file():
        parser.error(f"there is no binary at {args.binary}")

    binary = args.binary.resolve() if args.binary else build()
    modes = get_args(Mode) if args.mode == "both" else [args.mode]
    # As Ctrl-C does, so that the servers are ended too.
    signal.signal(signal.SIGTERM, lambda *_: signal.raise_signal(signal.SIGINT))
    signal.signal(signal.SIGINT, signal.default_int_handler)
    if args.parallel:
        seeds = range(args.seed, args.seed + args.parallel)
        runs = zip(itertools.cycle(modes), seeds)
        results = run_at_once([(*it, args.seconds, binary) for it in runs])
    else:
        results = [
            run(it, args.seed, args.seconds / len(modes), binary) for it in modes
        ]
    passed = all(result.passed for result in results)
    faults = sum(result.faults for result in results)
    print(f"{faults} faults in all. {'Every check held.' if passed else 'FAILED'}")
    return 0 if passed else 1


def build() -> Path:
    subprocess.run(["cargo", "build", "--locked"], cwd=ROOT, check=True)
    return ROOT / os.environ.get("CARGO_TARGET_DIR", "target") / "debug" / "liaison"


def run_at_once(runs: list[tuple[Mode, int, float, Path]]) -> list[Result]:
    """Each in a process of its own, which inherits the handlers of signals."""
    with multiprocessing.get_context("fork").Pool(len(runs)) as pool:
        results = pool.starmap(run_apart, runs, chunksize=1)
        pool.close()
        pool.join()
    return results


def run_apart(mode: Mode, seed: int, seconds: float, binary: Path) -> Result:
    """Prints its report in one piece. Its failure does not end the other runs."""
    result = Result(passed=False, faults=0)
    with contextlib.redirect_stdout(io.StringIO()) as output:
        try:
            result = run(mode, seed, seconds, binary)
        except Exception:  # noqa: BLE001
            traceback.print_exc(file=output)
    print(output.getvalue(), end="")
    return result


def run(mode: Mode, seed: int, seconds: float, binary: Path) -> Result:
    print(f"{mode}, seed {seed}")
    folder = Path(tempfile.mkdtemp(prefix=f"liaison-faults-{mode}-")).resolve()
    scenario, passed = Scenario(mode, seed, seconds, folder), False
    try:
        asyncio.run(scenario.run(binary))
        passed = report(scenario)
    finally:
        if passed:
            shutil.rmtree(folder)
        else:
            scenario.history.save(folder / "history.json")
            print(f"  The history and the logs are in {folder}")
    return Result(passed, len(scenario.history.faults))


def report(scenario: Scenario) -> bool:
    history = scenario.history
    kinds = dict(Counter(fault.kind for fault in history.faults).most_common())
    print_counts(f"{len(history.faults)} faults in {scenario.elapsed:.0f} s", kinds)
    print_counts("Work done meanwhile", scenario.done)
    print(f"  Operations left to the operator: {len(history.reconciled)}")

    results = {check.__name__: list(check(history)) for check in CHECKS}
    results["enough_work"] = work.shortfalls(scenario.done)
    for name, violations in results.items():
        print(f"  FAILED {name} ({len(violations)})" if violations else f"  ok {name}")
        for violation in violations[:VIOLATIONS_SHOWN]:
            print(f"    {violation}")
    return not any(results.values())


def print_counts(title: str, counts: Mapping[str, int]) -> None:
    print(f"  {title}")
    for name, count in counts.items():
        print(f"  {count:>8} {name}")


if __name__ == "__main__":
    sys.exit(main())
