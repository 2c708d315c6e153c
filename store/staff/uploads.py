"""A catalog file from the console: tried first, and applied only as it was shown."""

import asyncio
from base64 import b64decode, b64encode
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory

from pydantic import TypeAdapter
from sqlalchemy import Connection

from store.db import audit, bookmarks
from store.db.database import Database
from store.errors import Conflict
from store.ids import new_token
from store.importing import ImportReport, import_catalog
from store.settings.model import StoreSettings

MAX_BYTES = 20 * 1024**2
SHOWN_SKIPPED = 200


@dataclass(frozen=True, slots=True)
class Choices:
    update: bool
    recount: bool
    encoding: str


@dataclass(frozen=True, slots=True)
class Upload:
    id: str
    name: str
    choices: Choices
    report: ImportReport  # With only the first of its skipped rows.
    skipped: int


_UPLOAD = TypeAdapter(Upload)


@dataclass(frozen=True)
class Uploads:
    """Each member of staff has one, in the database, so that any worker can apply it."""

    db: Database
    settings: StoreSettings
    currency: str
    clock: Callable[[], float]

    async def latest(self, by: str) -> Upload | None:
        document = await self.db.read(bookmarks.get, f"upload {by}")
        return _UPLOAD.validate_json(document) if document else None

    async def rehearse(self, name: str, content: bytes, choices: Choices, by: str) -> None:
        report = await asyncio.to_thread(self._import, content, choices, None)
        await self.db.write(_save, by, _upload(new_token(), name, choices, report), content)

    async def apply(self, upload_id: str, by: str) -> None:
        encoded = await self.db.read(bookmarks.get, f"upload {by} file")
        shown = await self.latest(by)
        if not shown or shown.id != upload_id:
            raise Conflict("Another file was checked after that one, so nothing was imported.")
        if not shown.report.dry_run:
            return
        content, choices = b64decode(encoded or ""), shown.choices
        fresh = await asyncio.to_thread(self._import, content, choices, None)
        if _changes(fresh) != _changes(shown.report):
            await self.db.write(
                _save, by, _upload(new_token(), shown.name, choices, fresh), content
            )
            raise Conflict("The catalog has changed since, so nothing was imported. Look again.")
        report = await asyncio.to_thread(self._import, content, choices, fresh.retired)

        def write(connection: Connection) -> None:
            _save(connection, by, _upload(shown.id, shown.name, choices, report), b"")
            audit.record(connection, self.clock(), by, "catalog_imported", shown.name)

        await self.db.write(write)

    def _import(
        self, content: bytes, choices: Choices, agreed_to_retire: int | None
    ) -> ImportReport:
        """A dry run, until someone has agreed to one."""
        if self.settings.connection:
            raise Conflict("The catalog comes from your connected shop, so no file is imported.")
        with TemporaryDirectory() as folder:
            path = Path(folder, "the file")
            path.write_bytes(content)
            return import_catalog(
                self.db,
                path,
                currency=self.currency,
                encoding=choices.encoding,
                columns=self.settings.columns,
                dry_run=agreed_to_retire is None,
                update=choices.update,
                recount=choices.recount,
                may_retire=lambda retiring, _: retiring == agreed_to_retire,
                clock=self.clock,
            )


def _upload(upload_id: str, name: str, choices: Choices, report: ImportReport) -> Upload:
    first = sorted(report.skipped, key=lambda row: row.is_intended)[:SHOWN_SKIPPED]
    return Upload(upload_id, name, choices, replace(report, skipped=first), len(report.skipped))


def _save(connection: Connection, by: str, upload: Upload, content: bytes) -> None:
    bookmarks.put(connection, f"upload {by}", _UPLOAD.dump_json(upload).decode())
    bookmarks.put(connection, f"upload {by} file", b64encode(content).decode())


def _changes(report: ImportReport) -> object:
    counts = report.added, report.changed, report.repriced, report.retired
    return counts, report.repriced_examples, report.retired_examples
