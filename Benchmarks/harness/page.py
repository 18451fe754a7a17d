"""Rewrites the areas' sections of a Markdown page, and leaves the rest of it alone."""
import re
from pathlib import Path

END: str = "<!-- bench: end -->"
GENERATED: re.Pattern[str] = re.compile(f"<!-- bench: .*{END}", re.DOTALL)
SECTION: re.Pattern[str] = re.compile(r"<!-- bench: (\w+) -->(.*?)(?=<!-- bench: )", re.DOTALL)


def can_update(page: Path) -> bool:
    return page.is_file() and GENERATED.search(page.read_text(encoding="utf-8")) is not None


def update(page: Path, reports: dict[str, str]) -> None:
    """The page's sections keep their order, and new ones go last."""
    text: str = page.read_text(encoding="utf-8")
    sections: dict[str, str] = dict(SECTION.findall(text)) | reports
    generated: str = "".join(f"<!-- bench: {name} -->\n\n{body.strip()}\n\n" for name, body in sections.items())
    page.write_text(GENERATED.sub(lambda _: generated + END, text), encoding="utf-8")
