"""Printing for people. Users' text is shown as text: never as markup, and without control characters."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from rowcast.messages import Message, as_option


def _plain(text: object) -> Text:
    text = text.render(as_option) if isinstance(text, Message) else str(text)
    return Text("".join(character if character.isprintable() else " " for character in text))


def say(text: str = "", style: str = "") -> None:
    Console().print(_plain(text), style=style, soft_wrap=True)


def table(header: Sequence[str], rows: Iterable[Sequence[object]], words: int = 1) -> None:
    """The first `words` columns are set left, the others right."""
    shown = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False)
    for index, name in enumerate(header):
        shown.add_column(_plain(name), justify="left" if index < words else "right", overflow="fold")
    for row in rows:
        shown.add_row(*map(_plain, row))
    console = Console()
    console.width = console.width if console.is_terminal else 160
    console.print()
    console.print(shown)


@contextmanager
def progress_bar() -> Iterator[Callable[[float, str], None]]:
    """On standard error, and only on a terminal."""
    console = Console(stderr=True)
    if not console.file.isatty():
        yield lambda *_: None
        return
    from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

    columns = TextColumn("{task.description}", markup=False), BarColumn(), TimeElapsedColumn()
    with Progress(*columns, console=console, transient=True) as bar:
        task = bar.add_task("Starting", total=1)
        yield lambda done, doing: bar.update(task, completed=done, description=_plain(doing).plain)
