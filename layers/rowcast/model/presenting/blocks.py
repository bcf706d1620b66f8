"""What a section of the report is made of. Users' text is only ever a text node or an attribute's value."""

from html import escape

from pydantic import BaseModel


class Element(BaseModel):
    """Of HTML or SVG. The web app builds its nodes from these, and never parses markup."""

    tag: str
    attributes: dict[str, str] = {}
    children: list["Element | str"] = []

    def markup(self) -> str:
        attributes = "".join(f' {name}="{escape(value)}"' for name, value in self.attributes.items())
        inside = "".join(escape(one) if isinstance(one, str) else one.markup() for one in self.children)
        return f"<{self.tag}{attributes}>{inside}</{self.tag}>"


def element(tag: str, *children: Element | str, **attributes: str | float) -> Element:
    """`class_` stands for class, and `text_anchor` for text-anchor."""
    named = {
        name.rstrip("_").replace("_", "-"): value if isinstance(value, str) else f"{value:.1f}"
        for name, value in attributes.items()
    }
    return Element(tag=tag, attributes=named, children=list(children))


class Figures(BaseModel):
    """A table in which each row's first cell names it."""

    headings: list[str]
    rows: list[list[str]]


class Chart(BaseModel):
    svg: Element
    title: str = ""
    caption: str = ""


class Section(BaseModel):
    title: str
    text: list[str] = []  # Paragraphs.
    charts: list[Chart] = []
    figures: Figures | None = None
    notes: list[str] = []  # Small print.
