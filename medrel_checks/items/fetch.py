"""Brings a pinned file into the user's cache, once, and trusts it only by its hash."""

import hashlib
import logging
import os
import shutil
from pathlib import Path

from medrel_checks.errors import UsageError
from medrel_checks.items.catalogue import Source

_ADVICE = "Set `mirror` in the settings, or MEDREL_MIRROR, to a URL or a folder that holds {file}."
_TIMEOUT_SECONDS = 20


def cache_folder() -> Path:
    if folder := os.environ.get("MEDREL_CACHE"):
        return Path(folder).expanduser()
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "medrel-checks"


def sha256_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def fetch(source: Source, *, mirror: str | None, root: Path, offline: bool) -> Path:
    """Return a verified local copy of the file, from the cache, a mirror or its source."""
    cached = cache_folder() / source.file
    if _matches(cached, source):
        return cached
    if not mirror:
        # A folder in the environment is relative to the working directory, not to the settings.
        mirror, root = os.environ.get("MEDREL_MIRROR"), Path()
    if mirror and not mirror.lower().startswith(("http://", "https://")):
        folder = root / _mirror_folder(mirror).expanduser()
        return _copy(folder / source.file, source, cached)
    if offline:
        raise UsageError(
            f"{source.file} is not in the cache, and --offline forbids a download. "
            "Run once without it, or set `mirror` (or MEDREL_MIRROR) to a folder that holds it."
        )
    url = f"{mirror.rstrip('/')}/{source.file}" if mirror else source.url
    try:
        _download(url, source, cached)
    except (OSError, ValueError) as error:
        # A mirror's URL may carry a password, so neither it nor the library's message is shown.
        host = url.split("/")[2].rpartition("@")[2]
        advice = _ADVICE.format(file=source.file)
        raise UsageError(
            f"Could not download {source.file} from {host}: {_cause(error)}. {advice}"
        ) from None
    return cached


def _matches(path: Path, source: Source) -> bool:
    try:
        return path.is_file() and sha256_of(path) == source.sha256
    except OSError:
        return False


def _mirror_folder(mirror: str) -> Path:
    """The folder that a mirror names. On Windows, file:///C:/data is not the path /C:/data."""
    from urllib.request import url2pathname

    is_url = mirror.startswith("file://")
    return Path(url2pathname(mirror.removeprefix("file://")) if is_url else mirror)


def _copy(original: Path, source: Source, cached: Path) -> Path:
    if not _matches(original, source):
        fault = "does not have the pinned SHA-256" if original.is_file() else "does not exist"
        raise UsageError(f"{original} {fault}. {_ADVICE.format(file=source.file)}")
    partial = cached.with_name(f"{cached.name}.{os.getpid()}.part")
    try:
        cached.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(original, partial)
        partial.replace(cached)
    except OSError:
        return original  # A read-only home is no reason to stop: the file is here and verified.
    return cached


def _download(url: str, source: Source, cached: Path) -> None:
    import pooch

    pooch.get_logger().setLevel(logging.WARNING)
    cached.parent.mkdir(parents=True, exist_ok=True)
    pooch.retrieve(
        url,
        known_hash=f"sha256:{source.sha256}",
        fname=cached.name,
        path=cached.parent,
        downloader=pooch.HTTPDownloader(timeout=_TIMEOUT_SECONDS, chunk_size=1 << 16),
    )


def _cause(error: OSError | ValueError) -> str:
    if (response := getattr(error, "response", None)) is not None:
        return f"HTTP {response.status_code}"
    if not isinstance(error, OSError):
        return "the file does not have the pinned SHA-256"
    if type(error).__module__ == "builtins":
        return f"cannot write to {cache_folder()} ({error.strerror}); MEDREL_CACHE moves the cache"
    return "no connection"
