"""Queuing an email. The store says which kind is due, and `server/mail` writes it."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from pydantic import TypeAdapter
from sqlalchemy import Connection, select

from store.db import jobs
from store.db.jobs import Job
from store.db.tables import jobs as table
from store.ids import new_id

MAIL = "email"


@dataclass(frozen=True, slots=True)
class Mail:
    kind: str  # A key of `server.mail.kinds.WRITERS`.
    facts: Mapping[str, str]  # Ids of the records to write it from, and never their contents.
    about: str = ""  # An order's reference, for staff if it is not delivered.


_JSON = TypeAdapter(Mail)


def queue(connection: Connection, mail: Mail, now: float) -> None:
    """Call it in the transaction that makes the email true."""
    jobs.add(connection, MAIL, new_id("mail"), now, _JSON.dump_json(mail).decode())


def mail_in(job: Job) -> Mail:
    return _JSON.validate_json(job.payload)


def unsent(connection: Connection) -> dict[str, Mail]:
    """By the key of its job."""
    waiting = select(table.c.key, table.c.payload).where(table.c.kind == MAIL)
    return {row.key: _JSON.validate_json(row.payload) for row in connection.execute(waiting)}


def folder(data_dir: Path) -> Path:
    """Where a shop in local mode writes its email, if it has no mail server."""
    return data_dir / "mail"
