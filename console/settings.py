"""The settings: `qpi.toml`, under the environment, under the flags."""

import os
import re
import tomllib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, fields, is_dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar, Literal, get_args, get_type_hints
from urllib.parse import quote, unquote

from console.model.errors import Refused
from console.model.limits import FILE_BYTES
from console.model.wording import did_you_mean, listed

FILE_NAME = "qpi.toml"
DEFAULT_WAREHOUSE = "default"
HIDDEN = "***"

_VARIABLE = re.compile(r"\$\$\{|\$\{([A-Za-z_][A-Za-z0-9_]*)\}")
_URL_PASSWORD = re.compile(r"^[\w+.-]+://[^/:]*:(.*)@", re.DOTALL)
_URL_SECRET = re.compile(r"[?&;][\w.-]*(?:pass|pwd|secret|token|key|credential|odbc_connect)[\w.-]*=([^&;]+)", re.I)

SessionSettings = Mapping[str, bool | int | float | str]


class _Section:
    """One table of the file. Pydantic checks it, but is imported only when there is a file."""

    __pydantic_config__: ClassVar[Any] = {"extra": "forbid"}

    def _at_least(self, least: int, *keys: str) -> None:
        for key in keys:
            if (value := getattr(self, key)) is not None and value < least:
                raise ValueError(f"{key} must be at least {least}")


@dataclass(frozen=True)
class _Optional(_Section):
    """A table that can be unusable without stopping the commands that do not need it."""

    problem: str | None = field(default=None, kw_only=True)
    """Why it cannot be used: it names an environment variable that is not set. Whoever uses it reports this."""


@dataclass(frozen=True)
class FileOptions(_Section):
    """How to read one CSV file, where the file itself leaves a doubt."""

    delimiter: str | None = None
    decimal: Literal[".", ","] | None = None
    date_order: Literal["dmy", "mdy", "ymd"] | None = None
    encoding: str = "utf-8-sig"
    skip_rows: int | None = None
    skip_footer: int | None = None
    header: bool | None = None
    null_values: tuple[str, ...] = ()
    text_columns: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        self._at_least(0, "skip_rows", "skip_footer")
        if self.delimiter is not None and (len(self.delimiter) != 1 or self.delimiter in '"\r\n'):
            raise ValueError('delimiter must be one character, such as ";" or "\\t"')
        try:
            "".encode(self.encoding)
        except LookupError:
            raise ValueError('encoding is not known. Try "cp1252" or "utf-16"') from None


@dataclass(frozen=True)
class WarehouseSettings(_Optional):
    url: str = field(repr=False)
    """A URL, or the path of a file or folder."""
    max_concurrent: int = 4
    files: Mapping[str, FileOptions] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self._at_least(1, "max_concurrent")
        if not self.url.strip() and not self.problem:
            raise ValueError("url is empty")


@dataclass(frozen=True, repr=False)
class ChannelSettings(_Optional):
    url: str | None = None
    """An Apprise URL."""
    webhook: str | None = None
    secret: str | None = None
    servicenow: str | None = None
    user: str | None = None
    password: str | None = None
    table: str = "incident"

    def __post_init__(self) -> None:
        if sum(target is not None for target in (self.url, self.webhook, self.servicenow)) != 1:
            raise ValueError("give exactly one of url, webhook and servicenow")
        if self.secret is not None and self.webhook is None:
            raise ValueError("secret signs a webhook, and this channel is not one")
        if self.servicenow is not None and (self.user is None or self.password is None):
            raise ValueError("servicenow needs user and password")
        if self.url is None and not self.problem and not _is_http(self.webhook or self.servicenow or ""):
            raise ValueError("its address must start with https:// or http://")


@dataclass(frozen=True)
class OidcSettings(_Optional):
    server_metadata_url: str
    client_id: str
    client_secret: str = field(repr=False)
    roles_claim: str | None = None
    admins: tuple[str, ...] = ()
    viewers: tuple[str, ...] = ()


@dataclass(frozen=True)
class S3Settings(_Optional):
    """For `records = "s3://..."`. What is left out comes from the usual AWS variables and files."""

    endpoint: str | None = None
    region: str | None = None
    access_key: str | None = field(default=None, repr=False)
    secret_key: str | None = field(default=None, repr=False)


@dataclass(frozen=True)
class Profile(_Section):
    """Each engine's own session settings, by their own names."""

    duckdb: SessionSettings = field(default_factory=dict)
    postgres: SessionSettings = field(default_factory=dict)
    mysql: SessionSettings = field(default_factory=dict)
    spark: SessionSettings = field(default_factory=dict)
    trino: SessionSettings = field(default_factory=dict)


def _sized(threads: int, gigabytes: int, sort_megabytes: int, partitions: int) -> Profile:
    return Profile(
        duckdb={"threads": threads, "memory_limit": f"{gigabytes}GB"},
        postgres={"max_parallel_workers_per_gather": threads - 1, "work_mem": f"{sort_megabytes}MB"},
        mysql={"tmp_table_size": sort_megabytes << 20, "max_heap_table_size": sort_megabytes << 20},
        spark={"spark.sql.shuffle.partitions": partitions},
        trino={"task_concurrency": threads, "query_max_memory": f"{gigabytes}GB"},
    )


