"""Time marginlab and its peers on the same data, and print Markdown tables.

    uv run --group peers python benchmarks/run.py [JOB ...] [--plot docs/scaling.png]

Each contender has a process of its own, and only one runs at a time.
"""

import multiprocessing
import resource
import subprocess
import sys
import time
import warnings

from tempfile import TemporaryDirectory

import click
import numpy as np
import pandas
import psutil
from jobs import JOBS
from optimum import suboptimality
from problems import classes

import marginlab as ml
from marginlab.data.tabulation import Table

ENOUGH = 3.0  # seconds of repeats, of which the quickest counts
COLUMNS = ("job", "size", "who", "seconds", "× ours", "peak MB", "suboptimality")
FORMATS = {"seconds": ".3g", "× ours": ".1f", "peak MB": ".0f", "suboptimality": ".0e"}


def quickest(work):
    times = []
    while sum(times) < ENOUGH:
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def measure(name, who, pipe):
    """Seconds, the peak memory above what the data and the imports take, and suboptimality."""
    warnings.simplefilter("ignore")
    job = JOBS[name]
    run, (n, p) = job.contenders[who], job.shape
    X, y = job.data(n, p)
    few = min(n // 4, 2600)  # enough to load and compile whatever it needs
    run(X[:few], y[:few])
    before, start = psutil.Process().memory_info().rss, time.perf_counter()
    answer = run(X, y)
    seconds = time.perf_counter() - start
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 - before
    if seconds < ENOUGH:
        seconds = min(seconds, quickest(lambda: run(X, y)))
    pipe.send((seconds, max(peak, 0) / 1e6, suboptimality(job, answer, X, y)))


def contest(name, limit):
    job, ours = JOBS[name], None
    for who in job.contenders:
        here, there = multiprocessing.Pipe()
        process = multiprocessing.get_context("spawn").Process(
            target=measure, args=(name, who, there)
        )
        process.start()
        process.join(limit)
        stopped = f"over {limit}" if process.is_alive() else "failed"
        seconds, peak, excess = here.recv() if here.poll() else (stopped, None, None)
        process.kill()
        ours = ours or seconds
        ratio = seconds / ours if isinstance(seconds, float) and who != "marginlab" else None
        yield name, "{:,}×{:,}".format(*job.shape), who, seconds, ratio, peak, excess


def other_timings():
    """Whole commands, and the proofs, which have no peer."""
    for words in ("-c|import cvxpy", "-m|marginlab|--help", "-m|marginlab|compare|overlapping"):
        command = [sys.executable, *words.split("|")]
        seconds = quickest(lambda c=command: subprocess.run(c, check=True, capture_output=True))
        yield " ".join(["python", *command[1:]]), seconds
    with TemporaryDirectory() as folder:
        file = f"{folder}/classes.csv"
        np.savetxt(file, np.column_stack(classes(100_000, 20)), delimiter=",", fmt="%.6g")
        yield "ml.load, a 100,000×21 CSV file", quickest(lambda: ml.load(file))
        yield "pandas.read_csv, the same", quickest(lambda: pandas.read_csv(file))
    for name, data in [
        ("breast-cancer", [ml.load("breast-cancer")]),
        ("5,000×50", classes(5000, 50)),
    ]:
        fit = ml.solve("penalised", *data)
        yield (
            f"prove penalised, {name}",
            quickest(lambda fit=fit: ml.prove(fit).holds or sys.exit(1)),
        )


def draw_scaling(rows, path):
    from matplotlib.figure import Figure

    from marginlab.figures import save, style

    with style.styled:
        figure = Figure((9, 3.6), layout="constrained")
        for ax, column, title in zip(
            figure.subplots(1, 2), (3, 5), ("seconds", "peak MB"), strict=True
        ):
            for index, form in enumerate(("penalised", "huber")):
                mine = [row for row in rows if row[0].removeprefix(f"{form}-").isdigit()]
                sizes, values = (
                    [JOBS[row[0]].shape[0] for row in mine],
                    [row[column] for row in mine],
                )
                ax.loglog(sizes, values, marker="o^"[index], label=form, **style.line_style(index))
            guide = (1.6e-4, "the data") if column == 5 else (values[-1] / sizes[-1], "linear in n")
            ax.loglog(sizes, [guide[0] * n for n in sizes], color=style.FAINT, label=guide[1])
            ax.set(xlabel="rows, with 20 features", ylabel=title)
            style.log_ticks(ax.xaxis)
            style.log_ticks(ax.yaxis)
            ax.legend()
    save(figure, path, small=True)


@click.command(help=__doc__)
@click.argument("names", nargs=-1, type=click.Choice([*JOBS, "other"]), metavar="[JOB ...]")
@click.option("--limit", default=240, help="Seconds after which a contender is stopped.")
@click.option("--plot", help="Draw the scaling jobs in this file.")
def main(names, limit, plot):
    rows = []
    for name in (name for name in JOBS if name in names or not names):
        for row in contest(name, limit):
            click.echo(row, err=True)
            rows.append(row)
    if rows:
        columns = dict(zip(COLUMNS, zip(*rows, strict=True), strict=True))
        click.echo(Table(columns, formats=FORMATS).markdown())
    if "other" in names or not names:
        what, seconds = zip(*other_timings(), strict=True)
        click.echo(Table({"job": what, "seconds": seconds}, formats=FORMATS).markdown())
    if plot:
        draw_scaling(rows, plot)


if __name__ == "__main__":
    main()
