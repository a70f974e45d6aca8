"""The object that a configuration file knows as `lit_config`."""
import os
import sys
import traceback
from typing import Any, Dict, List, NoReturn, Optional, Sequence

import lit.util
from lit.TestingConfig import SubstituteCaptures, TestingConfig


class LitConfig:
    def __init__(self, path: List[str], params: Dict[str, str]) -> None:
        self.path = path
        self.params = params
        self.isWindows = os.name == "nt"
        self.debug = self.quiet = self.noExecute = self.update_tests = self.per_test_coverage = False
        self.useValgrind = self.valgrindLeakCheck = False
        self.maxIndividualTestTime = 0
        self.maxIndividualTestTimeIsSupported = (True, "")
        self.parallelism_groups: Dict[str, Any] = {}
        self.test_updaters: List[Any] = []
        self.numErrors = 0

    def load_config(self, config: TestingConfig, path: str) -> TestingConfig:
        # Files rely on these names without importing them.
        names = {"config": config, "lit_config": self, "__file__": path, "os": os, "sys": sys, "SubstituteCaptures": SubstituteCaptures}
        try:
            with open(path, "rb") as file:
                exec(compile(file.read(), path, "exec"), names)
        except SystemExit as stop:
            if stop.args:
                raise
        except Exception as error:
            traceback.print_exception(type(error), error, error.__traceback__.tb_next)
            is_source = any(os.path.exists(os.path.join(os.path.dirname(path), f"lit.site.cfg{end}.in")) for end in ("", ".py"))
            advice = "; if it needs its lit.site.cfg.py, name the folder of tests in the build tree" if is_source else ""
            self.fatal(f"cannot evaluate '{path}'{advice}")
        # A file may assign lists, and the next one add to sets.
        config.suffixes, config.excludes = set(config.suffixes), set(config.excludes)
        config.substitutions = list(config.substitutions)
        return config

    def substitute(self, text: str) -> str:
        try:
            return text % self.params
        except KeyError as missing:
            self.fatal(f"the parameter {missing} is needed; give it with --param")

    def getBashPath(self) -> str:
        return lit.util.which("bash") or ""

    def getToolsPath(self, folder: Optional[str], paths: str, tools: Sequence[str]) -> Optional[str]:
        return lit.util.whichTools(tools, folder or paths)

    def dbg(self, message: str) -> None:
        pass

    def note(self, message: str) -> None:
        print(f"note: {message}", file=sys.stderr)

    def warning(self, message: str) -> None:
        print(f"warning: {message}", file=sys.stderr)

    def error(self, message: str) -> None:
        print(f"error: {message}", file=sys.stderr)
        self.numErrors += 1

    def fatal(self, message: str) -> NoReturn:
        self.error(message)
        sys.exit(2)
