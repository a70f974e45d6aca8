"""The object that a configuration file knows as `config`."""
import os
import re
from typing import Any, Dict, List, Optional, Sequence, Set, Tuple

# Tests see no other variables of the user's, unless the configuration passes them on.
INHERITED = re.compile(
    r"HOME|TERM|TE?MP(DIR)?|SYSTEMROOT|(LD_)?LIBRARY_PATH|LD_PRELOAD|CLANG|LLDB|LLVM_PROFILE_FILE|FILECHECK_OPTS"
    r"|[A-Z]+SAN_OPTIONS|[A-Z]+_SYMBOLIZER_PATH|QEMU_(LD_PREFIX|CPU)|SOURCE_DATE_EPOCH|SSH_AUTH_SOCK|COMSPEC|PATHEXT"
)


class TestingConfig:
    def __init__(self, tool_folders: Sequence[str]) -> None:
        self.name = "<unnamed>"
        self.parent: Optional[TestingConfig] = None
        self.test_format: Any = None
        self.test_source_root: Optional[str] = None
        self.test_exec_root: Optional[str] = None
        self.suffixes: Set[str] = set()
        self.excludes: Set[str] = set()
        self.available_features: Set[str] = set()
        self.limit_to_features: Set[str] = set()
        self.substitutions: List[Tuple[str, Any]] = []
        self.recursiveExpansionLimit: Optional[int] = None
        self.parallelism_group: Any = None
        self.unsupported = False
        self.standalone_tests = False
        self.pipefail = True
        self.environment: Dict[str, str] = {key: value for key, value in os.environ.items() if value and INHERITED.fullmatch(key)}
        self.environment["PATH"] = os.pathsep.join([*tool_folders, os.environ.get("PATH", "")])
        self.environment["LLVM_DISABLE_CRASH_REPORT"] = "1"

    @property
    def root(self) -> "TestingConfig":
        return self


class SubstituteCaptures(str):
    """A replacement in which backslashes name the groups of the pattern."""
