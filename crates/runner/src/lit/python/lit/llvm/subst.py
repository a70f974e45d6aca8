"""Substitutions that turn the name of a tool into its path."""
import re
from typing import Any, Optional, Sequence

import lit.util


class FindTool:
    def __init__(self, name: str) -> None:
        self.name = name

    def resolve(self, llvm_config: Any, folders: str) -> Optional[str]:
        """A parameter of the tool's name replaces the search."""
        return llvm_config.lit_config.params.get(self.name) or lit.util.which(self.name, folders)


class ToolSubst:
    def __init__(
        self,
        key: str,
        command: Any = None,
        pre: Optional[str] = r".-^/\<",
        post: Optional[str] = "-.",
        verbatim: bool = False,
        unresolved: str = "warn",
        extra_args: Optional[Sequence[str]] = None,
    ) -> None:
        """`pre` and `post` are the characters beside which the name is part of something else, such as a path."""
        self.key = key
        self.command = FindTool(key) if command is None else command
        self.unresolved = unresolved
        self.extra_args = extra_args
        self.was_resolved = False
        sigil = re.match(r"\W*", key).group()
        before = f"(?<![{re.escape(pre)}])" if pre else ""
        after = f"(?![{re.escape(post)}])" if post else ""
        self.regex = key if verbatim else rf"{before}{sigil}\b{key[len(sigil):]}\b{after}"
