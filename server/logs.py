"""Structured logs that hold no credentials, addresses or links."""

import json
import logging
import re
import sys
import traceback
from datetime import UTC, datetime

from opentelemetry import trace

_OURS = ("agent", "executor", "language", "protocol", "server", "store")
_PLACEHOLDER = re.compile(r"%(?:\(\w+\))?[-#0 +]*[\d.]*[a-zA-Z%]")
_LARGEST_CODE = 99_999


class SafeFormatter(logging.Formatter):
    """One JSON object a line.

    Libraries quote requests in their log arguments and exceptions. So their messages keep only
    small numbers, such as codes, and an exception gives its types and frames but not its text.
    """

    def format(self, record: logging.LogRecord) -> str:
        is_ours = record.name.partition(".")[0] in _OURS
        entry: dict[str, object] = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": record.getMessage() if is_ours else _library_message(record),
            **getattr(record, "fields", {}),
        }
        if (span := trace.get_current_span().get_span_context()).is_valid:
            entry["trace_id"] = f"{span.trace_id:032x}"
        if record.exc_info and record.exc_info[1]:
            entry["error"] = _describe(record.exc_info[1])
        return json.dumps(entry, default=str)


def _library_message(record: logging.LogRecord) -> str:
    if record.name == "uvicorn.error":
        return record.getMessage()
    if not record.args:  # The text may have been formatted already, values and all.
        return f"Logged at {record.filename}:{record.lineno}"
    values = iter(record.args if isinstance(record.args, tuple) else ())

    def filled(placeholder: re.Match[str]) -> str:
        if placeholder[0] == "%%":
            return "%"
        value = next(values, None)
        return str(value) if isinstance(value, int) and abs(value) <= _LARGEST_CODE else "[hidden]"

    return _PLACEHOLDER.sub(filled, str(record.msg))


def _describe(error: BaseException) -> list[str]:
    lines, seen = [], set()
    cause: BaseException | None = error
    while cause and id(cause) not in seen:
        seen.add(id(cause))
        # Databases name their faults with codes, which say what went wrong and quote nothing.
        code = getattr(cause, "sqlite_errorname", None) or getattr(cause, "sqlstate", None) or ""
        lines.append(f"{type(cause).__module__}.{type(cause).__name__} {code}".strip())
        frames = traceback.extract_tb(cause.__traceback__)[-12:]
        lines += [f"  {frame.filename}:{frame.lineno} {frame.name}" for frame in frames]
        cause = cause.__cause__ or cause.__context__
    return lines


def configure_logging() -> None:
    handler = logging.StreamHandler(sys.stderr)
    handler.setFormatter(SafeFormatter())
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    for name in _OURS:
        logging.getLogger(name).setLevel(logging.INFO)
