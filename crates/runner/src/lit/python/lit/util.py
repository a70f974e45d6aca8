"""Helpers that configuration files call."""
import os
import shutil
from typing import Any, Optional, Sequence


def which(command: str, paths: Optional[str] = None) -> Optional[str]:
    found = shutil.which(command, path=paths)
    return found and os.path.abspath(found)


def checkToolsPath(folder: str, tools: Sequence[str]) -> bool:
    return all(os.path.exists(os.path.join(folder, tool)) for tool in tools)


def whichTools(tools: Sequence[str], paths: str) -> Optional[str]:
    return next((folder for folder in paths.split(os.pathsep) if checkToolsPath(folder, tools)), None)


def pythonize_bool(value: Any) -> bool:
    if not isinstance(value, str):
        return bool(value)
    for truth, words in ((True, ("1", "true", "on", "yes")), (False, ("", "0", "false", "off", "no"))):
        if value.lower() in words:
            return truth
    raise ValueError(f"'{value}' is neither true nor false")


def make_word_regex(word: str) -> str:
    return rf"\b{word}\b"


def usable_core_count() -> int:
    return os.cpu_count() or 1


def abs_path_preserve_drive(path: str) -> str:
    return os.path.realpath(path)


def usePlatformSdkOnDarwin(config: Any, lit_config: Any) -> None:
    if "darwin" in config.target_triple:
        with os.popen("xcrun --show-sdk-path --sdk macosx") as output:
            config.environment["SDKROOT"] = output.read().strip()
