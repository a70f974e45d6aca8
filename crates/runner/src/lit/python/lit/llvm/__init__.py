"""What the suites of projects that build on LLVM use."""
from typing import Any, Optional

from lit.llvm.config import LLVMConfig

llvm_config: Optional[LLVMConfig] = None


def initialize(lit_config: Any, config: Any) -> None:
    global llvm_config
    llvm_config = LLVMConfig(lit_config, config)
