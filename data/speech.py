"""What is said in captions, without the repeats, sounds and speakers' names that are shown beside it."""

from collections import Counter
from itertools import pairwise

import regex

from .sentences import gap, tidy

Lines = list[str]

_SOUND = regex.compile(r"\[[^\[\]]*\]:?|^\([\p{Lu} ]+\)|^\([^()]*\)$|[♩-♬]")
_TURN = regex.compile(r"^(?:>>+|\p{Pd}(?!\d))\s*|(?<=\s)>>+\s")
_WORD = r"[\p{L}\p{N}][\p{L}\p{M}\p{N}_.'\N{RIGHT SINGLE QUOTATION MARK}-]{0,19}"
_LABEL = regex.compile(rf"(?=\p{{L}})({_WORD}(?: {_WORD}){{0,2}})(?::(?: |$)|\N{{FULLWIDTH COLON}} ?)")


def spoken(cues: list[Lines]) -> list[Lines]:
    """Each cue's new speech, line by line."""
    cues = [[tidy(_TURN.sub("", tidy(_SOUND.sub(" ", line)))) for line in lines] for lines in _said_once(cues)]
    speakers = _speakers(cues)

    def unlabelled(line: str) -> str:
        return line[found.end() :] if (found := _LABEL.match(line)) and found[1] in speakers else line

    return [[said for line in lines if (said := unlabelled(line))] for lines in cues]


def _speakers(cues: list[Lines]) -> set[str]:
    """Words before a colon are a name if they keep opening cues, or stand in capitals before ordinary text."""
    opening = Counter(found[1] for lines in cues if lines and (found := _LABEL.match(lines[0])))
    names = {
        found[1]
        for lines in cues
        for line in lines
        if (found := _LABEL.match(line)) and found[1].isupper() and not "".join(lines)[found.end() :].isupper()
    }
    names |= {label for label, times in opening.items() if times >= (2 if label.istitle() else max(3, len(cues) / 10))}
    if names or opening.total() >= max(2, len(cues) / 2):  # the file names its speakers, and some speak only once
        names |= {label for label in opening if all(word[0].isupper() or word.isdigit() for word in label.split())}
    return names


def _said_once(cues: list[Lines]) -> list[Lines]:
    """Automatic subtitles scroll or grow, so that cues open with the end of the cue before.

    Speakers repeat themselves too, so repeats are dropped only where the file is full of them.
    """
    fresh = [*cues[:1], *(_fresh(before, lines) for before, lines in pairwise(cues))]
    repeats = sum(new != lines for new, lines in zip(fresh, cues, strict=True))
    return fresh if repeats >= max(2, len(cues) / 3) else cues


def _fresh(before: Lines, lines: Lines) -> Lines:
    for kept in range(min(len(before), len(lines)), 0, -1):
        old, new = before[-1], lines[kept - 1]
        if lines[: kept - 1] == before[-kept:-1] and new.startswith(old):
            rest = new[len(old) :]
            if not rest or rest[0] == " " or not gap(old, rest):
                return [line for line in (rest.strip(), *lines[kept:]) if line]
    return lines
