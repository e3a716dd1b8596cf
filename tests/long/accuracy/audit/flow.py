"""The control flow between a function's statements, as its source has it."""

from dataclasses import dataclass

from ..kernel.statements import Function, Statement, Unparsable

ENDLESS = (["for", "(", ";", ";", ")"], ["while", "(", "1", ")"], ["while", "(", "true", ")"])


@dataclass(frozen=True)
class Surroundings:
    """Where `break` and `continue` go."""

    after_loop: Statement | None = None
    next_round: Statement | None = None
    switch: Statement | None = None


class Flow:
    """The function's body stands for its entry, and `end` for its closing brace."""

    def __init__(self, function: Function) -> None:
        self.entry = function.body
        self.end = Statement("end", [], False)
        self.labels = {each.words[0]: each for each in self.entry.walk() if each.kind == "label"}
        self.successors: dict[Statement, list[Statement]] = {self.end: []}
        self.connect(self.entry, self.end, Surroundings())
        self.later = {statement: self.reachable_from(statement) for statement in self.successors}

    def connect(self, statement: Statement, following: Statement, around: Surroundings) -> None:
        kind, parts, words = statement.kind, statement.parts, statement.words
        targets: list[Statement | None] = []
        self.successors[statement] = []
        if "asm" in words and "goto" in words or {"return", "goto", "break"} & set(words[1:]):
            raise Unparsable  # a jump inside an expression
        if kind == "block":
            targets = [parts[0] if parts else following]
            for part, next_part in zip(parts, [*parts[1:], following]):
                self.connect(part, next_part, around)
        elif kind == "if":
            targets = [parts[0], parts[1] if parts[1:] else following]
            for part in parts:
                self.connect(part, following, around)
        elif kind == "loop":
            targets = [parts[0]] if words in ENDLESS else [parts[0], following]
            self.connect(parts[0], statement, Surroundings(following, statement, around.switch))
        elif kind == "do":
            body, test = parts
            targets = [body]
            self.connect(body, test, Surroundings(following, test, around.switch))
            self.successors[test] = [body, following]
        elif kind == "switch":
            self.connect(parts[0], following, Surroundings(following, around.next_round, statement))
            if not any(case.words[0] == "default" for case in self.successors[statement]):
                targets = [following]
        elif kind == "return":
            targets = [self.end]
        elif kind == "goto":
            targets = [self.labels.get(words[1])]
        elif kind in ("break", "continue"):
            targets = [around.after_loop if kind == "break" else around.next_round]
        else:
            targets = [following]
            if kind == "case" and around.switch:
                self.successors[around.switch].append(statement)
            elif kind == "simple":  # a macro may be given a label to jump to
                pairs = zip(words, words[1:], words[2:])
                passed = (word for before, word, after in pairs if (before, after) == (",", ")"))
                targets += [self.labels[word] for word in passed if word in self.labels]
        if None in targets:
            raise Unparsable
        self.successors[statement] += filter(None, targets)

    def reachable_from(self, start: Statement) -> set[Statement]:
        reached: set[Statement] = set()
        frontier = {start}
        while frontier:
            frontier = {to for each in frontier for to in self.successors[each]} - reached
            reached |= frontier
        return reached

    def may_repeat(self, statement: Statement) -> bool:
        return statement in self.later[statement]
