"""Cuts C source into tokens, without preprocessing it. A directive is one token."""

import re
from collections.abc import Sequence
from typing import NamedTuple

LEXEME = re.compile(
    r"""(?P<comment> /\*.*?\*/ | //[^\n]* )
      | \#(?: /\*.*?\*/ | \\\n | [^\n] )*
      | "(?: \\. | [^"\\] )*" | '(?: \\. | [^'\\] )*'
      | \w+ | -> | \+\+ | -- | && | \|\| | (?: << | >> | [-+*/%&|^!=<>] )= | << | >> | \S""",
    re.VERBOSE | re.DOTALL,
)
OPENERS = frozenset("([{")
CLOSERS = frozenset(")]}")


class Token(NamedTuple):
    text: str
    line: int
    offset: int


def tokenize(source: str) -> list[Token]:
    tokens = []
    line, counted = 1, 0
    for match in LEXEME.finditer(source):
        if not match["comment"]:
            line += source.count("\n", counted, match.start())
            counted = match.start()
            tokens.append(Token(match[0], line, counted))
    return tokens


def is_name(word: str) -> bool:
    return word.isidentifier()


def closer_of(words: Sequence[str], opener: int) -> int:
    """The index of the bracket that closes the one at `opener`; past the end if none does."""
    depth = 0
    for index in range(opener, len(words)):
        if words[index] in OPENERS:
            depth += 1
        elif words[index] in CLOSERS:
            depth -= 1
            if depth == 0:
                return index
    return len(words)


def comma_separated(words: Sequence[str]) -> list[list[str]]:
    items: list[list[str]] = []
    start = index = 0
    while index < len(words):
        if words[index] == ",":
            items.append(list(words[start:index]))
            start = index + 1
        index = closer_of(words, index) + 1 if words[index] in OPENERS else index + 1
    return [*items, list(words[start:])] if words else []
