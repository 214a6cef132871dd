"""The window's language."""

from typing import Any

from cottoneye.messages import Language, Message, worded

_language: Language = "en"


def language() -> Language:
    return _language


def set_language(chosen: Language) -> None:
    global _language
    _language = chosen


def tr(text: object, /, **values: Any) -> str:
    """A label, a code of the catalogue, a message or an error, in the window's words."""
    return worded(Message(text, **values) if isinstance(text, str) else text, _language, "window")
