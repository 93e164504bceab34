"""The folder in which a new config has curators' corrections kept."""

from pathlib import Path


def make_corrections_folder(folder: Path) -> None:
    """Makes it with a file in it, since neither git nor a bucket keeps an empty one. An audit stops without it."""
    if not folder.exists():
        folder.mkdir(parents=True)
        (folder / "README.md").write_text("Curators' answers on the mistakes and disputes go here.\n", encoding="utf-8")
