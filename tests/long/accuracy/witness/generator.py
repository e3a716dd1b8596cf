"""Makes a whole program from a seed."""

from random import Random

from .c_types import INTEGERS, S32, TYPEDEFS, Array, Pointer, Record, Scalar, Type
from .c_types import declare, define, node_record, places_in, small_record
from .functions import Function, FunctionWriter, Surroundings
from .program import Program, Variable

FUNCTIONS = 7
ROUNDS = 2
NODES = 3

OUT_OF_LINE = "__attribute__((noinline))"
INLINED = "static inline __attribute__((always_inline))"
# A static function may also be cloned, split, or given another calling convention.
LINKAGES = [OUT_OF_LINE, OUT_OF_LINE, f"static {OUT_OF_LINE}", "static", INLINED]


def write_file_level(random: Random, program: Program) -> Surroundings:
    small = [small_record(random, f"small{index}") for index in range(3)]
    node = node_record(random, small[0])
    for line in TYPEDEFS + [line for record in [*small, node] for line in define(record)]:
        program.add(line)
    program.add("u64 input(void); void consume(u64); void next_round(void);")
    program.add(f"struct node nodes[{NODES}];")

    kinds: list[Type] = [S32, random.choice(INTEGERS), Array(random.choice(INTEGERS), 4), *small]
    named = {f"g{index}": kind for index, kind in enumerate(kinds)} | {"ring": Pointer(node)}
    variables = []
    for name, kind in named.items():
        variables.append(Variable(name, kind, program.next_line))
        program.add(f"{random.choice(['', 'static '])}{declare(kind, name)};")
    return Surroundings(small, node, variables, [])


def random_function(random: Random, surroundings: Surroundings, name: str) -> Function:
    count = random.choice([1, 2, 2, 3, 3, 4, 6, 10])
    result: Type | None = surroundings.random_type(random)
    if isinstance(result, Pointer):
        result = random.choice([None, Pointer(surroundings.node)])
    parameters = [surroundings.random_type(random) for _ in range(count)]
    return Function(name, random.choice(LINKAGES), result, parameters)


def opaque_argument(kind: Type, surroundings: Surroundings) -> str:
    wanted = kind.target if isinstance(kind, Pointer) else kind
    if isinstance(kind, Scalar):
        return "fresh"
    if wanted is surroundings.node:
        return "ring"
    name = next(each.name for each in surroundings.variables if each.type == wanted)
    return f"&{name}" if isinstance(kind, Pointer) else name


def write_driver(program: Program, surroundings: Surroundings) -> None:
    """Fills the globals with noise and calls each function, a round for each call."""
    program.add(f"{OUT_OF_LINE} void fill(int turn) {{")
    program.add(f"\tring = &nodes[turn]; ring->next = &nodes[(turn + 1) * (turn < {NODES - 1})];")
    for variable in surroundings.variables:
        for place in places_in(variable.place, pointers=1):
            if isinstance(place.type, Scalar):
                program.add(f"\t{place.text} = input();")
    program.add("}")
    program.add("void run(void) {")
    program.add(f"\tfor (int turn = 0; turn < {NODES}; turn++) fill(turn);")
    program.add(f"\tfor (volatile int turn = 0; turn < {ROUNDS}; turn++) {{")
    for function in surroundings.functions:
        values = [opaque_argument(kind, surroundings) for kind in function.parameters]
        # Arguments are evaluated in no fixed order, so the calls of input() come first.
        inputs = [f"u64 a{i} = input();" for i, value in enumerate(values) if value == "fresh"]
        values = [f"a{i}" if value == "fresh" else value for i, value in enumerate(values)]
        call = f"{function.name}({', '.join(values)})"
        if isinstance(function.result, Record):
            call = f"consume({call}.a)"
        elif isinstance(function.result, Scalar):
            call = f"consume({call})"
        program.add(f"\t\t{{ next_round(); {' '.join(inputs)} {call}; }}")
    program.add("\t\tfill(turn);")
    program.add("\t}")
    program.add("}")


def generate(seed: int) -> Program:
    random = Random(seed)
    program = Program(seed)
    surroundings = write_file_level(random, program)
    for index in range(FUNCTIONS):
        function = random_function(random, surroundings, f"f{index}")
        FunctionWriter(random, program, surroundings, function).write(random.randint(1, 2 + index))
        surroundings.functions.append(function)
    write_driver(program, surroundings)
    return program
