"""Which statements can have given a variable the value that it has before another statement.

A value is named by its variable and those origins. If none of them can repeat, the name stands for
one number throughout an invocation, wherever it is seen.
"""

from collections import Counter
from collections.abc import Callable
from typing import NamedTuple

from ..kernel.statements import Function, Statement, Unparsable
from . import effects
from .flow import Flow


class Value(NamedTuple):
    variable: str
    origins: frozenset[Statement]


class Origins:
    def __init__(self, function: Function, is_function: Callable[[str], bool]) -> None:
        if function.has_directives:
            raise Unparsable
        self.function = function
        self.flow = Flow(function)
        self.parameters = [words[-1] for words in function.parameters]
        statements = list(function.body.walk())
        declarations = Counter(self.parameters)
        for statement in statements:
            declarations.update(effects.initializers(statement).keys())
        variables = {name for name, count in declarations.items() if count == 1}
        for statement in statements:
            variables -= effects.names_with_address_taken([";", *statement.words])
        self.assigned = {
            statement: effects.assigned_names(statement, is_function) & variables
            for statement in statements
        }
        self.assigned |= {self.flow.entry: variables, self.flow.end: set()}
        self.reaching: dict[tuple[Statement, str], set[Statement]] = {}
        for origin, names in self.assigned.items():
            for name in names:
                self.spread(origin, name)

    def spread(self, origin: Statement, variable: str) -> None:
        pending = list(self.flow.successors[origin])
        if origin is self.flow.entry:
            pending.append(origin)  # on the head's lines, the parameters are set already
        while pending:
            statement = pending.pop()
            origins = self.reaching.setdefault((statement, variable), set())
            if origin not in origins:
                origins.add(origin)
                if variable not in self.assigned[statement]:
                    pending += self.flow.successors[statement]

    def statement_on(self, line: int) -> Statement | None:
        if line <= self.flow.entry.line:
            return self.flow.entry
        if line == self.function.last_line:
            return self.flow.end
        statements = self.function.actions_by_line.get(line, [])
        return statements[0] if len(statements) == 1 else None

    def leaves_unset(self, origin: Statement, variable: str) -> bool:
        if origin is self.flow.entry:
            return variable not in self.parameters
        return effects.initializers(origin).get(variable) == []

    def value_before(self, statement: Statement, variable: str) -> Value | None:
        """None if the variable is not followed, or may not have been set."""
        origins = self.reaching.get((statement, variable))
        if not origins or any(self.leaves_unset(origin, variable) for origin in origins):
            return None
        return Value(variable, frozenset(origins))

    def value_on(self, line: int, variable: str) -> Value | None:
        """What a probe on that line should record."""
        statement = self.statement_on(line)
        if not statement:
            return None
        if statement is not self.flow.entry and variable in self.assigned[statement]:
            if statement.kind == "loop" or line != statement.line:
                return None  # the assignment may be before or after this part of the statement
        return self.value_before(statement, variable)

    def is_fixed(self, value: Value) -> bool:
        return not any(map(self.flow.may_repeat, value.origins))

    def arguments(self, statement: Statement, callee: str) -> dict[int, Value]:
        """The variables that the statement's one call of `callee` passes, by position."""
        lists = [items for name, items in effects.calls_in(statement.words) if name == callee]
        passed = {}
        for position, words in enumerate(lists[0] if len(lists) == 1 else []):
            if len(words) == 1 and (value := self.value_before(statement, words[0])):
                is_result = statement.words[:2] == [value.variable, "="]
                if is_result or value.variable not in self.assigned[statement]:
                    passed[position] = value
        return passed

    def is_returned(self, statement: Statement, value: Value) -> bool:
        """Whether every way on from the statement returns this value."""
        returns = [each for each in {statement, *self.flow.later[statement]} if each.kind == "return"]
        return bool(returns) and all(
            each.words[1:-1] == [value.variable] and self.value_before(each, value.variable) == value
            for each in returns
        )
