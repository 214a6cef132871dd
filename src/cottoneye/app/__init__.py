"""The desktop window. It calls what the commands call."""

from cottoneye.core.errors import CottoneyeError, require_extra

require_extra("app", "PySide6")
try:
    import PySide6.QtWidgets  # noqa: F401
except ImportError as error:
    raise CottoneyeError("no_qt", reason=error) from error