BUILT_IN_PROFILES = {"small": _sized(1, 1, 16, 8), "medium": _sized(4, 4, 64, 64), "large": _sized(16, 16, 256, 400)}


@dataclass(frozen=True)
class Resources(_Section):
    default: str | None = None
    """The profile of a QPI that names none. Without it, the engine's own settings hold."""
    profiles: Mapping[str, Profile] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if self.default is not None and self.default not in self.names:
            raise ValueError(f"default must be {listed(self.names, 20, 'or')}")

    @property
    def names(self) -> tuple[str, ...]:
        return tuple({**BUILT_IN_PROFILES, **self.profiles})

    def profile(self, name: str | None) -> Profile | None:
        """The named profile, or else the default one. None for a name that is not known."""
        name = name or self.default
        return {**BUILT_IN_PROFILES, **self.profiles}.get(name) if name else Profile()


@dataclass(frozen=True)
class Settings(_Section):
    store: str = field(default="sqlite:///qpi.db", repr=False)
    public_url: str | None = None
    records: str | None = None
    s3: S3Settings = S3Settings()
    warehouses: Mapping[str, WarehouseSettings] = field(default_factory=dict)
    channels: Mapping[str, ChannelSettings] = field(default_factory=dict)
    resources: Resources = field(default_factory=Resources)
    require_sign_in: bool | None = None
    oidc: OidcSettings | None = None
    retention_days: int | None = None
    concurrency: int = 4

    def __post_init__(self) -> None:
        self._at_least(1, "retention_days", "concurrency")
        if self.public_url is not None and not _is_http(self.public_url):
            raise ValueError("public_url must start with https:// or http://")
        if self.records and "://" in self.records and not self.records.startswith("s3://"):
            raise ValueError("records must be a folder, or start with s3://")

    def redact(self, text: str) -> str:
        """The text without any configured secret."""
        return self._secret_pattern.sub(HIDDEN, text) if self._secret_pattern else text

    @cached_property
    def _secret_pattern(self) -> re.Pattern[str] | None:
        given = {secret for secret in self._secrets() if secret}
        spellings = {form for secret in given for form in (secret, unquote(secret), quote(unquote(secret), safe=""))}
        # A short secret is hidden only where it stands alone, or a password `a` would riddle every message.
        patterns = [
            re.escape(secret) if len(secret) >= 8 else rf"(?<![^\W_]){re.escape(secret)}(?![^\W_])"
            for secret in sorted(spellings, key=len, reverse=True)
        ]
        return re.compile("|".join(patterns)) if patterns else None

    def _secrets(self) -> Iterator[str | None]:
        urls = [self.store, *(warehouse.url for warehouse in self.warehouses.values())]
        for channel in self.channels.values():
            yield from (channel.secret, channel.password)
            for address in filter(None, (channel.url, channel.webhook)):
                # Chat services carry their token in the path, and Apprise even in the place of the host.
                after_scheme = address.partition("://")[2]
                tokens = after_scheme if channel.url else after_scheme.partition("/")[2]
                yield from (address, *re.findall(r"[\w%-]{16,}", tokens))
            urls += filter(None, (channel.url, channel.webhook, channel.servicenow))
        for url in urls:
            yield from _URL_PASSWORD.findall(url) + _URL_SECRET.findall(url)
        yield from (self.s3.access_key, self.s3.secret_key, self.oidc.client_secret if self.oidc else None)


def load_settings(
    config: Path | None = None,
    *,
    store: str | None = None,
    warehouse: str | None = None,
    environ: Mapping[str, str] = os.environ,
) -> Settings:
    """Raises Refused for a file that is wrong. Paths come back absolute."""
    named = config or environ.get("QPI_CONFIG")
    path = Path(named or FILE_NAME)
    store = store or environ.get("QPI_STORE")
    warehouse = warehouse or environ.get("QPI_WAREHOUSE")
    data = _read(path) if named or path.exists() else {}
    if store:
        data.pop("store", None)
    settings = _validated(_with_environment(data, environ, path), path) if data else Settings()

    folder, here = path.absolute().parent, Path.cwd()
    warehouses = {name: replace(each, url=_anchored(each.url, folder)) for name, each in settings.warehouses.items()}
    if warehouse and warehouse.strip():
        configured = warehouses.get(DEFAULT_WAREHOUSE, WarehouseSettings(warehouse))
        warehouses[DEFAULT_WAREHOUSE] = replace(configured, url=_anchored(warehouse, here), problem=None)
    store = _anchored(store, here) if store else _anchored(settings.store, folder)
    return replace(
        settings,
        store=store if "://" in store else f"sqlite:///{store}",
        public_url=settings.public_url and settings.public_url.rstrip("/"),
        records=settings.records and _anchored(settings.records, folder),
        warehouses=warehouses,
    )


