"""Reads a folder of text files as rows, one transcript each."""

import os
from pathlib import Path

from medrel_checks.items.formats.text import decode, read_bytes
from medrel_checks.items.maxima import check_size
from medrel_checks.items.rows import BadFile, Row, quoted, warning
from medrel_checks.text import counted

_ENDINGS = (".txt", ".md", ".srt", ".vtt")


def folder_rows(folder: Path, encoding: str | None, notes: list[str]) -> list[Row[object]]:
    """Return a row for each transcript, whose id is its file's path within the folder."""
    try:
        names = _names(folder)
        texts = [name for name in names if _is_transcript(folder / name)]
        check_size(sum((folder / name).stat().st_size for name in texts), "the files have")
    except OSError as error:
        raise BadFile(f"{error.filename} cannot be read: {error.strerror}.") from None
    if not texts:
        raise BadFile(
            f"this is a folder with no transcripts ({', '.join(_ENDINGS)}). "
            "For questions, name one file in it."
        )
    if others := sorted(set(names) - set(texts)):
        shown = ", ".join(map(quoted, others[:5]))
        notes.append(warning(f"left out {counted(len(others), 'other file')}, such as {shown}."))
    rows: list[Row[object]] = []
    for number, name in enumerate(texts, 1):
        try:
            text, fault = decode(read_bytes(folder / name), encoding), None
        except BadFile as error:
            text, fault = "", error
        rows.append(Row(number, {"id": name, "transcript": text}, fault=fault, unit="file"))
    return rows


def _names(folder: Path) -> list[str]:
    def reraise(error: OSError) -> None:
        raise error

    names = []
    for parent, folders, files in os.walk(folder, onerror=reraise):
        folders[:] = [name for name in folders if not name.startswith(".")]
        names += [Path(parent, name) for name in files if not name.startswith(".")]
    return sorted(name.relative_to(folder).as_posix() for name in names)


def _is_transcript(path: Path) -> bool:
    return path.suffix.lower() in _ENDINGS and path.stem.lower() != "readme" and path.is_file()
