"""Seeded properties of the DoS parser, on strings deeper than those that are listed."""

import numpy as np
import pytest

import stickzoo as sz
from stickzoo.models.dos.grammar import parse


def random_parts(rng):
    """A grammatical string as lists of tokens. The components' part comes first, and then each level's."""
    depth = rng.integers(2, 7)

    def letters(count):
        return [str(letter) for letter in rng.choice([*"FGC"], count, p=rng.dirichlet([1, 0.5, 1]))]

    def weights(level):
        if rng.random() < 0.3:
            return ["N"]
        return [*letters(depth - level), str(rng.choice(["P", "NP"])), *"S" * rng.integers(2)]

    return [["C", *letters(depth - 1)], *map(weights, range(1, depth + 1))]


def spelt(parts):
    return ";".join(map("-".join, parts))


def first_broken_rule(parts):
    """The four rules of docs/dos.md, written again on the tokens."""
    depth = len(parts) - 1
    above = [parts[0][1:], *([x for x in part if x in ("F", "G", "C")] for part in parts[1:])]
    used = {depth - i for letters in above for i, letter in enumerate(reversed(letters)) if letter == "C"}
    unclustered = {level for level in range(1, depth + 1) if parts[level] == ["N"]}
    broken = [
        1 in unclustered,
        bool(used & unclustered),
        any(set(letters[letters.index("G") :]) != {"G"} for letters in above if "G" in letters),
        bool(set(range(2, depth + 1)) - unclustered - used),
    ]
    return broken.index(True) + 1 if any(broken) else None


def test_a_string_is_coherent_exactly_if_it_breaks_no_rule():
    rng, seen = np.random.default_rng(0), set()
    for _ in range(2000):
        text = spelt(parts := random_parts(rng))
        assert str(parse(text)) == text
        seen.add(rule := first_broken_rule(parts))
        if rule:
            with pytest.raises(sz.InputError, match=f"rule {rule},"):
                sz.DoS(text)
        else:
            dos = sz.DoS(text)
            assert (dos, dos.levels, sz.DoS(dos)) == (text, len(parts) - 1, dos)
            assert dos.explain()
            assert dos.diagram()
    assert seen == {None, 1, 2, 3, 4}


def test_case_spaces_and_the_kind_of_dash_change_nothing():
    rng = np.random.default_rng(1)
    for _ in range(300):
        text = spelt(random_parts(rng))
        dash = rng.choice(["-", "\N{EN DASH}", "\N{EM DASH}", "\N{NON-BREAKING HYPHEN}"])
        gaps = rng.choice(["", "", " ", "\t", "\n", "\N{NO-BREAK SPACE}"], len(text))
        typed = "".join(gap + (c.lower() if rng.random() < 0.5 else c) for gap, c in zip(gaps, text, strict=True))
        assert parse(typed.replace("-", dash)) == parse(text)


def test_any_text_is_refused_or_has_a_standard_spelling():
    rng, outcomes = np.random.default_rng(2), set()
    pieces = ["C", "F", "G", "N", "P", "NP", "S", "-", "-", ";", ";", "", " ", "x", "ß", "(", "*", "\\", "\0", "{2}"]
    for _ in range(3000):
        text = spelt(random_parts(rng))
        start = rng.integers(len(text))
        text = text[:start] + "".join(rng.choice(pieces, rng.integers(3))) + text[start + rng.integers(4) :]
        try:
            parts = parse(text)
        except sz.InputError:
            outcomes.add("refused")
        else:
            outcomes.add(parse(str(parts)) == parts)
    assert outcomes == {True, "refused"}
