"""Definitions, in the YAML's shape."""

from typing import Annotated

from fastapi import APIRouter, Header, Query, Request
from starlette.responses import JSONResponse, Response

from console.actions import definitions
from console.api.problems import findings_json
from console.api.requests import Body, NumberedPage, OptionalLimit, Reader, Served, allowed_to, an_object, slice_of
from console.api.shapes import described, many, one
from console.context import Context
from console.definitions.reading import parse_qpi
from console.model.errors import Refused
from console.model.people import Actor
from console.permissions import Permission
from console.views import definitions as views
from console.views.filters import Filter

router = APIRouter(tags=["Definitions"])

Editor = Annotated[Actor, allowed_to(Permission.EDIT)]
IfMatch = Annotated[str | None, Header(description="The ETag of the version that was read, or * for any.")]
IfNoneMatch = Annotated[str | None, Header()]
Types = Annotated[tuple[str, ...], Query(alias="type", max_length=100, description="Only QPIs of these types.")]

_NO_VERSION = "-"


@router.get("/qpis", **described({200: many("Qpi")}))
def list_qpis(
    request: Request,
    context: Served,
    actor: Reader,
    types: Types = (),
    limit: OptionalLimit = None,
    page: NumberedPage = None,
) -> Response:
    """In sort order."""
    found = views.definitions(context, actor, Filter(types=types))
    return slice_of(request, [each.data for each in found], limit, page)


@router.get("/qpis/{name}", **described({200: one("Qpi"), 304: None}, 404))
def get_qpi(context: Served, actor: Reader, name: str, if_none_match: IfNoneMatch = None) -> Response:
    """With its ETag."""
    found = views.definition(context, actor, name)
    headers = {"ETag": f'"{found.etag}"'}
    if {found.etag, "*"} & _tags(if_none_match or ""):
        return Response(status_code=304, headers=headers)
    return JSONResponse(found.data, headers=headers)


@router.put("/qpis/{name}", **described({200: one("Saved"), 201: one("Saved")}, 412, 413, body=one("Qpi")))
def put_qpi(
    context: Served, actor: Editor, name: str, body: Body, if_match: IfMatch = None, if_none_match: IfNoneMatch = None
) -> Response:
    """Create or replace it. With `If-None-Match: *`, only create it."""
    qpi = parse_qpi({"name": name, **an_object(body)})
    if qpi.name.casefold() != name.casefold():
        raise Refused(f"The body names {qpi.name} and the address {name[:200]}. A QPI cannot be renamed.")
    if if_none_match is not None and (if_none_match.strip() != "*" or if_match is not None):
        raise Refused("On a PUT, If-None-Match takes only *, and does not go with If-Match.")
    expected = definitions.NEW if if_none_match else _expected(context, actor, name, if_match)
    saved = definitions.save(context, actor, qpi, expected)
    report = {"name": saved.name, "created": saved.created, "changed": saved.changed}
    status, headers = 201 if saved.created else 200, {"ETag": f'"{saved.etag}"'}
    return JSONResponse({**report, "findings": findings_json(saved.advisories)}, status, headers)


@router.delete("/qpis/{name}", **described({204: None}, 404, 409, 412))
def delete_qpi(context: Served, actor: Editor, name: str, if_match: IfMatch = None) -> Response:
    """With all its history. To keep that, retire it with `schedule: {frequency: never}`."""
    definitions.delete(context, actor, name, _expected(context, actor, name, if_match))
    return Response(status_code=204)


def _expected(context: Context, actor: Actor, name: str, if_match: str | None) -> str | None:
    """The one of the listed versions that is current. The action checks it again as it writes."""
    if if_match is None:
        return None
    if if_match.strip() == "*":
        return definitions.EXISTING
    current = {each.etag for each in views.definitions(context, actor, Filter(names=[name]))}
    return next(iter(current & _tags(if_match)), _NO_VERSION)


def _tags(header: str) -> set[str]:
    # A proxy that compresses an answer marks its ETag as weak, yet it still names the same version.
    return {tag.strip().removeprefix("W/").strip('"') for tag in header.split(",")}
