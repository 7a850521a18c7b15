"""The figures of a run, as a table and as JSON."""

import json
from dataclasses import asdict, dataclass
from fractions import Fraction
from pathlib import Path
from typing import Literal


@dataclass(frozen=True)
class Target:
    side: Literal["at most", "at least"]
    bound: float | Fraction

    def is_met(self, value: float) -> bool:
        return value <= self.bound if self.side == "at most" else value >= self.bound


def at_most(bound: float | Fraction) -> Target:
    return Target("at most", bound)


def at_least(bound: float | Fraction) -> Target:
    return Target("at least", bound)


@dataclass(frozen=True)
class Row:
    """A target is for the ratio if the row is `against` something, and else for Liaison's figure."""

    part: str
    work: str
    unit: str = ""
    liaison: float | None = None
    against: str | None = None
    peer: float | None = None
    ratio: float | None = None
    target: str | None = None
    met: bool | None = None


class Report:
    """The file, if there is one, is written after every row."""

    def __init__(self, file: Path | None) -> None:
        self.part = ""
        self._file = file
        self._rows: list[Row] = []

    def add(
        self,
        work: str,
        unit: str,
        liaison: float,
        target: Target | None = None,
        against: tuple[str, float | None] | None = None,
    ) -> None:
        """`against` is a name and its figure, which is None if it was not measured."""
        name, peer = against or (None, None)
        ratio = liaison / peer if peer else None
        judged = ratio if against else liaison
        wanted = f"{target.side} {target.bound}" if target else None
        met = target.is_met(judged) if target and judged is not None else None
        self._keep(Row(self.part, work, unit, liaison, name, peer, ratio, wanted, met))

    def failed(self, error: BaseException) -> None:
        self._keep(Row(self.part, f"Failed: {error!r:.300}", met=False))

    def print(self) -> None:
        print("| Part | Work | Unit | Liaison | Against | | Ratio | Target | Met |")
        print("|---|---|---|--:|--:|---|--:|---|---|")
        for it in self._rows:
            cells = [it.part, it.work, it.unit, figure(it.liaison), figure(it.peer)]
            cells += [it.against or "", _ratio(it.ratio), it.target or ""]
            cells.append({True: "yes", False: "no", None: ""}[it.met])
            print("|", " | ".join(cells), "|")

    def _keep(self, row: Row) -> None:
        self._rows.append(row)
        if self._file:
            rows = [asdict(it) for it in self._rows]
            self._file.write_text(json.dumps(rows, indent=2) + "\n")


def figure(value: float | None) -> str:
    if value is None:
        return ""
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"


def _ratio(value: float | None) -> str:
    return f"1/{1 / value:.1f}" if value and value < 0.4 else figure(value)
