"""Markdown tables, printed a row at a time."""


def against(value: float, target: float | None, unit: str) -> str:
    return "" if target is None else f"{target:,g}{unit}" + (", missed" if value > target else "")


def row(first: str, *cells: str) -> None:
    print(f"| {first:40} |" + "".join(f" {cell:>14} |" for cell in cells), flush=True)


def heading(*cells: str) -> None:
    print()
    row(*cells)
    print(f"|{'-' * 42}|" + f"{'-' * 15}:|" * (len(cells) - 1))
