"""The object that a configuration file knows as `llvm_config`."""
import errno
import os
import platform
import re
import subprocess
import sys
from typing import Any, Iterable, List, Optional, Sequence, Tuple, Union

import lit.util
from lit.llvm.subst import FindTool, ToolSubst

Strings = Union[str, Sequence[str]]

FEATURES_OF_TARGETS = {
    "x86_64-linux": r"x86_64.*-linux",
    "x86_64-apple": r"x86_64.*-apple",
    "target-x86": r"i.86",
    "target-x86_64": r"x86_64",
    "target-aarch64": r"aarch64|arm64",
    "target-arm": r"arm(?!64)",
    "target-riscv32": r"riscv32-.*-elf",
    "target-riscv64": r"riscv64-.*-elf",
    "target-loongarch64": r"loongarch64",
}
FEATURES_OF_SANITIZERS = {"address": "asan", "hwaddress": "hwasan", "memory": "msan", "memorywithorigins": "msan", "thread": "tsan", "undefined": "ubsan"}
FEATURES_OF_SETTINGS = {"have_zlib": "zlib", "have_zstd": "zstd", "reverse_iteration": "reverse_iteration"}


def as_list(strings: Strings) -> List[str]:
    return [strings] if isinstance(strings, str) else list(strings)


class LLVMConfig:
    def __init__(self, lit_config: Any, config: Any) -> None:
        self.lit_config = lit_config
        self.config = config
        self.use_lit_shell = lit.util.pythonize_bool(os.environ.get("LIT_USE_INTERNAL_SHELL") or lit_config.isWindows)
        config.available_features.update(self._features())

    def _setting(self, name: str) -> Any:
        return getattr(self.config, name, None)

    def _features(self) -> Iterable[str]:
        host, target = self._setting("host_triple"), self._setting("target_triple")
        yield from (f"system-{platform.system().lower()}", f"host={host}", f"target={target}")
        yield from (name for name, pattern in FEATURES_OF_TARGETS.items() if re.match(pattern, target or ""))
        yield from (name for setting, name in FEATURES_OF_SETTINGS.items() if self._setting(setting))
        sanitizers = (self._setting("llvm_use_sanitizer") or "").lower().split(";")
        yield from (name for sanitizer, name in FEATURES_OF_SANITIZERS.items() if sanitizer in sanitizers)
        conditions = {
            "native": host and host == target,
            "long_tests": lit.util.pythonize_bool(self.lit_config.params.get("run_long_tests")),
            "non-root-user": self.lit_config.isWindows or os.getuid() != 0,
            "symlinks": not self.lit_config.isWindows,
        }
        yield from (name for name, holds in conditions.items() if holds)

    def with_environment(self, variable: str, value: Strings, append_path: bool = False) -> None:
        """Despite its name, `append_path` puts the folders first."""
        if append_path:
            folders = as_list(value) + self.config.environment.get(variable, "").split(os.pathsep)
            value = os.pathsep.join(dict.fromkeys(os.path.normpath(folder) for folder in folders if folder))
        self.config.environment[variable] = value

    def with_system_environment(self, variables: Strings, append_path: bool = False) -> None:
        for variable in filter(os.environ.get, as_list(variables)):
            self.with_environment(variable, os.environ[variable], append_path)

    def clear_environment(self, variables: Sequence[str]) -> None:
        for variable in variables:
            self.config.environment.pop(variable, None)

    def _run(self, command: Sequence[str]) -> "subprocess.CompletedProcess[str]":
        return subprocess.run(command, capture_output=True, encoding="utf-8", errors="replace", env=self.config.environment)

    def get_process_output(self, command: Sequence[str]) -> Tuple[str, str]:
        result = self._run(command)
        return result.stdout, result.stderr

    def check_process_success(self, command: Sequence[str]) -> bool:
        return self._run(command).returncode == 0

    def feature_config(self, questions: Sequence[Tuple[str, Any]]) -> None:
        """Each is a flag of llvm-config, with a function from its answer to features, or the feature of each pattern."""
        for flag, meaning in questions:
            answer = self._run([os.path.join(self.config.llvm_tools_dir, "llvm-config"), flag]).stdout.rstrip("\n")
            found = meaning(answer) if callable(meaning) else [meaning[pattern] for pattern in meaning if re.search(pattern, answer)]
            self.config.available_features.update(found)

    def add_tool_substitutions(self, tools: Sequence[Union[str, ToolSubst]], search_dirs: Optional[Strings] = None) -> bool:
        folders = os.pathsep.join(as_list(search_dirs or self.config.llvm_tools_dir))
        added = []
        for tool in (ToolSubst(tool) if isinstance(tool, str) else tool for tool in tools):
            command = tool.command.resolve(self, folders) if isinstance(tool.command, FindTool) else str(tool.command)
            tool.was_resolved = bool(command)
            if command:
                command = " ".join([command, *(tool.extra_args or [])])
            elif tool.unresolved == "ignore":
                continue
            elif tool.unresolved == "break":
                return False
            else:
                name = tool.command.name if isinstance(tool.command, FindTool) else tool.key
                (self.lit_config.fatal if tool.unresolved == "fatal" else self.lit_config.note)(f"there is no {name} in {folders}")
                command = os.path.join(self.config.llvm_tools_dir, name)
            added.append((tool.regex, "| " + command if tool.regex.startswith(r"\| ") else command))
        self.config.substitutions.extend(added)
        return True

    def add_err_msg_substitutions(self) -> None:
        names = ("ENOENT", "EISDIR", "EINVAL", "EACCES")
        stated = self._setting("errc_messages")
        messages = stated.split(";") if stated else [os.strerror(getattr(errno, name)) for name in names]
        self.config.substitutions.extend((f"%errc_{name}", f"'{message}'") for name, message in zip(names, messages))

    def use_default_substitutions(self) -> None:
        """A tool that LLVM's folder lacks keeps its name, under which the runner has one of its own."""
        self.config.substitutions.append(("%python", f'"{sys.executable}"'))
        in_pipelines = [ToolSubst(rf"\| \b{name}\b", FindTool(name), verbatim=True, unresolved="ignore") for name in ("count", "not")]
        self.add_tool_substitutions([ToolSubst("FileCheck", unresolved="ignore"), *in_pipelines])
        self.add_err_msg_substitutions()

    def use_llvm_tool(
        self,
        name: str,
        search_env: Optional[str] = None,
        required: bool = False,
        quiet: bool = False,
        search_paths: Optional[Sequence[str]] = None,
        use_installed: bool = False,
    ) -> Optional[str]:
        folders = [self.config.llvm_tools_dir] if search_paths is None else list(search_paths)
        folders += [self.config.environment["PATH"]] if use_installed else []
        path = self.config.environment.get(search_env) or lit.util.which(name, os.pathsep.join(folders))
        if required and not path:
            self.lit_config.fatal(f"there is no {name} in {os.pathsep.join(folders)}")
        return path

    def get_clang_builtin_include_dir(self, clang: str) -> str:
        return self._run([clang, "-print-file-name=include"]).stdout.strip()

    def use_clang(
        self,
        additional_tool_dirs: Sequence[str] = (),
        additional_flags: Sequence[str] = (),
        required: bool = True,
        use_installed: bool = False,
    ) -> None:
        settings = (f"{self.config.name.lower()}_tools_dir", "clang_tools_dir", "llvm_tools_dir")
        folders = [*additional_tool_dirs, *filter(None, map(self._setting, settings))]
        self.with_environment("PATH", folders, append_path=True)
        libraries = list(filter(None, map(self._setting, ("llvm_shlib_dir", "llvm_libs_dir"))))
        self.with_environment("LD_LIBRARY_PATH", libraries, append_path=True)
        for key, setting in (("%llvmshlibdir", "llvm_shlib_dir"), ("%pluginext", "llvm_plugin_ext")):
            if self._setting(setting):
                self.config.substitutions.append((key, self._setting(setting)))
        clang = self.config.clang = self.use_llvm_tool("clang", "CLANG", required, True, folders, use_installed)
        if clang:
            self.config.available_features.add("clang")
            modes = {
                "%clang_cc1": ["-cc1", "-internal-isystem", self.get_clang_builtin_include_dir(clang), "-nostdsysteminc"],
                "%clang_cpp": ["--driver-mode=cpp"],
                "%clang_cl": ["--driver-mode=cl"],
                "%clangxx": ["--driver-mode=g++"],
                "%clang": [],
            }
            self.add_tool_substitutions([ToolSubst(key, clang, extra_args=[*flags, *additional_flags]) for key, flags in modes.items()], folders)
