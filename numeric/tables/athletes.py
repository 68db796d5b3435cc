"""The table that the course works on."""

from __future__ import annotations

import csv
from pathlib import Path

import numpy as np

from numeric.support.arrays import Array

ATHLETES = Path(__file__).with_name("ais.csv")


def load_athletes() -> dict[str, Array]:
    """202 athletes of the Australian Institute of Sport, as a dict: 11 measurements, "sex" and "sport".

    Collected by R. D. Telford and R. B. Cunningham (Medicine and Science in Sports and Exercise 23, 1991,
    788–794). This copy is the `ais` table of R's DAAG package.
    """
    rows = csv.reader(ATHLETES.read_text("utf-8").splitlines())
    return {
        name: np.array(cells, dtype=str if name in ("sex", "sport") else float)
        for name, *cells in zip(*rows, strict=True)
    }
