"""One page on which to browse a fit's topics."""

import os
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from stickzoo.data import InputError, check_writable, replacing
from stickzoo.evaluation import colour
from stickzoo.models import Fit

from ._report import PAGES

_WORDS = 15
_DOCUMENTS = 5
_NEIGHBOURS = 3
_OPENING, _LONGEST = 240, 5000  # characters of a text that show at once, and that the page holds


def browse(fit: Fit, path: str | os.PathLike[str] = "topics.html") -> Path:
    """Write one HTML page on which to browse a fit's topics. See docs/guides/topics.md.

    The page shows each topic's words, coherence, nearest topics and most typical documents. It needs no network.

    Args:
        fit: A fit whose topics all documents share, such as one of `LDA` or `HDP`.
        path: The file to write.

    Returns:
        The path of the page.

    Example:
        >>> import stickzoo as sz
        >>> fit = sz.LDA(2).fit(["Goats graze on the hill.", "Banks lend money."] * 9, method="cvb")
        >>> "goats" in sz.browse(fit, "topics.html").read_text(encoding="utf-8")
        True
    """
    if not isinstance(fit, Fit):
        raise InputError(f"browse takes a Fit, as a model's fit or sz.load returns it, not {type(fit).__name__}")
    check_writable(page := Path(path))
    documents = fit.best_documents(_DOCUMENTS)
    table = fit.clusters().assign(coherence=fit.coherence(), stability=fit.summary().stability)
    words = fit.top_words(_WORDS)
    roots = fit.topics().to_numpy() ** 0.5
    likeness = roots @ roots.T - 2 * np.eye(len(roots))
    topics = [
        dict(row)
        | {
            "label": label,
            "colour": colour(label),
            "words": list(words[words["label"] == label].itertuples()),
            "nearest": np.argsort(-likeness[label])[: min(_NEIGHBOURS, len(roots) - 1)].tolist(),
            "documents": [_document(own) for _, own in documents[documents["label"] == label].iterrows()],
        }
        for label, row in table.iterrows()
    ]
    content = PAGES.get_template("topics.html.jinja").render(model=fit.model._name, topics=topics, summary=fit)
    with replacing(page) as draft:
        draft.write_text(content, encoding="utf-8")
    return page


def _document(row: pd.Series) -> dict[str, Any]:
    ids = row.drop(["label", "share", "words", "text"], errors="ignore")
    text = row.get("text", "")
    cut = space if (space := text.find(" ", _OPENING, 2 * _OPENING)) > 0 else 2 * _OPENING
    return {
        "name": ", ".join(f"{level} {name}" for level, name in ids.items()),
        "share": row["share"],
        "opening": text[:cut],
        "rest": text[cut:_LONGEST] + " ..." * (len(text) > _LONGEST),
    }
