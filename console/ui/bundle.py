"""Where the pages and the theme are: inside the package when it is installed, else in the checkout."""

from pathlib import Path

_PACKAGE = Path(__file__).resolve().parent.parent
_ROOT = _PACKAGE / "_bundle" if (_PACKAGE / "_bundle").is_dir() else _PACKAGE.parent

PAGES = _ROOT / "pages"
CONFIG = _ROOT / ".streamlit" / "config.toml"
