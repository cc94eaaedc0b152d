"""A hash that two models share only if they are demonstrably the same. Their names do not tell."""

import copyreg
import dis
import hashlib
import os
import re
import ssl
import sys
import sysconfig
import threading
from collections.abc import Iterator, Mapping
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from types import CodeType, FunctionType, MappingProxyType, MethodType, ModuleType
from typing import Any
from urllib.parse import urlsplit
from uuid import uuid4

from medrel_checks.models.app_settings import VARIABLE
from medrel_checks.models.function import import_model
from medrel_checks.models.redaction import SECRET_VARIABLE, public_url
from medrel_checks.models.spec import ModelSpec

_MAX_VALUES, _MAX_BYTES = 500_000, 64 << 20
_STATELESS = (type(threading.Lock()), type(threading.RLock()), ssl.SSLContext)
_CLOUD = ("AWS_REGION", "CLOUD_ML_REGION", "ANTHROPIC_VERTEX_PROJECT_ID")
_LIBRARIES = (sysconfig.get_path("stdlib"), str(Path(__file__).parents[1]))


def fingerprint(spec: ModelSpec, model: object = None) -> str:
    """Hash the `model` that answers for `spec`, or else what `spec` leads to.

    Where that cannot be read whole, the fingerprint is one that nothing else has.
    """
    try:
        if model is None and spec.provider == "py":
            model = import_model(spec)
        package = re.split("[.:]", spec.target)[0] if spec.provider == "py" else ""
        return _ObjectHasher(package).digest([spec.model, _location(spec), model])
    except Exception:
        return uuid4().hex


def _location(spec: ModelSpec) -> list[object]:
    """Describe where requests go: a server, or a folder of weights."""
    url = spec.endpoint or ""
    place: list[object] = [spec.provider, public_url(url).rstrip("/"), urlsplit(url).query]
    place += [spec.api, spec.api_version, sorted(spec.headers.items())]
    if spec.url is not None:
        place += [spec.url, repr(spec.identity), *VARIABLE.findall(spec.url)]
    if spec.provider in ("bedrock", "vertex"):
        place += map(os.environ.get, _CLOUD)
    if spec.provider == "hf":
        files = ((path.name, path.stat()) for path in sorted(Path(spec.target).glob("*")))
        place += ((name, stat.st_size, stat.st_mtime_ns) for name, stat in files)
    return place


class _ObjectHasher:
    """Hashes a value's state and code, and the project's code that those name."""

    def __init__(self, package: str) -> None:
        """Treat `package` as the project's own, even if it is installed like a library."""
        self._package = package

    def digest(self, root: object) -> str:
        hashed, pending, size = hashlib.sha256(), [root], 0
        seen: dict[int, tuple[int, object]] = {}  # Holding the value keeps its id from reuse.
        for _ in range(_MAX_VALUES):
            if not pending:
                return hashed.hexdigest()[:32]
            value = pending.pop()
            if value is None or value is ... or type(value) in (bool, int, float, str, bytes):
                data = value if isinstance(value, bytes) else ascii(value).encode()
                data += _read_named(value) if isinstance(value, str) else b""
            elif id(value) in seen:
                data = b"again %d" % seen[id(value)][0]
            else:
                if not isinstance(value, tuple | frozenset):  # Python shares equal ones at will.
                    seen[id(value)] = len(seen), value
                parts = self._parts(value)
                pending += parts
                data = f"{type(value).__name__} of {len(parts)}".encode()
            if (size := size + len(data)) > _MAX_BYTES:
                break
            hashed.update(b"%d:%b" % (len(data), data))
        raise OverflowError

    def _parts(self, value: Any) -> list[object]:
        if type(value) in (list, tuple):
            return list(value)
        if type(value) in (set, frozenset):
            return sorted(value, key=repr)
        if type(value) in (dict, MappingProxyType):
            return list(value.items())
        match value:
            case ModuleType():
                own = self._is_own(vars(value))
                return [value.__name__, *(_members(vars(value)) if own else ())]
            case type():
                own = self._is_own(getattr(sys.modules.get(value.__module__), "__dict__", {}))
                return [value.__qualname__, *value.__bases__, *_members(vars(value) if own else {})]
            case FunctionType():
                held = [cell.cell_contents for cell in value.__closure__ or ()]
                own = self._is_own(value.__globals__)
                used = self._used_by(value.__code__, value.__globals__) if own else ()
                return [value.__code__, value.__defaults__, value.__kwdefaults__, *held, *used]
            case CodeType():
                return [value.co_code, value.co_names, value.co_varnames, value.co_consts]
            case MethodType():
                return [value.__func__, value.__self__]
            case staticmethod() | classmethod():
                return [value.__func__]
            case property():
                return [value.fget]
            case Path():
                return [str(value)]
        return [] if isinstance(value, _STATELESS) or value is os.environ else _state(value)

    def _used_by(self, code: CodeType, scope: dict[str, Any]) -> Iterator[object]:
        """Yield the globals that the code names, and the project's modules that it imports."""
        yield from (scope[name] for name in code.co_names if name in scope)
        steps = [step for step in dis.get_instructions(code) if step.opname != "EXTENDED_ARG"]
        for level, names, step in zip(steps, steps[1:], steps[2:], strict=False):
            if step.opname == "IMPORT_NAME" and (level.argval or self._finds_own(step.argval)):
                yield __import__(step.argval, scope, None, names.argval, level.argval)
        for inner in code.co_consts:
            if isinstance(inner, CodeType):
                yield from self._used_by(inner, scope)

    def _finds_own(self, module: str) -> bool:
        found = find_spec(module.partition(".")[0])
        return bool(found and self._is_own({"__name__": found.name, "__file__": found.origin}))

    def _is_own(self, module: Mapping[str, Any]) -> bool:
        """Whether the module with these globals is the project's. A notebook's has no file."""
        package = module.get("__name__", "").partition(".")[0]
        if package == self._package:
            return True
        path = Path(module.get("__file__") or "")
        installed = {"site-packages", "dist-packages"}.intersection(path.parts)
        built_in = package in sys.stdlib_module_names and not path.is_file()
        return not (installed or built_in or any(map(path.is_relative_to, _LIBRARIES)))


def _members(scope: Mapping[str, object]) -> list[object]:
    """Return the members of a module or class, without Python's own bookkeeping."""
    return [
        (name, member)
        for name, member in scope.items()
        if isinstance(member, FunctionType) or not name.startswith(("__", "_abc_"))
    ]


def _state(value: Any) -> list[object]:
    """Return what pickle would keep. Raises for an unreadable value, such as a connection."""
    reduce: Any = copyreg.dispatch_table.get(type(value))
    reduced = reduce(value) if reduce else value.__reduce_ex__(4)
    if isinstance(reduced, str):
        return [reduced, getattr(value, "__wrapped__", None)]
    return [list(part) if isinstance(part, Iterator) else part for part in reduced]


def _read_named(text: str) -> bytes:
    """Read the environment variable or file that a text names, since a model may read either."""
    if text in os.environ and not SECRET_VARIABLE.search(text):
        return os.fsencode(os.environ[text])
    with suppress(OSError, ValueError):
        if os.path.isfile(text):
            stat = os.stat(text)
            large = stat.st_size > _MAX_BYTES // 64
            return b"%d %d" % (stat.st_size, stat.st_mtime_ns) if large else Path(text).read_bytes()
    return b""
