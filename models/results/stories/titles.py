"""A short title for each story: its key phrases, in the text's own spelling."""

from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np
from jaxtyping import Float, Int

from stickzoo.data import Phrase, Transcripts, has_frequencies, key_phrases

_MOST_WORDS = 6
_ENOUGH_WORDS = 3  # in two phrases; a third would make the title a list
_MOST_PHRASES = 3
_WEAKEST = 0.3  # of the first phrase's score
_TRUST = (1.0, 0.75, 0.5)  # by a phrase's doubt
_OPENING = 5.0  # how much more the first sentence counts, since it says what is to come
_AND = {
    "ca": "i", "cs": "a", "da": "og", "de": "und", "en": "and", "es": "y", "fi": "ja", "fr": "et", "hu": "és",
    "id": "dan", "it": "e", "nl": "en", "no": "og", "pl": "i", "pt": "e", "ro": "și", "ru": "и", "sv": "och",
    "tr": "ve",
}  # fmt: skip
_UNSPACED = ("ja", "th", "zh")

Stems = tuple[str, ...]


def titles(
    text: Transcripts, story: Int[np.ndarray, " sentence"], circle: Int[np.ndarray, " story"], key_words: Sequence[str]
) -> list[str]:
    """Each tells a story from the others of its `circle`. Where there are no phrases, its first key words stand in."""
    lexicon = text.data._lexicon
    found = [", ".join(words.split(", ")[:_MOST_PHRASES]) for words in key_words]
    if lexicon is None or lexicon.language in _UNSPACED or text.data._details is None:
        return found
    position = np.arange(len(story)) - np.searchsorted(story, story)
    emphasis = 1 + _OPENING * np.exp(-position / 3)
    weights = _word_weights(text, story, circle, emphasis)
    for speech in text.speeches:
        phrases = key_phrases(speech.texts, lexicon)
        uses = Counter(phrase.stems for own in phrases for phrase in own)
        told = defaultdict[int, list[tuple[Phrase, float]]](list)
        for own, number, stress in zip(phrases, story[speech.rows].tolist(), emphasis[speech.rows], strict=True):
            told[number] += [(phrase, stress) for phrase in own if _stands_alone(phrase, uses)]
        for number, candidates in told.items():
            chosen = _chosen(candidates, weights[number]) or found[number].split(", ")
            found[number] = _joined(chosen, _AND.get(lexicon.language))
    return found


def peers_and_users(
    own: Int[np.ndarray, " cell"], word: Int[np.ndarray, " cell"], circle: Int[np.ndarray, " story"]
) -> tuple[Int[np.ndarray, " cell"], Int[np.ndarray, " cell"]]:
    """For each word of each story: how many stories are in its `own` circle, and how many of those use the word."""
    _, cell, users = np.unique(own * (word.max(initial=0) + 1) + word, return_inverse=True, return_counts=True)
    return np.bincount(circle)[own], users[cell]


def _word_weights(
    text: Transcripts,
    story: Int[np.ndarray, " sentence"],
    circle: Int[np.ndarray, " story"],
    emphasis: Float[np.ndarray, " sentence"],
) -> list[dict[str, float]]:
    """For each story: how much it says a word, by how rare that is in the other stories and in the language."""
    stories = int(story.max()) + 1
    size = max(len(text.vocabulary), 1)
    cells, cell = np.unique(story[text.sentence] * size + text.words, return_inverse=True)
    owner, word = np.divmod(cells, size)
    peers, users = peers_and_users(circle[owner], word, circle)
    weight = np.bincount(cell, emphasis[text.sentence]) * np.log(1 + peers / users)
    if has_frequencies(text.data._lexicon):
        weight *= np.log1p(0.003 / np.maximum(text.general[word], 1e-4))
    found: list[dict[str, float]] = [{} for _ in range(stories)]
    for number, stem, value in zip(owner.tolist(), word.tolist(), weight.tolist(), strict=True):
        found[number][text.vocabulary[stem]] = value
    return found


def _stands_alone(phrase: Phrase, uses: Counter[Stems]) -> bool:
    """Some words in the middle of a run may meet by chance, unless they do so again."""
    return phrase.doubt < 2 or uses[phrase.stems] > 1


def _chosen(candidates: Sequence[tuple[Phrase, float]], weights: dict[str, float]) -> list[str]:
    """The best phrases that share no word."""
    forms = defaultdict[Stems, Counter[str]](Counter)
    said = Counter[Stems]()
    alone = Counter[str]()
    for phrase, stress in candidates:
        forms[phrase.stems][phrase.spelling] += _TRUST[phrase.doubt]  # type: ignore[assignment]
        said[phrase.stems] += stress * _TRUST[phrase.doubt]  # type: ignore[assignment]
        alone[phrase.stems[0]] += stress * (len(phrase.stems) == 1)  # type: ignore[assignment]

    def score(stems: Stems) -> float:
        """Its words' weights, each as far as the story says the word in this phrase."""
        shares = (min(said[stems] / max(alone[stem], 1), 1) ** 0.5 for stem in stems)
        return float(sum(weights.get(stem, 0) * share for stem, share in zip(stems, shares, strict=True)))

    ranked = sorted(said, key=score, reverse=True)
    chosen: list[Stems] = []
    for stems in ranked:
        used = [stem for earlier in chosen for stem in earlier]
        is_full = len(chosen) == _MOST_PHRASES or (len(chosen) > 1 and len(used) >= _ENOUGH_WORDS)
        if is_full or score(stems) < _WEAKEST * score(ranked[0]):
            break
        if len({*used, *stems}) == len(used) + len(stems) <= _MOST_WORDS:
            chosen.append(stems)
    return [forms[stems].most_common(1)[0][0] for stems in chosen]


def _joined(phrases: Sequence[str], conjunction: str | None) -> str:
    *earlier, last = phrases
    title = f"{', '.join(earlier)} {conjunction} {last}" if earlier and conjunction else ", ".join(phrases)
    return title[:1].upper() + title[1:] if title.partition(" ")[0].islower() else title
