"""Times sparsewarp's CPU path and its peers. `cargo xtask bench` starts this."""

import itertools
import os
import sys
import warnings
from importlib import metadata
from pathlib import Path

from options import Options, parse


def set_environment(threads: int) -> None:
    """Libraries read this as they load, so it comes before they are imported."""
    for library in ("RAYON", "OMP", "OPENBLAS", "MKL", "NUMBA"):
        os.environ[f"{library}_NUM_THREADS"] = str(threads)
    # Several OpenMP runtimes are loaded at once, and one that spins would starve the next.
    os.environ["OMP_WAIT_POLICY"] = "passive"
    # These would keep OpenBLAS from the best kernels for this processor.
    for override in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"):
        os.environ.pop(override, None)


def compare(options: Options) -> str | None:
    """Prints the table, and gives a complaint if there is one."""
    import analysis_jobs
    import completion_jobs
    import contest
    import file_jobs
    import gap
    import graph_jobs
    import mri_jobs
    import regression_jobs
    import report
    import sensing_jobs

    if options.gap and (lacking := [it for it in gap.PROGRAMS if not (options.gap / it).exists()]):
        return f"{options.gap} lacks {', '.join(lacking)}: run `make` there"
    kinds = (graph_jobs, analysis_jobs, sensing_jobs, regression_jobs, completion_jobs, mri_jobs)
    every_job = itertools.chain.from_iterable(kind.jobs(options) for kind in (*kinds, file_jobs))
    chosen = (
        (name, make)
        for name, make in every_job
        if not options.filters or any(wanted.search(name) for wanted in options.filters)
    )
    if options.names_only:
        print(*(name for name, _ in chosen), sep="\n")
        return None

    packages = Path(__file__).with_name("requirements.txt").read_text().split()
    print(", ".join(f"{package} {metadata.version(package)}" for package in packages))
    print(f"{options.threads} threads, seed {options.seed}\n")
    report.print_header()
    results = {}
    for name, make in chosen:
        job = make()
        job.contenders = [
            it for it in job.contenders if it.is_ours or options.peers.search(it.name)
        ]
        results[name] = contest.hold(job, options.turns)
        report.print_job(name, results[name])
    if not results:
        return "no job matches: see --list"
    report.print_footer(results)
    failed = [name for name, rows in results.items() if not all(row.passed for row in rows)]
    return f"answers failed their check in {', '.join(failed)}" if failed else None


if __name__ == "__main__":
    given = parse()
    set_environment(given.threads)
    # Answers are judged outside the solvers, so their own doubts are noise.
    warnings.filterwarnings("ignore", message=".*(converge|prematurely|meaningful)")
    sys.exit(compare(given))
