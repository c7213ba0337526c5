"""The one place where errors become RFC 9457 problem documents."""

import logging
from collections.abc import Iterable, Mapping
from http import HTTPStatus
from typing import Any

from fastapi import FastAPI
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse

from console.actions.definitions import Outdated
from console.model.errors import Conflict, Forbidden, Invalid, NotFound, NotSignedIn, QpiError
from console.model.findings import Finding, blocking
from console.model.limits import clipped
from console.store.store import StoreUnavailable

MEDIA_TYPE = "application/problem+json"

_STATUSES = {Forbidden: 403, NotFound: 404, Outdated: 412, Conflict: 409}
_ROUTING = {
    404: "There is no such route. /api/v1/openapi.json lists them all.",
    405: "This route does not take that method. /api/v1/openapi.json lists what it takes.",
}
_MOST_FINDINGS = 200
_log = logging.getLogger(__name__)


def problem(status: int, detail: str, headers: Mapping[str, str] | None = None, /, **members: Any) -> JSONResponse:
    document = {"type": "about:blank", "title": HTTPStatus(status).phrase, "status": status, "detail": clipped(detail)}
    return JSONResponse({**document, **members}, status, headers, MEDIA_TYPE)


def findings_json(findings: Iterable[Finding]) -> list[dict[str, Any]]:
    first = sorted(findings, key=lambda finding: not finding.blocks)[:_MOST_FINDINGS]
    return [{"qpi": each.qpi, "level": each.level, "message": clipped(each.message)} for each in first]


def answer_with_problems(api: FastAPI) -> None:
    for kind in (QpiError, HTTPException, RequestValidationError, ClientDisconnect, Exception):
        api.add_exception_handler(kind, _answer)


async def _answer(_: Request, error: Exception) -> JSONResponse:
    match error:
        case NotSignedIn():
            return problem(401, f"{error} Send a token as Authorization: Bearer TOKEN.", {"WWW-Authenticate": "Bearer"})
        case StoreUnavailable():  # its words name the store, which is nothing for a stranger
            _log.warning("%s", error)
            return problem(503, "The store does not answer. Try again.", {"Retry-After": "5"})
        case Invalid():
            return _invalid(error)
        case QpiError():
            status = next((status for kind, status in _STATUSES.items() if isinstance(error, kind)), None)
            return problem(status, str(error)) if status else _invalid(Invalid([blocking(str(error))]))
        case RequestValidationError():
            return _invalid(Invalid(blocking(f"{each['loc'][1]}: {each['msg']}.") for each in error.errors()))
        case HTTPException():
            return problem(error.status_code, _ROUTING.get(error.status_code, error.detail), error.headers)
        case ClientDisconnect():
            return problem(400, "The request ended before its body did.")
    return problem(500, "This is a fault of ours. The server's log has the details.")


def _invalid(error: Invalid) -> JSONResponse:
    return problem(422, str(error), findings=findings_json(error.findings))
