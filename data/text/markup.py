"""Links, tags and character references, which stand in a text without being its words."""

import html
from html.entities import html5

import regex

from .scripts import UNSPACED

_REFERENCE = regex.compile(r"&(?:#\d{1,7}|#[xX][0-9a-fA-F]{1,6}|(\w+));")
_LINK = regex.compile(
    rf"""
    (?: \b(?:https?|ftp)://  |  \bwww\.  |  \bmailto:  |  (?<![\w.-])(?:[a-z\d-]+\.)+[a-z]{{2,6}}/(?=\w) )
    [^\s<>"{UNSPACED}]*
    | (?<![a-z\d_.+-]) [a-z\d_.+-]+ @ [a-z\d-]+ (?:\.[a-z\d-]+)+
    """,
    regex.VERBOSE | regex.IGNORECASE,
)
_ATTRIBUTE = r"[\w:-]+=[^\s<>]"
# A first attribute needs its value, so that `x<y and y>z` is no tag. Nor is the mixed case of `List<String>`.
TAG = regex.compile(rf"</?(?:[a-z][a-z\d:-]*|[A-Z][A-Z\d]*)(?:\s+{_ATTRIBUTE}[^<>]*|\s*/?)>")
_UNSHOWN = regex.compile(r"(?is)<!--.*?-->|<(script|style)\b[^<>]*>.*?</\1>")


def unescaped(text: str) -> str:
    """Resolve whole references such as `&amp;`. `html.unescape` alone would also make `¬es` of `&notes`."""

    def character(found: regex.Match[str]) -> str:
        is_known = found[1] is None or f"{found[1]};" in html5
        return html.unescape(found[0]) if is_known else str(found[0])

    return str(_REFERENCE.sub(character, text)) if "&" in text else text


def without_markup(text: str) -> str:
    """The text that a browser would show, with spaces for its links and e-mail addresses."""
    if "<" in text:
        text = TAG.sub(" ", _UNSHOWN.sub(" ", text))
    text = unescaped(text)
    may_hold_link = "/" in text or "@" in text or "www." in text.lower()  # the search would double a read's time
    return str(_LINK.sub(" ", text)) if may_hold_link else text
