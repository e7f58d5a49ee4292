"""Tables for a terminal. Cells are plain text: a sentence that looks like markup stays as it is."""

import re
import sys
from collections.abc import Iterable, Sequence


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]], left: Sequence[int] = (0,)) -> None:
    """Columns are aligned to the right, but for those in `left`."""
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for i, title in enumerate(header):
        table.add_column(
            title, justify="left" if i in left else "right", overflow="fold", no_wrap=i not in left
        )
    for row in rows:
        table.add_row(*(Text(re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", str(cell))) for cell in row))
    Console(width=None if sys.stdout.isatty() else 160).print(table)
    print()


def percent(share: float) -> str:
    return f"{100 * share:.2f}"
