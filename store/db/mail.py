"""Queuing an email. The store says which kind is due, and `server/mail` writes it."""

from collections.abc import Mapping
from dataclasses import dataclass

from pydantic import TypeAdapter
from sqlalchemy import Connection

from store.db import jobs
from store.db.jobs import Job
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
