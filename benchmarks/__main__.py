"""Time tdalab and its peers, and print Markdown: ``python -m benchmarks [SUITE ...]``."""

import argparse
import re
from importlib import import_module
from pathlib import Path

from benchmarks.harness import Row

HEADER = ("Feature", "Input", "tdalab", "Peak MB", "Fastest peer", "Its time", "Ratio", "Quality")


def find_suites() -> list[str]:
    """Return the modules that define ``run_suite``, without importing them or their peers."""
    return [
        path.stem
        for path in sorted(Path(__file__).parent.glob("*.py"))
        if re.search(r"^def run_suite\(", path.read_text("utf-8"), re.MULTILINE)
    ]


def _format_duration(seconds: float) -> str:
    if seconds < 1e-3:
        return f"{seconds * 1e6:.0f} µs"
    return f"{seconds * 1e3:.3g} ms" if seconds < 0.9995 else f"{seconds:.3g} s"


def _format_cells(row: Row) -> tuple[str, ...]:
    memory = "" if row.timing.megabytes is None else f"{row.timing.megabytes:.0f}"
    peer_cells = ("", "")
    if row.peer_timing:
        ratio = row.peer_timing.seconds / row.timing.seconds
        decimals = 0 if ratio >= 10 else 1
        peer_cells = (_format_duration(row.peer_timing.seconds), f"{ratio:.{decimals}f}×")
    duration = _format_duration(row.timing.seconds)
    return (row.feature, row.case, duration, memory, row.peer_name, *peer_cells, row.quality)


def _print_cells(cells: tuple[str, ...]) -> None:
    print("| " + " | ".join(cells) + " |", flush=True)


def print_suite(suite: str, full: bool) -> None:
    """Run `suite`, and print its rows as a Markdown table."""
    print(f"\n### {suite}\n")
    _print_cells(HEADER)
    _print_cells(("---",) * len(HEADER))
    for row in import_module(f"benchmarks.{suite}").run_suite(full):
        _print_cells(_format_cells(row))


def main() -> None:
    """Run the suites named on the command line, or all of them."""
    suites = find_suites()
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument(
        "suites", nargs="*", choices=suites, metavar="SUITE", help=", ".join(suites)
    )
    parser.add_argument("--full", action="store_true", help="add the cases where peers are slow")
    arguments = parser.parse_args()
    for suite in arguments.suites or suites:
        print_suite(suite, arguments.full)


if __name__ == "__main__":
    main()
