"""The window's language. Its texts are written in English, and zh.toml holds their Chinese."""

import tomllib
from functools import cache
from pathlib import Path
from typing import Any

from cottoneye.seeds.wording import Language, Note

_language: Language = "en"


def language() -> Language:
    return _language


def set_language(chosen: Language) -> None:
    global _language
    _language = chosen


@cache
def chinese() -> dict[str, dict[str, str]]:
    return tomllib.loads(Path(__file__).with_name("zh.toml").read_text(encoding="utf-8"))


def tr(english: str, **values: Any) -> str:
    text = chinese()["window"].get(english, english) if _language == "zh" else english
    return text.format(**values) if values else text


def say(key: str, **values: Any) -> str:
    """A text that the window shares with the lot report."""
    return Note(key, values).text(_language)


def tr_stage(stage: str) -> str:
    return chinese()["stages"].get(stage, stage) if _language == "zh" else stage


def tr_message(message: str) -> str:
    """A job's notice or error, with the phrases that zh.toml knows put into Chinese."""
    if _language == "zh":
        for english, translated in chinese()["jobs"].items():
            message = message.replace(english, translated)
    return message
