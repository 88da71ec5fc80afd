"""Passes a function's keywords to the library, and turns its reply into results, warnings and exceptions."""

import contextlib
import inspect
import json
import logging
import numbers
import os
import pathlib
import re
import sys
import tempfile
import warnings
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from . import _core
from ._algorithms import Algorithm, registered, with_source_lines
from ._results import CollsimWarning, Results, RunError

_SWITCHES = {"cold", "commutative", "exact", "explain", "in_place", "merge", "non_blocking", "overlap", "range",
             "stored", "unchecked"}
_REPEATED = {"set", "env", "plugin", "logs"}
_DOCUMENTS = {"trace": "workload", "study": "study"}
_LISTS = {"operation", "nodes", "size", "transport", "ranks", "route"}


def _is_list(value: object) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, (str, bytes, Mapping))


def _text(keyword: str, value: object) -> str:
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, numbers.Real):
        return str(int(float(value))) if isinstance(value, float) and value.is_integer() else str(value)
    if isinstance(value, (str, bytes, os.PathLike)):
        return os.fsdecode(value)
    if isinstance(value, _core.Op):
        return value.name
    if inspect.iscoroutinefunction(value):
        raise ValueError(f"{keyword} is a plain function. Put @collsim.algorithm(OPERATION) above it.")
    if isinstance(value, Algorithm) or type(value).__module__ == "numpy" and not _is_list(value):
        return str(value)
    if isinstance(value, Iterable) and _is_list(value):
        return ",".join(_text(keyword, item) for item in value)
    raise ValueError(f"{keyword} cannot be {value!r}.")


def _values(keyword: str, value: Any, is_repeated: bool) -> list[bytes]:
    if keyword in _SWITCHES and value not in (True, False):
        raise ValueError(f"{keyword} is {value!r}, but must be True or False.")
    if is_repeated and isinstance(value, Mapping):
        # An environment variable is a number where a key is a boolean.
        texts = [f"{key}={_text(key, int(item) if keyword == 'env' and isinstance(item, bool) else item)}"
                 for key, item in value.items()]
    elif is_repeated and _is_list(value):
        texts = [_text(keyword, item) for item in value]
    elif _is_list(value) and keyword not in _LISTS:
        raise ValueError(f"{keyword} takes one value, not {value!r}.")
    else:
        texts = [_text(keyword, value)]
    if any("\0" in text for text in texts):
        raise ValueError(f"{keyword} has a null character.")
    return [os.fsencode(text) for text in texts]


def _in_keywords(message: str, keywords: Mapping[str, object]) -> str:
    """The library names a field by its flag. Text in quotes is the user's."""
    def keyword_for(match: re.Match[str]) -> str:
        keyword = "output" if match[0] == "-o" else match[0].removeprefix("--").replace("-", "_")
        if keyword not in keywords:
            return match[0]
        return f"`{keyword}=True`" if keyword in _SWITCHES else f"`{keyword}`"

    return re.sub(r'"[^"\n]*"|(?<![^\s(])(?:-o\b|--[a-z][a-z-]*)', keyword_for, message)


@contextlib.contextmanager
def _as_file(name: str, content: Mapping[str, object]) -> Iterator[str]:
    """A dict as a YAML file, of which JSON is a subset."""
    def plain(value: Any) -> object:
        if isinstance(value, os.PathLike):
            return os.path.abspath(value)
        return [*value] if _is_list(value) else _text(name, value)

    with tempfile.TemporaryDirectory() as folder:
        path = pathlib.Path(folder, f"{name}.yaml")
        path.write_text(json.dumps(content, default=plain, indent=1, ensure_ascii=False), encoding="utf-8")
        yield str(path)


def _algorithms_for(given: Mapping[str, Any]) -> list[Algorithm]:
    """An Algorithm that is passed itself counts, even if another has since taken its name."""
    algorithms = dict(registered)
    for value in (given.get("algorithm"), given.get("rival"), given.get("bcast")):
        items = value.values() if isinstance(value, Mapping) else value if isinstance(value, (list, tuple)) else [value]
        algorithms.update({(_core.require_valid(each), each.name): each for each in items
                           if isinstance(each, Algorithm)})
    return list(algorithms.values())


def _reply_to(command: str, given: Mapping[str, Any], files: contextlib.ExitStack) -> dict[str, Any]:
    written = {keyword: files.enter_context(_as_file(name, given[keyword])) for keyword, name in _DOCUMENTS.items()
               if isinstance(given.get(keyword), Mapping)}
    values = {keyword: _values(keyword, value, keyword in _REPEATED or (command, keyword) == ("replay", "algorithm"))
              for keyword, value in {**given, **written}.items()}
    values = {keyword: texts for keyword, texts in values.items() if keyword not in _SWITCHES or given[keyword]}
    shown = (f"{keyword}={given[keyword].name if isinstance(given[keyword], Algorithm) else given[keyword]!r}"
             for keyword in values)
    call = f"collsim.{command}({', '.join(shown)})"
    algorithms = _algorithms_for(given)
    printed = files.enter_context(tempfile.TemporaryFile("a+", buffering=1)) if algorithms else None
    try:
        reply: dict[str, Any] = json.loads(_core.run(command, values, call, algorithms, printed))
        return reply
    finally:
        if printed:
            printed.seek(0)
            sys.stdout.writelines(printed)


def run(command: str, keywords: Mapping[str, Any]) -> Results:
    """Runs a command. Keywords that are None take the library's default."""
    with contextlib.ExitStack() as files:
        reply = _reply_to(command, {keyword: value for keyword, value in keywords.items() if value is not None}, files)
    for note in reply["notes"]:
        logging.getLogger("collsim").info(_in_keywords(note, keywords))
    for warning in reply["warnings"]:
        warnings.warn(_in_keywords(warning, keywords), CollsimWarning, stacklevel=3)
    if "input_error" in reply:
        raise ValueError(_in_keywords(reply["input_error"], keywords))
    results = Results(command, reply.get("rows", []), reply["text"])
    if "run_error" in reply:
        report = with_source_lines(_in_keywords(reply["run_error"], keywords))
        raise RunError(report, results if "rows" in reply else None)
    return results
