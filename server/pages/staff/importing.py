"""Uploading a catalog file: see the dry run, then apply it."""

from starlette.datastructures import UploadFile
from starlette.responses import Response

from server.pages.staff.console import Visit
from store.errors import InvalidInput
from store.staff.uploads import Choices
from store.text import one_line


async def page(visit: Visit) -> Response:
    # Under the refusal of a new file, an earlier file's report would be mistaken for its own.
    is_refused = visit.error and visit.form["action"] != "apply"
    upload = None if is_refused else await visit.shop.uploads.latest(visit.actor)
    return await visit.render("staff/import.html", upload=upload)


async def send(visit: Visit) -> Response:
    form, uploads = visit.form, visit.shop.uploads
    if form["action"] == "apply":
        await uploads.apply(form["id"], visit.actor)
        return visit.done("applied")
    file = (await visit.request.form()).get("file")
    if not (isinstance(file, UploadFile) and file.filename):
        raise InvalidInput("Choose a file.")
    choices = Choices(form["scope"] == "update", bool(form["recount"]), form["encoding"] or "utf-8")
    name = one_line("name", file.filename[:200])
    await uploads.rehearse(name, await file.read(), choices, visit.actor)
    return visit.done("checked")
