"""Reading a request's body within a limit, which holds before and after it is unzipped."""

import zlib

from starlette.exceptions import HTTPException
from starlette.requests import Request


async def read_body(request: Request, limit: int) -> bytes:
    too_large = HTTPException(413, f"The body is larger than the limit of {limit:,} bytes.")
    encoding = request.headers.get("content-encoding", "identity").strip().lower()
    if encoding not in ("identity", "gzip"):
        raise HTTPException(415, "Send the body plain, or with Content-Encoding: gzip.")
    if int(request.headers.get("content-length", 0)) > limit:
        raise too_large
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > limit:
            raise too_large
    if encoding == "identity":
        return bytes(body)
    broken = HTTPException(400, "The body is not one whole gzip stream, though Content-Encoding says so.")
    unzipper = zlib.decompressobj(wbits=31)
    try:
        plain = unzipper.decompress(body, limit + 1)
    except zlib.error:
        raise broken from None
    if len(plain) > limit:
        raise too_large
    if not unzipper.eof or unzipper.unused_data:
        raise broken
    return plain
