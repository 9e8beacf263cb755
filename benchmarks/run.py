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
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import click
import numpy as np
import pandas
import psutil
from jobs import JOBS
from matplotlib.figure import Figure
from optimum import suboptimality
from problems import classes, responses

import marginlab as ml
from marginlab.data.tabulation import Table
from marginlab.figures import save, style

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


COMMANDS = (
    "--help",
    "compare overlapping",
    "compare breast-cancer",
    "derive penalised",
    "verify {examples}/my_forms.py:my_primal --against penalised",
    "report mixture --out report.html",
    "gallery --out gallery",
)


def other_timings(folder):
    """Whole commands, and functions that have no peer."""

    def command(*words):
        run = partial(subprocess.run, [sys.executable, *words], check=True, capture_output=True)
        return quickest(partial(run, cwd=folder))

    yield "python -c 'import cvxpy'", command("-c", "import cvxpy")
    examples = Path(__file__).resolve().parent.parent / "examples"
    for line in COMMANDS:
        words = [word.format(examples=examples) for word in line.split()]
        yield "marginlab " + line.replace("{examples}/", ""), command("-m", "marginlab", *words)
    file = f"{folder}/classes.csv"
    np.savetxt(file, np.column_stack(classes(100_000, 20)), delimiter=",", fmt="%.6g")
    yield "load, a CSV file of 100,000×21", quickest(partial(ml.load, file))
    yield "pandas.read_csv, the same", quickest(partial(pandas.read_csv, file))
    fits = {
        "penalised, breast-cancer (569×30)": ml.solve("penalised", ml.load("breast-cancer")),
        "penalised, 5,000×50": ml.solve("penalised", *classes(5000, 50)),
        "huber, 5,000×50": ml.solve("huber", *responses(5000, 50), delta=1.345),
    }
    for name, fit in fits.items():
        assert ml.prove(fit).holds
        yield f"prove {name}", quickest(partial(ml.prove, fit))


@style.styled
def draw_scaling(rows, path):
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
@click.option("--limit", default=150, help="Seconds after which a contender is stopped.")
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
        with TemporaryDirectory() as folder:
            what, seconds = zip(*other_timings(folder), strict=True)
        click.echo(Table({"job": what, "seconds": seconds}, formats=FORMATS).markdown())
    if plot:
        draw_scaling(rows, plot)


if __name__ == "__main__":
    main()
