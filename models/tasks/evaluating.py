"""A result, scored against known stories."""

from typing import Any

import numpy as np
import pandas as pd

from stickzoo.data import (
    InputError,
    as_paths,
    chapter_files,
    chaptered_table,
    list_files,
    notify,
    paired,
    stories_at,
)
from stickzoo.evaluation import segmentation_table

from ..results.fit import Fit

Stories = dict[str, pd.DataFrame]  # each transcript's sentences


def evaluate(found: Any, known: Any, *, language: str = "en", encoding: str = "utf-8") -> pd.DataFrame:
    """Score a segmentation against the true stories, beside two baselines that need no model.

    One baseline makes no cuts, and the other cuts evenly into the true number of stories. See docs/measures.md.

    Args:
        found: The segmentation to score: what `segment` returned, a `Fit`, a table of sentences with the column
            `story`, or a file that holds such a table.
        known: The same sentences with their true stories, in any form that `teach` takes. Chapter files alone are
            enough if `found` has each sentence's time.
        language, encoding: The language by which files are split into sentences, and their text encoding.

    Returns:
        A table with the rows `found`, `no cuts` and `even cuts`. `Pk` and `WD` (WindowDiff) are error rates, so lower
        is better. `F1` scores the boundaries, allowing each to be one sentence off. `stories` and `known` are the
        numbers of stories found and true.

    Example:
        >>> import pandas as pd
        >>> import stickzoo as sz
        >>> known = pd.DataFrame({"text": list("abcdefgh"), "story": [0, 0, 0, 0, 1, 1, 1, 1]})
        >>> sz.evaluate(known.assign(story=[0, 0, 0, 1, 1, 1, 1, 1]), known)["F1"].tolist()
        [1.0, 0.0, 1.0]
    """
    ours = _by_transcript(_sentences(found, language, encoding))
    theirs = _known(known, ours, language, encoding)
    if len(ours) == len(theirs) == 1:  # their files may be called anything
        theirs = dict(zip(ours, theirs.values(), strict=True))
    names = [name for name in ours if name in theirs]
    if not names:
        raise InputError(
            f"the result has transcripts such as {next(iter(ours))!r}, and no known stories go by those names; "
            "name the transcripts, or the files of chapters, alike"
        )
    if unmatched := sorted(ours.keys() ^ theirs.keys()):
        notify(f"{len(unmatched)} transcript(s) are on one side only and are left out, such as {unmatched[0]!r}")
    for name in names:
        _check_alike(name, ours[name], theirs[name])
    gold, own = ([side[name]["story"].to_numpy() for name in names] for side in (theirs, ours))
    return segmentation_table(gold, {"found": own})


def _sentences(found: Any, language: str, encoding: str) -> pd.DataFrame:
    table = found.labels(level=2) if isinstance(found, Fit) else found
    if isinstance(table, pd.DataFrame) and {"transcript", "story", "sentences"} <= set(table):  # a row for each story
        table = table.sort_values("story", kind="stable")
        return table.loc[:, ["transcript", "story"]].iloc[np.repeat(np.arange(len(table)), table["sentences"])]
    return chaptered_table(table, language, encoding)


def _known(known: Any, ours: Stories, language: str, encoding: str) -> Stories:
    if not isinstance(known, pd.DataFrame):
        paths = as_paths(known)
        files = chapter_files(paths, encoding)
        if files and set(list_files(paths)) <= set(files):
            if any("text" not in rows for rows in ours.values()):
                raise InputError(
                    "chapters need each sentence's time; name the transcripts that they stand beside, or give a fit"
                )
            chapters = paired(files, dict.fromkeys(ours), paths, encoding)
            return {name: ours[name].assign(story=stories_at(ours[name], own)) for name, own in chapters.items()}
    return _by_transcript(chaptered_table(known, language, encoding))


def _by_transcript(table: pd.DataFrame) -> Stories:
    return {str(name): rows for name, rows in table.groupby("transcript", sort=False)}


def _check_alike(name: str, ours: pd.DataFrame, theirs: pd.DataFrame) -> None:
    advice = "segment the file that has the known stories"
    if len(ours) != len(theirs):
        raise InputError(
            f"transcript {name} has {len(ours)} sentences in the result, but has {len(theirs)} known; {advice}"
        )
    if "text" in ours:
        # A CSV puts an apostrophe before what a spreadsheet would run.
        first, second = (side["text"].str.replace(r"\W", "", regex=True).to_numpy() for side in (ours, theirs))
        if np.mean(first == second) < 0.5:
            raise InputError(f"transcript {name} has other sentences in the result than in the known stories; {advice}")
