"""The table of results, in Markdown."""

import math
import statistics

from contest import Result

COLUMNS = {
    "Job": 29,
    "Contender": 22,
    "Build": 8,
    "Prepare": 8,
    "First": 8,
    "Median": 8,
    "Calls": 5,
    "Ratio": 7,
    "Peak MB": 7,
    "Setting": 7,
    "Error": 14,
    "First ratio": 11,
}
LEGEND = """
Times are seconds. Build: arrays into the contender's own structure. First: the median of calls on
an input just built, ours each in a new process. Median: that of repeated calls. Prepare: their
difference. Ratio and First ratio: a peer's time over our least, so above 1 we are faster. Setting:
the cheapest tolerance or count whose answer passes. Error: by the job's judge, or else the relative
difference from our answer."""
SEARCHES = ("bfs", "sssp", "components")


def print_row(cells: list[str]) -> None:
    """Names go to the left of their column, and numbers to the right."""
    padded = [
        cell.ljust(width) if column < 2 else cell.rjust(width)
        for column, (cell, width) in enumerate(zip(cells, COLUMNS.values(), strict=True))
    ]
    print("|", " | ".join(padded), "|", flush=True)


def print_header() -> None:
    """Starts the table."""
    print_row(list(COLUMNS))
    print_row(["-" * width for width in COLUMNS.values()])


def shown(value: float | None, form: str) -> str:
    """An empty cell for a missing value."""
    return "" if value is None or math.isnan(value) else format(value, form)


def ratios(result: Result, results: list[Result]) -> tuple[float, float]:
    """How many times faster our fastest right answer came, in first calls and in repeated ones."""
    ours = [each for each in results if each.contender.is_ours and each.passed]
    if result.contender.is_ours or not ours:
        return math.nan, math.nan
    return (
        result.first / min(each.first for each in ours),
        result.repeated / min(each.repeated for each in ours),
    )


def print_job(name: str, results: list[Result]) -> None:
    """A row for each contender."""
    for result in results:
        preparing = max(result.first - result.repeated, 0) if result.repeated_calls else None
        times = [result.build_seconds, preparing, result.first, result.repeated]
        first_ratio, repeated_ratio = ratios(result, results)
        print_row(
            [
                name if result is results[0] else "",
                result.contender.name,
                *(shown(seconds, ".3g") for seconds in times),
                str(len(result.repeated_calls) or 1),
                shown(repeated_ratio, ".2f"),
                shown(result.peak_bytes and result.peak_bytes / 1e6, ".0f"),
                shown(result.setting, ".3g"),
                shown(result.error, ".2g") + ("" if result.passed else " FAILED"),
                shown(first_ratio, ".2f"),
            ]
        )


def print_footer(jobs: dict[str, list[Result]]) -> None:
    """Says what the columns mean, and sums up the searches against GAP."""
    print(LEGEND)
    leads = [
        ratios(result, results)[0]
        for name, results in jobs.items()
        for result in results
        if name.endswith(SEARCHES) and result.contender.name.startswith("GAP")
    ]
    if leads and min(leads) > 0:
        mean = statistics.geometric_mean(leads)
        print(f"\nFirst BFS, shortest paths and components against GAP: geometric mean {mean:.2f}")
