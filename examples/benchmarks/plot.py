"""Draw τ against documents a second, from the rows of a Markdown table that have both.

python examples/benchmarks/plot.py docs/results.md docs/speed.png
"""

import sys
from pathlib import Path

from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator


def table_rows(text):
    for block in text.split("\n\n"):
        rows = [[cell.strip(" `") for cell in line.strip("|").split("|")] for line in block.splitlines()]
        if rows and {"τ", "documents/s"} <= set(rows[0]):
            return [dict(zip(rows[0], row, strict=True)) for row in rows[2:]]
    raise SystemExit('There is no table with the columns "τ" and "documents/s".')


source, target = sys.argv[1:]
rows = table_rows(Path(source).read_text(encoding="utf-8"))
figure = Figure(figsize=(7, 3.8), layout="constrained")
axes = figure.subplots()
for name in dict.fromkeys(row["path"] for row in rows if row["τ"]):
    own = [row for row in rows if row["path"] == name and row["τ"]]
    points = [(float(row["documents/s"]), float(row["τ"])) for row in own]
    axes.plot(*zip(*points, strict=True), "o-", label=name)
    for row, point in zip(own, points, strict=True):
        axes.annotate(row["products"], point, xytext=(0, 6), textcoords="offset points", ha="center", fontsize=8)
axes.axvline(float(rows[0]["documents/s"]), color="grey", linestyle=":", label="plain BERT-base's speed")
axes.set(xscale="log", xlabel="documents a second", ylabel="Kendall's τ")
axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
axes.xaxis.set_major_formatter("{x:g}")
axes.minorticks_off()
axes.margins(0.08, 0.2)
axes.legend(fontsize=9)
figure.savefig(target, dpi=110)
