"""How long a large CSV file takes to become the matrix and the labels of a fit, and in how much memory.

python tests/benchmarks/tables.py [ROWS]     a million by default
"""

import multiprocessing
import resource
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from numeric.inputs.columns import TableError
from numeric.tables.formats import read_table
from numeric.tables.rows import Request
from numeric.tables.samples import Choice, read_sample


def write_tables(folder, count):
    """Ten columns of numbers, one of text, and a label."""
    generator = np.random.default_rng(0)
    columns = [map("{:.6f}".format, each) for each in generator.normal(size=(10, count))]
    columns += [generator.choice(words, count) for words in (["north", "south", "east"], ["yes", "no"])]
    header = ",".join([*(f"x{place}" for place in range(10)), "region", "y"])
    clean = "\n".join([header, *map(",".join, zip(*columns, strict=True)), ""])
    last = "1," * 9 + "{},east,no\n"
    forms = {
        "commas": clean,
        "semicolons and decimal commas": clean.replace(",", ";").replace(".", ","),
        "a typing error in the last row": clean + last.format("1.2x"),
        "an empty cell, dropped": clean + last.format(""),
    }
    for name, text in forms.items():
        (folder / name).write_text(text)


def load(path):
    start, notes = time.perf_counter(), []
    choice = Choice("y", with_text=True, drop_missing="dropped" in path.name)
    try:
        table = read_table(path, Request(["y"]), notes.append)
        outcome = "{:,} by {}".format(*read_sample(table, choice, notes.append).features.matrix.shape)
    except TableError as error:
        outcome = error
    seconds, peak = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10
    print(f"| {path.name} | {path.stat().st_size >> 20} MB | {seconds:.1f} s | {peak} MB | {outcome} |")


def apart(function, *arguments):
    """In a process of its own, so that the peak of memory is its own too."""
    process = multiprocessing.get_context("spawn").Process(target=function, args=arguments)
    process.start()
    process.join()


if __name__ == "__main__":
    print("| Table | File | Time | Peak memory | Result |\n" + "|---" * 5 + "|", flush=True)
    with tempfile.TemporaryDirectory() as folder:
        apart(write_tables, Path(folder), int(sys.argv[1]) if sys.argv[1:] else 1_000_000)
        for path in sorted(Path(folder).iterdir()):
            apart(load, path)
