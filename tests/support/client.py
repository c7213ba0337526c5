"""The console's own routes, called in this process."""

from dataclasses import replace
from itertools import count
from urllib.parse import unquote

from starlette.applications import Starlette
from starlette.middleware import Middleware
from starlette.middleware.sessions import SessionMiddleware
from starlette.testclient import TestClient

from console.actions import accounts, identity
from console.api.app import own_routes
from console.api.gateway import Gateway
from console.api.site import Site
from tests.support.stores import ADMIN

PASSWORD = "correct horse battery"
_NUMBERS = count(1)


def client_for(context, *, host="127.0.0.1", stopping=lambda: False, under="", role=None):
    """With a `role`, it sends a token of that role."""
    site = Site(host, 8501, context.settings.public_url)
    sessions = Middleware(SessionMiddleware, secret_key="as Streamlit has one")
    app = Gateway(Starlette(routes=own_routes(context, site, stopping), middleware=[sessions]), site)
    return TestClient(app, site.url + under, headers=role and bearer(context, role), follow_redirects=False)


def api_for(context, role="admin", **options):
    return client_for(context, under="/api/v1", role=role, **options)


def bearer(context, role):
    return {"Authorization": f"Bearer {accounts.add_token(context, ADMIN, f'{role}-{next(_NUMBERS)}', role)}"}


def with_settings(context, **settings):
    return replace(context, settings=replace(context.settings, **settings))


def problem_of(response, status):
    """The RFC 9457 document that the answer must be."""
    assert (response.status_code, response.headers["content-type"]) == (status, "application/problem+json"), (
        response.text
    )
    document = response.json()
    assert document["status"] == status and document["title"] and document["detail"]
    return document


class Browser:
    """It keeps cookies, and sends the sign-in forms."""

    def __init__(self, context):
        self.context, self.client = context, client_for(context)

    def cookie(self, suffix=""):
        return self.client.cookies.get(identity.cookie_name(self.context) + suffix)

    @property
    def actor(self):
        return identity.by_cookie(self.context, self.cookie())

    @property
    def problem(self):
        return unquote(self.cookie("_problem") or "")

    def sign_in(self, username="bob", password=PASSWORD, **fields):
        return self.client.post("/session/password", data={"username": username, "password": password, **fields})

    def follow(self, link):
        return self.client.get("/session/link", params={"token": link})
