"""C files whose function `big` repeats one pattern any number of times."""

from collections.abc import Callable
from dataclasses import dataclass

PRELUDE = """\
volatile int sink;

__attribute__((noinline)) int use(int value)
{
	return sink += value;
}

static inline __attribute__((always_inline)) int step(int value, int limit)
{
	int rest = value - limit;

	if (rest > 0)
		return use(rest);
	return value;
}

int big(int a, int b)
{
	int sum = 0;

"""
ENDING = """\
	return sum;
}
"""


def repeat(pattern: str, count: int) -> str:
    return "".join(pattern.format(i=i) for i in range(count))


def ifs(count: int) -> str:
    return repeat("\tif (use(a) > {i})\n\t\tsum += use(b + {i});\n", count)


def cases(count: int) -> str:
    case = "\tcase {i}:\n\t\tsum = use(b + {i});\n\t\tsum += use(sum);\n\t\tbreak;\n"
    return "\tswitch (a) {\n" + repeat(case, count) + "\t}\n"


def interpreter(count: int) -> str:
    case = "\t\tcase {i}:\n\t\t\tif (use(b + {i}))\n\t\t\t\tsum += use(sum);\n\t\t\tbreak;\n"
    return "\twhile (use(sum)) {\n\t\tswitch (use(a)) {\n" + repeat(case, count) + "\t\t}\n\t}\n"


def inlined_calls(count: int) -> str:
    return repeat("\tsum += step(use(a), {i});\n", count)


def variables(count: int) -> str:
    """Each is in a block. If all were in scope at all lines, the answer itself would be quadratic."""
    block = "\t{{\n\t\tint v{i} = use(a + {i});\n\n\t\tif (v{i} > b)\n\t\t\tsum += use(v{i});\n\t}}\n"
    return repeat(block, count)


def reused_variable(count: int) -> str:
    """At -O2 it comes and goes, so each site that lacks it has many lines to point to."""
    steps = "\tlast = use(a + {i});\n\tsum += use(last);\n\tsum += use(b);\n"
    return "\tint last;\n\n" + repeat(steps, count)


def assignments(count: int) -> str:
    """One basic block, without a call."""
    return repeat("\tsum = sum * b + sink + {i};\n", count)


def loops(count: int) -> str:
    return repeat("\tfor (int i = 0; i < b; i++)\n\t\tsum += use(i + {i});\n", count)


def cold_branches(count: int) -> str:
    """GCC moves these to a part of their own."""
    declaration = "\t__attribute__((cold)) int warn(int) __asm__(\"use\");\n\n"
    return declaration + repeat("\tif (use(a) == {i})\n\t\tsum += warn(b + {i});\n", count)


def gotos(count: int) -> str:
    tests = repeat("\tif (use(a + {i}))\n\t\tgoto undo{i};\n", count)
    undoing = "".join(f"undo{i}:\n\tsum += use(b + {i});\n" for i in reversed(range(count)))
    return tests + "\treturn 0;\n" + undoing


@dataclass
class Shape:
    name: str
    statements: Callable[[int], str]
    count: int = 1000  # in the larger of the two that are compared; GCC needs minutes for many more
    def source(self, count: int) -> str:
        return PRELUDE + self.statements(count) + ENDING


SHAPES = [
    Shape("`if`s", ifs, 2000),
    Shape("cases", cases, 5000),
    Shape("cases in a loop", interpreter, 2000),
    Shape("inlined calls", inlined_calls, 600),
    Shape("variables", variables),
    Shape("uses of a variable", reused_variable),
    Shape("`goto`s", gotos),
    Shape("assignments", assignments),
    Shape("loops", loops),
    Shape("cold branches", cold_branches),
]
