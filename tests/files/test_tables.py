import csv

import numpy as np

from pcnn_desktop.core.table import Table
from pcnn_desktop.files.tables import write_csv


def test_text_stays_text_and_numbers_stay_numbers(tmp_path):
    row = ("=A1", " @x", "-2+3", 'Größe, "µm"\n2', -2, -0.1 - 0.2, np.float32(1.5), 1e-12, np.nan, None)
    write_csv(tmp_path / "a.csv", Table(("+", *"bcdefghij"), [row]))
    assert (tmp_path / "a.csv").read_bytes().startswith(b"\xef\xbb\xbf'+,b")
    with (tmp_path / "a.csv").open(encoding="utf-8-sig", newline="") as file:
        written = list(csv.reader(file))[1]
    assert written == ["'=A1", "' @x", "'-2+3", 'Größe, "µm"\n2', "-2", "-0.3", "1.5", "1e-12", "", ""]
