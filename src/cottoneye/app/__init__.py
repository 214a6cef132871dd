"""The desktop window. It calls what the commands call."""

from cottoneye.core.errors import require_extra

require_extra("app", "PySide6")
