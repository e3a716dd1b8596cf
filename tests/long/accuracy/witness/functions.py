"""Writes one random function, a statement to a line, in the style of kernel code."""

from collections.abc import Callable
from dataclasses import dataclass
from random import Random

from .c_types import INTEGERS, S32, SCALARS, U32, Array, Place, Pointer, Record, Scalar, Type
from .c_types import declare, places_in
from .expressions import Scope
from .program import Kind, Point, Program, Variable, report

MAX_DEPTH = 3
MAX_TURNS = 3
# Bounds the statements that one call runs, and so the size of the trace.
MAX_COST = 120
CHAINS_PER_POINT = 6


@dataclass
class Function:
    name: str
    linkage: str
    result: Type | None
    parameters: list[Type]
    cost: int = 0


@dataclass
class Surroundings:
    """What a function can use."""

    small_records: list[Record]
    node: Record
    variables: list[Variable]
    functions: list[Function]

    def random_type(self, random: Random) -> Type:
        small = random.choice(self.small_records)
        others: list[Type] = [small, small, Pointer(small), Pointer(self.node), Pointer(S32)]
        return random.choice(SCALARS) if random.random() < 0.7 else random.choice(others)


class FunctionWriter:
    def __init__(
        self, random: Random, program: Program, surroundings: Surroundings, function: Function
    ) -> None:
        self.random = random
        self.program = program
        self.surroundings = surroundings
        self.function = function
        self.scope = Scope(random, surroundings.variables)
        self.first_line = program.next_line
        self.names = 0
        self.loops = 0
        self.has_goto = False

    def new_point(self, kind: Kind) -> Point:
        program = self.program
        name = self.function.name
        point = Point(len(program.points), kind, name, self.first_line, program.next_line)
        program.points.append(point)
        return point

    def report_at(self, point: Point) -> str:
        variables = self.scope.variables()
        reachable = self.scope.places(variables)
        own = [place for place in reachable if not place.is_indirect]
        named = [place for place in reachable if place.is_indirect or "[" in place.text]
        named += self.random.sample(self.scope.places(self.scope.file_level), 2)
        named = [place for place in named if isinstance(place.type, Scalar)]
        named = self.random.sample(named, min(len(named), CHAINS_PER_POINT))
        point.declarations |= {each.name: each.line for each in variables + self.scope.file_level}
        if not point.chains:
            arrays = [each.name for each in variables if isinstance(each.type, Array)]
            point.chains = [place.path for place in named] + arrays[:1]
        everything = reachable + self.scope.places(self.scope.file_level)
        return report(point, own + [place for place in everything if place.path in point.chains])

    def add(self, text: str, reporting: str | None = None) -> None:
        self.program.add("\t" * len(self.scope.blocks) + text, reporting)

    def add_statement(self, text: str, reporting: str | None = None) -> None:
        self.function.cost += MAX_TURNS**self.loops
        self.add(text, f"{self.report_at(self.new_point(Kind.STATEMENT))}; {reporting or text}")

    def new_name(self) -> str:
        self.names += 1
        return f"v{self.names}"

    def add_declaration(self, kind: Type, name: str, value: str, is_counter: bool = False) -> None:
        variable = Variable(name, kind, self.program.next_line, is_counter)
        self.add_statement(f"{declare(kind, name)} = {value};")
        self.scope.blocks[-1].append(variable)

    def declaration(self) -> None:
        random, scope = self.random, self.scope
        kind = self.surroundings.random_type(random)
        if random.random() < 0.08:
            kind = Array(random.choice(INTEGERS), 4)
        outer = [
            each.name
            for each in scope.variables()
            if each not in scope.blocks[-1] and not each.is_counter
        ]
        name = random.choice(outer) if outer and random.random() < 0.3 else self.new_name()
        scope.hidden = name
        value = scope.initialiser(kind)
        scope.hidden = ""
        self.add_declaration(kind, name, value)

    def assignment(self) -> None:
        target = self.scope.scalar(to_write=True)
        operator = self.random.choice(["=", "=", "+=", "^=", "-="])
        self.add_statement(f"{target.text} {operator} {self.scope.value(target.type)};")

    def outside_call(self) -> None:
        if self.random.random() < 0.5:
            self.add_statement(f"consume({self.scope.number()});")
        else:
            self.add_declaration(self.random.choice(INTEGERS), self.new_name(), "input()")

    def pointer_step(self) -> None:
        node = Pointer(self.surroundings.node)
        for variable in self.scope.variables():
            if variable.type == node:
                self.add_statement(f"{variable.name} = {variable.name}->next;")
                return

    def call(self) -> None:
        turns = MAX_TURNS**self.loops
        room = MAX_COST - self.function.cost
        callees = [each for each in self.surroundings.functions if each.cost * turns <= room]
        if not callees:
            return
        callee = self.random.choice(callees)
        text = f"{callee.name}({', '.join(map(self.scope.value, callee.parameters))})"
        self.function.cost += callee.cost * turns
        if callee.result and self.random.random() < 0.85:
            self.add_declaration(callee.result, self.new_name(), text)
        else:
            self.add_statement(f"{text};")

    def block(self, last: Callable[[], None] | None = None) -> None:
        self.scope.blocks.append([])
        self.statements(self.random.randint(0 if last else 1, 3))
        if last:
            last()
        self.scope.blocks.pop()

    def branch(self) -> None:
        self.add_statement(f"if {self.scope.condition()} {{")
        self.block()
        if self.random.random() < 0.4:
            self.add("} else {")
            self.block()
        self.add("}")

    def early_exit(self) -> None:
        def leave() -> None:
            if self.loops:
                self.add_statement("break;")
            elif self.has_goto:
                self.add_statement("goto out;")
            else:
                self.add_return()

        self.add_statement(f"if {self.scope.condition()} {{")
        self.block(leave)
        self.add("}")

    def switch(self) -> None:
        self.add_statement(f"switch ({self.scope.operand()} & 7) {{")
        for case in sorted(self.random.sample(range(8), self.random.randint(2, 6))):
            self.add(f"case {case}:")
            self.scope.blocks.append([])
            self.assignment()
            self.add_statement("break;")
            self.scope.blocks.pop()
        self.add("}")

    def counted_loop(self) -> None:
        name = self.new_name()
        limit = self.random.choice([f"(int)({self.scope.operand()} & {MAX_TURNS})", "2", "3"])
        point = self.new_point(Kind.LOOP_HEAD)
        before = self.report_at(point)
        self.scope.blocks[-1].append(Variable(name, S32, point.line, is_counter=True))
        again = self.report_at(point)
        self.add(
            f"for (int {name} = 0; {name} < {limit}; {name}++) {{",
            f"{before}; for (int {name} = 0; {again}, {name} < {limit}; {again}, {name}++) {{",
        )
        counter = self.scope.blocks[-1][-1]
        self.loop_body()
        self.scope.blocks[-1].remove(counter)

    def while_loop(self) -> None:
        name = self.new_name()
        self.add_declaration(U32, name, f"{self.scope.operand()} & {MAX_TURNS}", is_counter=True)
        head = self.report_at(self.new_point(Kind.LOOP_HEAD))
        self.add(f"while ({name}) {{", f"while ({head}, {name}) {{")
        self.loop_body(lambda: self.add_statement(f"{name}--;"))

    def loop_body(self, last: Callable[[], None] | None = None) -> None:
        self.loops += 1
        self.block(last)
        self.loops -= 1
        self.add("}")

    def statements(self, count: int) -> None:
        weights = {
            self.assignment: 6.0,
            self.declaration: 3.0,
            self.outside_call: 3.0,
            self.call: 3.0,
            self.pointer_step: 0.5,
        }
        if len(self.scope.blocks) < MAX_DEPTH:
            weights |= {self.branch: 2, self.early_exit: 1, self.switch: 0.3}
            weights |= {self.counted_loop: 1.2, self.while_loop: 0.6}
        for write in self.random.choices(list(weights), list(weights.values()), k=count):
            write()
        # What nothing uses is optimised out, and then there is nothing to check.
        for variable in self.scope.blocks[-1]:
            if self.random.random() < 0.4 and variable.line > self.first_line + 1:
                used = [each for each in places_in(variable.place) if isinstance(each.type, Scalar)]
                self.add_statement(f"consume({self.random.choice(used).text});")

    def add_return(self) -> None:
        result = self.function.result
        if not result:
            self.add_statement("return;", "goto end;")
            return
        # Nothing that outlives the call may point to its variables.
        value = "ring->next" if isinstance(result, Pointer) else self.scope.value(result)
        self.add_statement(f"return {value};", f"ret = {value}; goto end;")

    def write_head(self) -> None:
        function, scope = self.function, self.scope
        scope.blocks[0] = [
            Variable(f"p{index}", kind, self.first_line)
            for index, kind in enumerate(function.parameters)
        ]
        parameters = ", ".join(declare(each.type, each.name) for each in scope.blocks[0])
        head = f"{function.name}({parameters})"
        head = declare(function.result, head) if function.result else f"void {head}"
        entry = self.report_at(self.new_point(Kind.ENTRY))
        self.program.add(f"{function.linkage} {head}", head)
        brace = self.report_at(self.new_point(Kind.BRACE))
        result = f"{declare(function.result, 'ret')};" if function.result else ""
        self.program.add("{", f"{{ {result} {entry}; {brace};")

    def write_end(self) -> None:
        text = f"end: {self.report_at(self.new_point(Kind.BRACE))};"
        if self.function.result:
            point = self.new_point(Kind.RETURN)
            places = list(places_in(Place("ret", self.function.result), pointers=1))
            scalars = [place for place in places if isinstance(place.type, Scalar)]
            point.chains = [place.path for place in scalars if place.is_indirect][:CHAINS_PER_POINT]
            text += f" {report(point, places)}; return ret;"
        self.program.add("}", text + " }")

    def write(self, length: int) -> None:
        self.write_head()
        if self.random.random() < 0.2:
            self.scope.blocks[0].append(Variable("calls", U32, self.program.next_line))
            self.add("static u32 calls;")
            self.add_statement("consume(calls++);")
        for _ in range(self.random.randint(0, 3)):
            self.declaration()
        always_set = list(self.scope.blocks[0])
        self.has_goto = self.random.random() < 0.3
        self.statements(length)
        if self.has_goto:
            self.scope.blocks[0] = always_set
            self.has_goto = False
            self.program.add("out:")
            self.assignment()
        self.add_return()
        self.scope.blocks[0] = always_set
        self.write_end()
