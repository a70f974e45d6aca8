"""The kinds of tests."""
from typing import Any, Sequence, Tuple


class TestFormat:
    """A suite of any format but ShTest loads, and is then reported as one that cannot be run."""

    def __init__(self, *arguments: Any, **options: Any) -> None:
        pass


class FileBasedTest(TestFormat):
    pass


class ExecutableTest(FileBasedTest):
    pass


class GoogleTest(TestFormat):
    pass


class ShTest(FileBasedTest):
    def __init__(
        self,
        execute_external: bool = False,
        extra_substitutions: Sequence[Tuple[str, str]] = (),
        preamble_commands: Sequence[str] = (),
    ) -> None:
        self.execute_external = execute_external
        self.extra_substitutions = extra_substitutions
        self.preamble_commands = preamble_commands

    def execute(self, test: Any, lit_config: Any) -> None:
        """Only there to tell the subclasses that replace it."""
        raise NotImplementedError
