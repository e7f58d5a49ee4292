"""From text to words, the same way for training and for parsing.

Corpora are tokenised and users' text is not. Both are cut into the same words:

>>> [word.text for word in split_words("He didn't go, Tom said.")]
['He', 'did', "n't", 'go', ',', 'Tom', 'said', '.']

The model then reads a spelling that depends on the words alone, spaced like the prose BART knows:

>>> "".join(spell(split_words("He did n't see the red - faced man at 9:30 .")))
' He did not see the red-faced man at 9:30.'
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import regex

Span = tuple[int, int]
"""Character offsets: `text[start:end]`."""


class Word(NamedTuple):
    text: str
    start: int
    end: int


_CLITIC = r"(?:n['’]t|['’](?:s|m|d|re|ve|ll))(?!\w)"
_WORD = regex.compile(
    rf"""
      (?:https?://|ftp://|www\.) [^\s<>"“”]* [\w/=\#]         # a URL, less the punctuation after it
    | \w[\w.+-]{{0,63}} @ [\w-]{{1,63}} (?:\.[\w-]{{1,63}})+  # an e-mail address
    | @[^\w\s]@ | -[LR][RSC]B- | `` | ''                     # tokenisers' escapes
    | {_CLITIC}
    | can(?=not(?!\w))
    | (?: (?<![\w.\-−]) [-−]?\.?(?=\d) | (?<!\w)[\#@] )?      # a sign, or the start of a tag or handle
      \w (?: (?!{_CLITIC}) (?: \w | [.'’&](?=\w) | (?<=\d)[,:/](?=\d) ) )*
      (?: (?:\+\+|\#)(?!\w) )?                               # C++, C#
    | \.{{2,}} | -{{2,}}
    | (?![\s\p{{Cc}}\u200b\u2060\ufeff]) (?: \X(?<![\s\w]) | . )
    """,
    regex.VERBOSE | regex.IGNORECASE,
)
_PLAIN = {
    **dict.fromkeys(["“", "”", "„", "``", "''"], '"'),
    **dict.fromkeys(["‘", "’", "`"], "'"),
    **{"—": "--", "–": "-", "‐": "-", "‑": "-", "…": "...", "n't": "not"},
    **{"-lrb-": "(", "-rrb-": ")", "-lsb-": "[", "-rsb-": "]", "-lcb-": "{", "-rcb-": "}"},
}
_BEFORE_NOT = {"ca": "an", "wo": "ill", "sha": "hall"}
_CLINGS = regex.compile(r"[.,;:!?%)\]}]|\.+|'(?:s|m|d|re|ve|ll)", regex.IGNORECASE)
_SURROGATE = regex.compile(r"[\ud800-\udfff]")


def split_words(text: str) -> list[Word]:
    """Cut text into words. Numbers, times, URLs and names such as O'Brien stay whole."""
    return [Word(match[0], *match.span()) for match in _WORD.finditer(text)]


def plain_forms(words: Sequence[Word]) -> list[str]:
    """Each word without the marks of typography or of a tokeniser.

    >>> plain_forms(split_words("“I won’t”"))
    ['"', 'I', 'will', 'not', '"']
    """
    forms: list[str] = []
    for word in words:
        form = _SURROGATE.sub("\ufffd", word.text)
        if len(form) == 3 and form[0] == form[2] == "@":
            form = form[1]
        if form.startswith(("’", "n’", "N’")):
            form = form.replace("’", "'")
        if form.lower() == "n't" and forms and forms[-1].lower() in _BEFORE_NOT:
            forms[-1] = forms[-1][0] + _BEFORE_NOT[forms[-1].lower()]
        forms.append(_PLAIN.get(form.lower(), form))
    return forms


def spell(words: Sequence[Word]) -> list[str]:
    """Each word as the model reads it, with the space before it if it takes one."""
    forms = plain_forms(words)
    forms = ["- -" if form.startswith("--") else form for form in forms]  # Some tokenisers split a dash.
    joins = {
        i
        for i in range(1, len(forms) - 1)
        if forms[i] in ("-", "/") and forms[i - 1][-1].isalnum() and forms[i + 1][0].isalnum()
    }
    return [
        form if i in joins or i - 1 in joins or _CLINGS.fullmatch(form) else " " + form
        for i, form in enumerate(forms)
    ]


def words_in(spans: Iterable[Span], words: Sequence[Word]) -> list[int]:
    """The positions of the words that overlap any of the spans, in order."""
    return sorted(
        {i for start, end in spans for i, word in enumerate(words) if word.start < end and start < word.end}
    )
