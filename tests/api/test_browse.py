"""Topics as people read them."""

import numpy as np
import pytest
from typer.testing import CliRunner

import stickzoo as sz
from stickzoo._cli import app

pytestmark = pytest.mark.filterwarnings("ignore::stickzoo.Notice")
TEXTS = ["Goats graze happily <script>alert(1)</script> & more."] * 12 + ["Economies borrow money."] * 6 + ["And so?"]


@pytest.fixture(scope="module")
def fit():
    with pytest.warns(sz.Notice, match="1 document.* no words"):
        return sz.LDA(2, weights=sz.Dirichlet([0.3, 0.1])).fit(TEXTS, draws=20)


def test_a_document_without_words_is_flagged_and_has_the_priors_shares(fit):
    assert fit.labels()["empty"].tolist() == [False] * 18 + [True]
    np.testing.assert_allclose(fit.probabilities().iloc[-1], [0.75, 0.25], rtol=1e-5)
    np.testing.assert_allclose(fit.probabilities(["Goats.", "Unheard zebras."]).iloc[-1], [0.75, 0.25], rtol=1e-5)


def test_tables_have_whole_words(fit):
    assert set(fit.top_words(3)["word"]) == {"goats", "graze", "happily", "economies", "borrow", "money"}
    assert "economi" in fit.topics()
    assert fit.topics(whole_words=True)["economies"].equals(fit.topics()["economi"])
    assert fit.labels(level=1)["spelling"][2] == "happily"


def test_the_page_has_every_topic_and_keeps_text_as_text(fit, tmp_path):
    fit.save(tmp_path / "fit.nc")
    done = CliRunner().invoke(app, ["browse", str(tmp_path / "fit.nc"), "--out", str(tmp_path / "topics.html")])
    assert done.exit_code == 0, done.output
    page = (tmp_path / "topics.html").read_text(encoding="utf-8")
    first, second = page.split('<section id="topic-')[1:]
    assert "<td>happily</td>" in first
    assert "Economies borrow money." in second
    assert "&lt;script&gt;" in first
    assert "<script" not in page
