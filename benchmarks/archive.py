"""How `stickzoo label` scales with an archive: the time and peak memory of whole processes, on Linux or macOS.

python benchmarks/archive.py CORPORA [--sizes 1000,10000] [--fit show] [--form files] [--out csv] [--chapters]
"""

import argparse
import os
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from corpora import find

TAUGHT = 5  # interviews
NEW_WORDS = 20  # in each copy, since a real archive's vocabulary grows with it
FITS = {
    "show": "teach past.csv --save fit.nc",
    "chapters": "segment past.csv --save fit.nc",
    "news": "segment --example --save fit.nc",
    "lda": "fit lda past.csv --set clusters=10 --set method=cvb --out fit.nc",
}


def copies(interviews: pd.DataFrame, count: int) -> Iterator[pd.DataFrame]:
    """The interviews in turn, each with a name and a few invented words of its own, and times at a usual pace."""
    rng = np.random.default_rng(0)
    starts = interviews["text"].str.count(" ").add(1).groupby(interviews["transcript"]).shift(fill_value=0) / 2.5
    timed = interviews.assign(start=starts.groupby(interviews["transcript"]).cumsum().round(1))
    originals = [rows[["text", "speaker", "start"]] for _, rows in timed.groupby("transcript")]
    for number in range(count):
        rows = originals[number % len(originals)]
        texts = rows["text"].tolist()
        for place in rng.choice(len(texts), NEW_WORDS):
            texts[place] += " " + bytes(rng.integers(97, 123, 8).tolist()).decode()
        yield rows.assign(text=texts, transcript=f"interview{number}")


def written(interviews: pd.DataFrame, count: int, form: str, folder: Path) -> str:
    """Write an archive as a folder of files or as one table, and give its name."""
    archive = folder / (f"files{count}" if form == "files" else f"table{count}.csv")
    if form == "files":
        archive.mkdir()
    for number, rows in enumerate(copies(interviews, count)):
        if form == "files":
            rows.drop(columns="transcript").to_csv(archive / f"interview{number}.csv", index=False)
        else:
            rows.to_csv(archive, mode="a", header=not number, index=False)
    return archive.name


def measured(command: str, folder: Path) -> dict[str, float]:
    arguments = [sys.executable, "-m", "stickzoo", *command.split()]
    began = time.perf_counter()
    with (folder / "log.txt").open("w") as log:
        child = subprocess.Popen(arguments, cwd=folder, stdout=log, stderr=log)
        _, status, usage = os.wait4(child.pid, 0)
    if status:
        sys.exit((folder / "log.txt").read_text()[-2000:])
    peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return {"wall_s": time.perf_counter() - began, "cpu_s": usage.ru_utime + usage.ru_stime, "peak_mb": peak / 1e6}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path)
    parser.add_argument("--sizes", default="1000,10000", help="numbers of interviews")
    parser.add_argument("--fit", choices=FITS, default="show")
    parser.add_argument("--form", choices=["files", "table"], default="files")
    parser.add_argument("--out", choices=["csv", "json"], default="csv")
    parser.add_argument("--chapters", action="store_true")
    options = parser.parse_args()

    interviews = pd.read_csv(find(options.corpora, "interviews.csv.gz"), keep_default_na=False)
    found = {}
    with TemporaryDirectory() as name:
        folder = Path(name)
        past = interviews["transcript"].isin(interviews["transcript"].unique()[:TAUGHT])
        interviews[past].to_csv(folder / "past.csv", index=False)
        measured(FITS[options.fit], folder)

        def labelling(count: int) -> dict[str, float]:
            archive = written(interviews, count, options.form, folder)
            chapters = f" --chapters chapters{count}/" * options.chapters
            return measured(f"label fit.nc {archive} --out labels.{options.out}{chapters}", folder)

        labelling(interviews["transcript"].nunique())  # so that compiling does not flatter the ratios
        for count in map(int, options.sizes.split(",")):
            found[count] = labelling(count)
            print(count, {name: round(x, 1) for name, x in found[count].items()}, flush=True)
    table = pd.DataFrame(found).T
    table.loc["ratio"] = table.iloc[-1] / table.iloc[0]
    print(table.round(2).to_string())


if __name__ == "__main__":
    main()
