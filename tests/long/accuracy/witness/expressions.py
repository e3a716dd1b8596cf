"""Random expressions with no side effects, and no undefined behaviour under -fwrapv."""

from random import Random

from .c_types import Array, Place, Pointer, Record, Scalar, Type, places_in
from .program import Variable


class Scope:
    """The variables that can be named, and expressions made of them."""

    def __init__(self, random: Random, file_level: list[Variable]) -> None:
        self.random = random
        self.file_level = file_level
        self.blocks: list[list[Variable]] = [[]]
        # A name cannot be read in the initialiser of the variable that takes it over.
        self.hidden = ""

    def variables(self) -> list[Variable]:
        by_name = {variable.name: variable for block in self.blocks for variable in block}
        return [variable for variable in by_name.values() if variable.name != self.hidden]

    def places(self, variables: list[Variable]) -> list[Place]:
        return [place for variable in variables for place in places_in(variable.place)]

    def scalar(self, to_write: bool = False) -> Place:
        variables = [each for each in self.variables() if not (to_write and each.is_counter)]
        if not variables or self.random.random() < 0.08:
            variables = self.file_level
        places = self.places([self.random.choice(variables)])
        return self.random.choice([place for place in places if isinstance(place.type, Scalar)])

    def constant(self) -> str:
        random = self.random
        return random.choice(
            [
                str(random.randint(0, 9)),
                str(random.randint(-130, 260)),
                f"{random.getrandbits(32):#x}u",
                f"{random.getrandbits(64):#x}ull",
            ]
        )

    def operand(self) -> str:
        place = self.scalar()
        # Compilers disagree on the type of a wide bitfield.
        if place.is_bitfield and isinstance(place.type, Scalar):
            return f"({place.type.name}){place.text}"
        if place.text.endswith("[3]"):
            return f"{place.text[:-3]}[{self.operand()} & 3]"
        return place.text

    def number(self, depth: int = 2) -> str:
        random = self.random
        form = random.random()
        if not depth or form < 0.2:
            return self.operand()
        left = self.number(depth - 1)
        if form < 0.6:
            return f"({left} {random.choice('++--*^|&')} {self.number(depth - 1)})"
        if form < 0.75:
            return f"({left} {random.choice('+-^*')} {self.constant()})"
        if form < 0.85:
            return f"({left} >> {random.randint(1, 7)})"
        if form < 0.95:
            return f"({left} & {(1 << random.randint(2, 17)) - 1:#x})"
        return f"({self.condition()} ? {left} : {self.operand()})"

    def condition(self) -> str:
        random = self.random
        form = random.random()
        if form < 0.5:
            return f"({self.operand()} & {1 << random.randint(0, 3)})"
        if form < 0.85:
            return f"({self.operand()} {random.choice(['<', '>='])} {self.operand()})"
        return f"({self.condition()} {random.choice(['&&', '||'])} {self.condition()})"

    def pointers(self, kind: Pointer) -> list[str]:
        choices = []
        for variable in self.variables() + self.file_level:
            for place in places_in(variable.place, pointers=1):
                if place.type == kind:
                    choices.append(place.text)
                elif place.type == kind.target and not (place.is_bitfield or variable.is_counter):
                    choices.append(f"&{place.text}")
        return choices

    def initialiser(self, kind: Type) -> str:
        if isinstance(kind, Array):
            return f"{{{', '.join(self.number(1) for _ in range(kind.length))}}}"
        if isinstance(kind, Record):
            return f"{{{', '.join(self.value(member.type) for member in kind.members)}}}"
        return self.value(kind)

    def value(self, kind: Type) -> str:
        if isinstance(kind, Pointer):
            return self.random.choice(self.pointers(kind))
        if isinstance(kind, Record):
            whole = [place.text for place in self.places(self.variables()) if place.type == kind]
            if whole and self.random.random() < 0.5:
                return self.random.choice(whole)
            return f"({kind.name}){self.initialiser(kind)}"
        return self.constant() if self.random.random() < 0.15 else self.number()
