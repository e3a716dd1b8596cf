"""What a statement declares, assigns and calls, told from its words. In doubt, it assigns."""

import re
from collections.abc import Callable, Iterator, Sequence

from ..kernel.statements import Statement
from ..kernel.tokens import closer_of, comma_separated, is_name

ASSIGNMENT = re.compile(r"([-+*/%&|^]|<<|>>)?=|\+\+|--")
MEMBER_ACCESS = (".", "->")
# Keywords and macros that look like calls, and are known to leave their arguments alone.
HARMLESS = re.compile(
    r"if|for|while|switch|return|sizeof|likely|unlikely|min|max|min_t|max_t|container_of"
    r"|[A-Z_]*(BUG|WARN)_ON[A-Z_]*|S_IS[A-Z]+|pr_[a-z_]+"
)


def initializers(statement: Statement) -> dict[str, list[str]]:
    """The plain automatic variables that it declares, each with its initializer's words or none."""
    words = statement.words[:-1]
    if statement.kind != "simple" or len(words) < 2 or words[0] in ("static", "extern", "asm"):
        return {}
    if not is_name(words[0]) or not (is_name(words[1]) or words[1] == "*"):
        return {}
    declared = {}
    for item in comma_separated(words):
        equals = item.index("=") if "=" in item else len(item)
        if equals and is_name(item[equals - 1]):
            declared[item[equals - 1]] = item[equals + 1 :]
    return declared


def assigned_expression(statement: Statement, variable: str) -> list[str]:
    """E, if the statement is `variable = E;` or declares it so."""
    if statement.kind == "simple" and statement.words[:2] == [variable, "="]:
        return statement.words[2:-1]
    return initializers(statement).get(variable, [])


def calls_in(words: Sequence[str]) -> Iterator[tuple[str, list[list[str]]]]:
    """Each NAME(ARGUMENTS), macros included."""
    for index, (before, word, after) in enumerate(zip(["", *words], words, words[1:])):
        if after == "(" and is_name(word) and before not in MEMBER_ACCESS:
            yield word, comma_separated(words[index + 2 : closer_of(words, index + 1)])


def sole_call(words: Sequence[str]) -> str | None:
    """The callee, if the words are one call and nothing else."""
    is_call = len(words) > 2 and words[1] == "(" and closer_of(words, 1) == len(words) - 1
    return words[0] if is_call else None


def assigned_names(statement: Statement, is_function: Callable[[str], bool]) -> set[str]:
    words = statement.words
    names = set(initializers(statement))
    for before, word, after in zip(["", *words], words, words[1:]):
        is_stepped = before in ("++", "--") and after not in MEMBER_ACCESS
        if before not in MEMBER_ACCESS and (is_stepped or ASSIGNMENT.fullmatch(after)):
            names.add(word)
    for callee, arguments in calls_in(words):
        if not HARMLESS.fullmatch(callee) and not is_function(callee):
            names.update(argument[0] for argument in arguments if len(argument) == 1)
    if words[0] in ("asm", "__asm__"):
        names.update(words)
    return names


def names_with_address_taken(words: Sequence[str]) -> set[str]:
    return {
        word
        for operand, operator, word, after in zip(words, words[1:], words[2:], words[3:])
        if operator == "&" and after != "->" and (operand == "return" or not is_name(operand))
    }