def without_secrets(url: str) -> str:
    """A URL that may be shown."""
    for pattern in (_URL_PASSWORD, _URL_SECRET):
        url = pattern.sub(lambda found: found[0][: found.start(1) - found.start()] + HIDDEN + _after(found), url)
    return url


def _after(found: re.Match[str]) -> str:
    return found.string[found.end(1) : found.end()]


def _is_http(url: str) -> bool:
    return bool(re.match(r"https?://[^\s/]", url, re.IGNORECASE))


def _anchored(location: str, folder: Path) -> str:
    """A path, or the path in a file database's URL, made absolute."""
    scheme = re.match(r"(?:sqlite|duckdb)(?:\+\w+)?:///", location)
    prefix = scheme[0] if scheme else ""
    path = location.removeprefix(prefix)
    if "://" in path or path in ("", ":memory:") or path.startswith("file:"):
        return location
    return prefix + str(folder / os.path.expanduser(path))  # noqa: PTH111 (Path.expanduser raises for `~$book.csv`)


def _read(path: Path) -> dict[str, Any]:
    try:
        if path.stat().st_size > FILE_BYTES:
            raise Refused(f"{path} is larger than the limit of {FILE_BYTES:,} bytes.")
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise Refused(f"The settings file {path} cannot be read: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise Refused(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    except (ValueError, RecursionError) as error:
        raise Refused(f"{path} is not valid TOML: {error}. Text needs quotes; a Windows path, single ones.") from None


def _with_environment(value: Any, environ: Mapping[str, str], path: Path, keys: tuple[str, ...] = ()) -> Any:
    """With each `${NAME}` filled in. One that is not set marks its warehouse, channel, `oidc` or `s3` as unusable."""
    unset: list[str] = []
    optional = keys in (("oidc",), ("s3",)) or (len(keys) == 2 and keys[0] in ("warehouses", "channels"))
    if isinstance(value, dict) and not optional and keys in ((), ("warehouses",), ("channels",)):
        return {key: _with_environment(item, environ, path, (*keys, key)) for key, item in value.items()}
    value = _filled(value, environ, unset)
    if isinstance(value, dict) and "problem" in value:
        raise Refused(f"{path}: {'.'.join(keys)} has the unknown key problem.")
    if not unset:
        return value
    problem = f"{'.'.join(keys)} in {path.name} needs the environment variable {unset[0]}, which is not set."
    if optional and isinstance(value, dict):
        return {**value, "problem": problem}
    raise Refused(problem)


def _filled(value: Any, environ: Mapping[str, str], unset: list[str]) -> Any:
    if isinstance(value, dict):
        return {key: _filled(item, environ, unset) for key, item in value.items()}
    if isinstance(value, list):
        return [_filled(item, environ, unset) for item in value]
    if not isinstance(value, str):
        return value
    password = _URL_PASSWORD.match(value)

    def fill(found: re.Match[str]) -> str:
        if not found[1]:
            return "${"
        if found[1] not in environ:
            unset.append(found[1])
        text = environ.get(found[1], "")
        # A password with `@` or `/` in it would otherwise change what the URL means.
        return quote(text, safe="") if password and password.start(1) <= found.start() < password.end(1) else text

    return _VARIABLE.sub(fill, value)


def _validated(data: dict[str, Any], path: Path) -> Settings:
    from pydantic import TypeAdapter, ValidationError

    try:
        return TypeAdapter(Settings).validate_python(data)
    except ValidationError as error:
        faults = dict.fromkeys(_in_words(fault) for fault in error.errors(include_input=False))
        raise Refused("\n".join(f"{path}: {fault}" for fault in faults)) from None


def _in_words(fault: Mapping[str, Any]) -> str:
    keys = [str(key) for key in fault["loc"]]
    if keys[:2] == ["resources", "profiles"] and len(keys) > 5:
        return f"{'.'.join(keys[:5])} must be text, a number, true or false. Put a name that has dots in quotes."
    if fault["type"] == "unexpected_keyword_argument":
        known = _known_keys(keys[:-1])
        hint = did_you_mean(keys[-1], known) or f" The keys here are {listed(known, 20)}."
        return f"{'.'.join(keys)} is not a setting.{hint}"
    if fault["type"] == "missing":
        return f"{'.'.join(keys)} is missing."
    if fault["type"] in ("dataclass_type", "dict_type"):
        return f"{'.'.join(keys)} must be a table: write [{'.'.join(keys)}] on a line, with its keys below."
    message = fault["msg"].removeprefix("Value error, ").replace("Input should", "it should").replace("tuple", "list")
    return f"{'.'.join(keys)}: {message}." if keys else f"{message}."


def _known_keys(keys: list[str]) -> list[str]:
    section: Any = Settings
    for key in keys:
        if is_dataclass(section):
            hint = get_type_hints(section)[key]
            section = get_args(hint)[0] if type(None) in get_args(hint) else hint
        else:
            section = get_args(section)[1]
    return [each.name for each in fields(section) if each.name != "problem"]
