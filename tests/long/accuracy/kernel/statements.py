"""Finds the functions of a kernel's C file, and parses each into a tree of statements.

The source is read as written, so that lines keep their numbers. That leans on the kernel's style: a
function's braces stand in the first column, and `NAME(...)` before a statement is a loop. A function
that does not fit is left out.
"""

import functools
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from .tokens import OPENERS, Token, closer_of, comma_separated, is_name, tokenize

JUMPS = ("return", "goto", "break", "continue")
LOCK_ANNOTATION = re.compile(r"__(must_hold|(cond_)?(acquires|releases))\w*")
SYSTEM_CALL = re.compile(r"(COMPAT_)?SYSCALL_DEFINE\d")


class Unparsable(Exception):
    pass


@dataclass(eq=False)
class Statement:
    """`kind` is block, if, switch, loop, do, test (of a do), case, label, simple, or in JUMPS."""

    kind: str
    tokens: list[Token]  # its own: those of its parts are not among them
    is_conditional: bool  # under an #if within the function
    parts: list["Statement"] = field(default_factory=list)

    @property
    def line(self) -> int:
        return self.tokens[0].line

    @property
    def lines(self) -> range:
        return range(self.line, self.tokens[-1].line + 1)

    @functools.cached_property
    def words(self) -> list[str]:
        return [token.text for token in self.tokens]

    @property
    def is_action(self) -> bool:
        """Whether it does something, rather than give structure."""
        return self.kind not in ("block", "do", "case", "label")

    def walk(self) -> Iterator["Statement"]:
        yield self
        for part in self.parts:
            yield from part.walk()


@dataclass(eq=False)
class Function:
    name: str
    file: str
    line: int  # of its name, which relative lines count from
    last_line: int
    parameters: list[list[str]]
    body: Statement
    has_directives: bool

    @functools.cached_property
    def actions_by_line(self) -> dict[int, list[Statement]]:
        actions: dict[int, list[Statement]] = {}
        for statement in self.body.walk():
            for line in statement.lines if statement.is_action else ():
                actions.setdefault(line, []).append(statement)
        return actions


class BodyParser:
    def __init__(self, tokens: list[Token]) -> None:
        self.tokens: list[Token] = []
        self.conditional: set[int] = set()
        self.after_directive: set[int] = set()
        depth = 0
        for token in tokens:
            if token.text.startswith("#"):
                depth += bool(re.match(r"#\s*if", token.text))
                depth -= bool(re.match(r"#\s*endif", token.text))
                self.after_directive.add(len(self.tokens))
            else:
                if depth:
                    self.conditional.add(len(self.tokens))
                self.tokens.append(token)
        self.words = [token.text for token in self.tokens]
        self.position = 0

    def word(self, index: int) -> str:
        if index >= len(self.words):
            raise Unparsable
        return self.words[index]

    def cut(self, kind: str, last: int) -> Statement:
        first, self.position = self.position, last + 1
        self.word(last)
        return Statement(kind, self.tokens[first : last + 1], first in self.conditional)

    def find(self, wanted: str) -> int:
        index = self.position
        while (word := self.word(index)) != wanted:
            if word in ("}", "if", "else"):
                raise Unparsable
            index = closer_of(self.words, index) + 1 if word in OPENERS else index + 1
        return index

    def dependent(self) -> Statement:
        """The body of an `if` or a loop. Without braces, an #if could give it two."""
        if self.position in self.after_directive and self.word(self.position) != "{":
            raise Unparsable
        body = self.statement()
        if body.kind in ("case", "label"):
            raise Unparsable
        return body

    def headed(self, kind: str) -> Statement:
        statement = self.cut(kind, closer_of(self.words, self.position + 1))
        statement.parts.append(self.dependent())
        if kind == "if" and self.word(self.position) == "else":
            self.position += 1
            statement.parts.append(self.dependent())
        elif statement.words[0].startswith("do_") and self.word(self.position).startswith("while_"):
            self.position = self.find(";") + 1  # two macros that make one loop
        return statement

    def block(self) -> Statement:
        block = self.cut("block", self.position)
        while self.word(self.position) != "}":
            block.parts.append(self.statement())
        self.position += 1
        return block

    def is_at_loop(self) -> bool:
        if not is_name(self.word(self.position)) or self.word(self.position + 1) != "(":
            return False
        after = closer_of(self.words, self.position + 1) + 1
        following = self.word(after)
        declares = is_name(following) and following not in JUMPS and self.word(after + 1) == ";"
        is_type = declares or "typeof" in self.word(self.position)
        return not is_type and (following == "{" or is_name(following))

    def statement(self) -> Statement:
        word = self.word(self.position)
        if word == "__label__":
            raise Unparsable
        if word == "{":
            return self.block()
        if word in ("if", "switch"):
            return self.headed(word)
        if word == "do":
            loop = self.cut("do", self.position)
            loop.parts = [self.dependent(), self.cut("test", self.find(";"))]
            return loop
        if word in ("case", "default"):
            return self.cut("case", self.find(":"))
        if word in JUMPS:
            return self.cut(word, self.find(";"))
        if word in ("for", "while") or self.is_at_loop():
            return self.headed("loop")
        if is_name(word) and self.word(self.position + 1) == ":":
            return self.cut("label", self.position + 1)
        return self.cut("simple", self.find(";"))


def read_signature(tokens: list[Token], brace: int) -> tuple[str, int, list[list[str]]]:
    """The name, line and parameters of the function whose body opens at `brace`."""
    end = brace
    while True:
        if tokens[end - 1].text != ")":
            raise Unparsable
        start, depth = end - 1, 1
        while depth and start:
            start -= 1
            depth += (tokens[start].text == ")") - (tokens[start].text == "(")
        name = tokens[start - 1]
        if not LOCK_ANNOTATION.fullmatch(name.text):
            break
        end = start - 1
    items = comma_separated([token.text for token in tokens[start + 1 : end - 1]])
    if call := SYSTEM_CALL.fullmatch(name.text):
        parameters = [kind + variable for kind, variable in zip(items[1::2], items[2::2])]
        return f"__do_{(call[1] or '').lower()}sys_{items[0][0]}", name.line, parameters
    if not is_name(name.text) or name.text.isupper():
        raise Unparsable
    return name.text, name.line, [item for item in items if item != ["void"]]


def parse_functions(file: str, source: str) -> Iterator[Function]:
    tokens = tokenize(source)
    opening = None
    for index, token in enumerate(tokens):
        if token.text not in ("{", "}") or source[token.offset - 1] != "\n":
            continue
        if token.text == "{":
            opening = index
        elif opening is not None:
            brace, opening = opening, None
            parser = BodyParser(tokens[brace : index + 1])
            try:
                name, line, parameters = read_signature(tokens, brace)
                body = parser.block()
            except Unparsable:
                continue
            if parser.position == len(parser.tokens):
                has_directives = bool(parser.after_directive)
                yield Function(name, file, line, token.line, parameters, body, has_directives)


class SourceTree:
    """A kernel's source, parsed file by file as it is asked for."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.text = functools.cache(self.read_text)
        self.functions = functools.cache(self.read_functions)

    def read_text(self, file: str) -> str:
        return (self.folder / file).read_text(encoding="latin-1")

    def read_functions(self, file: str) -> dict[int, Function]:
        """By the line of the name."""
        return {function.line: function for function in parse_functions(file, self.text(file))}

    def quote(self, file: str, line: int) -> str:
        return " ".join(self.text(file).split("\n")[line - 1].split())
