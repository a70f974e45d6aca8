"""Evaluates the configuration files of lit suites, finds their tests, and writes both as JSON.

It reads its request from the file that its first argument names, and replaces that with the answer.
"""
import copy
import json
import os
import re
import sys
from typing import Dict, Iterator, NamedTuple, Optional, Tuple

# All are imported now, so that a configuration which puts another lit on the path still gets these.
import lit.formats
import lit.llvm
import lit.util
from lit.LitConfig import LitConfig
from lit.TestingConfig import SubstituteCaptures, TestingConfig

SUITE_FILES = ("lit.site.cfg.py", "lit.site.cfg", "lit.cfg.py", "lit.cfg")
LOCAL_FILES = ("lit.local.cfg.py", "lit.local.cfg")
NEVER_SEARCHED = ("Output", ".git", ".svn")

Steps = Tuple[str, ...]


class Suite(NamedTuple):
    folder: str
    source_root: str
    exec_root: str


def first_file(folder: str, names: Steps) -> Optional[str]:
    return next(filter(os.path.isfile, (os.path.join(folder, name) for name in names)), None)


def portable_pattern(pattern: str) -> str:
    """The same regular expression, without the spellings that only Python reads so."""
    changed = {"{": r"\{", "}": r"\}", r"\Z": r"\z", r"\<": "<", r"\>": ">", "{,": "{0,"}

    def respell(found: "re.Match[str]") -> str:
        text = found.group()
        return changed.get(text) or (changed["{,"] + text[2:] if text.startswith("{,") else text)

    return re.sub(r"\\.|\{\d+(,\d*)?\}|\{,\d*\}|[{}]", respell, pattern, flags=re.DOTALL)


def portable_replacement(template: object) -> str:
    """Groups become ${1} and ${name}, and a dollar sign is doubled."""
    if not isinstance(template, SubstituteCaptures):
        return str(template).replace("$", "$$")
    escapes = {"\\": "\\", "n": "\n", "t": "\t", "r": "\r"}

    def respell(found: "re.Match[str]") -> str:
        number, name, other = found.groups()
        if number or name:
            return "${%s}" % (number or name)
        return escapes.get(other, found.group()).replace("$", "$$")

    return re.sub(r"\\([1-9]\d?)|\\g<(\w+)>|\\(.)|\$", respell, template, flags=re.DOTALL)


class Discovery:
    def __init__(self, lit_config: LitConfig) -> None:
        self.lit_config = lit_config
        self.suites: Dict[str, Suite] = {}
        self.roots: Dict[Suite, TestingConfig] = {}
        self.configs: Dict[Tuple[Suite, Steps], TestingConfig] = {}

    def suite_at(self, folder: str) -> Optional[Suite]:
        path = first_file(folder, SUITE_FILES)
        if path and folder not in self.suites:
            config = TestingConfig(self.lit_config.path)
            self.lit_config.load_config(config, path)
            source_root, exec_root = (os.path.abspath(root or folder) for root in (config.test_source_root, config.test_exec_root))
            self.suites[folder] = Suite(folder, source_root, exec_root)
            self.roots[self.suites[folder]] = config
        return self.suites.get(folder)

    def config_in(self, suite: Suite, steps: Steps) -> TestingConfig:
        if (suite, steps) not in self.configs:
            config = self.config_in(suite, steps[:-1]) if steps else self.roots[suite]
            path = first_file(os.path.join(suite.source_root, *steps), LOCAL_FILES)
            if path:
                config = self.lit_config.load_config(copy.deepcopy(config), path)
            self.configs[suite, steps] = config
        return self.configs[suite, steps]

    def tests_at(self, path: str) -> Iterator[Tuple[Suite, Steps, TestingConfig]]:
        """`path` is within the folder of a suite's configuration, and stands for the same place among its sources."""
        folder, steps = path, ()
        while not first_file(folder, SUITE_FILES):
            folder, last = os.path.split(folder)
            steps = (last, *steps)
        suite = self.suite_at(folder)
        source = os.path.join(suite.source_root, *steps)
        if os.path.isdir(source):
            yield from self.tests_below(suite, steps, ())
        elif os.path.exists(source):
            yield suite, steps, self.config_in(suite, steps[:-1])
        else:
            self.lit_config.fatal(f"cannot find '{source}'")

    def tests_below(self, suite: Suite, steps: Steps, entered: Steps) -> Iterator[Tuple[Suite, Steps, TestingConfig]]:
        folder = os.path.join(suite.source_root, *steps)
        config = self.config_in(suite, steps)
        if config.standalone_tests or os.path.realpath(folder) in entered:
            return
        if config.test_format and not runs_shell_lines(config):
            yield suite, (*steps, "."), config
            return
        entered = (*entered, os.path.realpath(folder))
        for name in sorted(set(os.listdir(folder)) - set(config.excludes)):
            path = os.path.join(folder, name)
            if not os.path.isdir(path):
                if config.test_format and not name.startswith(".") and name.endswith(tuple(config.suffixes)):
                    yield suite, (*steps, name), config
            elif name not in NEVER_SEARCHED:
                inner = self.suite_at(os.path.join(suite.exec_root, *steps, name)) or self.suite_at(path)
                if not inner:
                    yield from self.tests_below(suite, (*steps, name), entered)
                elif inner != suite:
                    yield from self.tests_below(inner, (), entered)


def runs_shell_lines(config: TestingConfig) -> bool:
    return getattr(type(config.test_format), "execute", None) is lit.formats.ShTest.execute


def describe(name: str, suite: Suite, config: TestingConfig, lit_config: LitConfig) -> dict:
    shell = config.test_format if runs_shell_lines(config) else lit.formats.ShTest()
    substitutions = [*shell.extra_substitutions, *config.substitutions]
    return {
        "name": name,
        "source_root": suite.source_root,
        "exec_root": suite.exec_root,
        "foreign_format": None if runs_shell_lines(config) else type(config.test_format).__name__,
        "is_unsupported": bool(config.unsupported),
        "features": sorted(map(str, config.available_features)),
        "limit_to_features": sorted(config.limit_to_features),
        "environment": {str(key): str(value) for key, value in config.environment.items()},
        "substitutions": [[key, portable_pattern(key), portable_replacement(value)] for key, value in substitutions],
        "expansion_limit": config.recursiveExpansionLimit,
        "preamble": list(shell.preamble_commands),
        "uses_bash": bool(shell.execute_external),
        "has_pipefail": bool(config.pipefail),
        "retries": getattr(config, "test_retry_attempts", None) or 0,
        "timeout": lit_config.maxIndividualTestTime or 0,
    }


def main(file: str) -> None:
    with open(file, encoding="utf-8") as stream:
        request = json.load(stream)
    lit_config = LitConfig(request["tools"], request["parameters"])
    discovery = Discovery(lit_config)
    found = [test for path in request["paths"] for test in discovery.tests_at(path)]
    if lit_config.numErrors:
        sys.exit(2)
    groups: Dict[int, dict] = {}
    for suite, steps, config in found:
        if id(config) not in groups:
            groups[id(config)] = {"config": describe(str(discovery.roots[suite].name), suite, config, lit_config), "tests": []}
        groups[id(config)]["tests"].append("/".join(steps))
    with open(file, "w", encoding="utf-8") as stream:
        json.dump(list(groups.values()), stream)


if __name__ == "__main__":
    main(sys.argv[1])
