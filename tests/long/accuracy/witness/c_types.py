"""The types of a generated program. Each has the same range on every target."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from random import Random


@dataclass(frozen=True)
class Scalar:
    name: str
    bits: int
    is_signed: bool


@dataclass(frozen=True)
class Member:
    name: str
    type: "Type"
    width: int = 0


@dataclass(eq=False)
class Record:
    name: str
    members: list[Member] = field(default_factory=list)


@dataclass(frozen=True)
class Array:
    element: Scalar
    length: int


@dataclass(frozen=True)
class Pointer:
    target: Scalar | Record


Type = Scalar | Record | Array | Pointer

S8, U8 = Scalar("s8", 8, True), Scalar("u8", 8, False)
S16, U16 = Scalar("s16", 16, True), Scalar("u16", 16, False)
S32, U32 = Scalar("int", 32, True), Scalar("u32", 32, False)
S64, U64 = Scalar("s64", 64, True), Scalar("u64", 64, False)
BOOL = Scalar("_Bool", 1, False)
INTEGERS = [S8, U8, S16, U16, S32, S32, S32, U32, U32, S64, U64]
SCALARS = [*INTEGERS, BOOL]

TYPEDEFS = [
    "typedef signed char s8;",
    "typedef unsigned char u8;",
    "typedef short s16;",
    "typedef unsigned short u16;",
    "typedef unsigned int u32;",
    "typedef long long s64;",
    "typedef unsigned long long u64;",
]


@dataclass(frozen=True)
class Place:
    """An lvalue."""

    text: str
    type: Type
    is_bitfield: bool = False
    is_indirect: bool = False

    @property
    def path(self) -> str:
        """As probefs is asked for it."""
        return self.text.replace("->", ".")


def declare(kind: Type, name: str) -> str:
    if isinstance(kind, Array):
        return f"{kind.element.name} {name}[{kind.length}]"
    if isinstance(kind, Pointer):
        return declare(kind.target, f"*{name}")
    return f"{kind.name} {name}"


def define(record: Record) -> list[str]:
    members = [
        f"\t{declare(member.type, member.name)}{f' : {member.width}' if member.width else ''};"
        for member in record.members
    ]
    return [f"{record.name} {{", *members, "};"]


def places_in(place: Place, pointers: int = 2) -> Iterator[Place]:
    """The place itself and all that it leads to, through at most so many pointers."""
    yield place
    kind, text, separator, is_indirect = place.type, place.text, ".", place.is_indirect
    if isinstance(kind, Pointer) and pointers:
        kind, separator, is_indirect, pointers = kind.target, "->", True, pointers - 1
        if isinstance(kind, Scalar):
            yield Place(f"{text}[0]", kind, is_indirect=True)
    if isinstance(kind, Array):
        for index in range(kind.length):
            yield Place(f"{text}[{index}]", kind.element, is_indirect=is_indirect)
    if isinstance(kind, Record):
        for member in kind.members:
            name = text + separator + member.name
            yield from places_in(Place(name, member.type, member.width > 0, is_indirect), pointers)


def random_member(random: Random, name: str) -> Member:
    kind = random.choice(INTEGERS)
    return Member(name, kind, random.randint(1, kind.bits - 1) if random.random() < 0.3 else 0)


def small_record(random: Random, name: str) -> Record:
    """One that an ABI may pass in registers."""
    names = "abcd"[: random.randint(1, 4)]
    return Record(f"struct {name}", [random_member(random, member) for member in names])


def node_record(random: Random, inner: Record) -> Record:
    node = Record("struct node", [random_member(random, name) for name in "efghjk"])
    node.members += [
        Member("next", Pointer(node)),
        Member("in", inner),
        Member("row", Array(random.choice(INTEGERS), 4)),
    ]
    random.shuffle(node.members)
    return node
