import lit.formats
import lit.util
from lit.llvm import llvm_config
from lit.llvm.subst import FindTool, ToolSubst

config.name = "CountCalls"
config.test_format = lit.formats.ShTest(not llvm_config.use_lit_shell)
config.suffixes = [".ll"]
config.excludes = ["Inputs", "excluded.ll"]
config.test_source_root = os.path.dirname(__file__)
config.test_exec_root = os.path.join(config.build_dir, "test")

plugin = os.path.join(config.build_dir, "libCountCalls" + config.plugin_suffix)
llvm_config.with_environment("PATH", config.llvm_tools_dir, append_path=True)
llvm_config.with_environment("GREETING", lit_config.params.get("greeting", "none"))
llvm_config.use_default_substitutions()
config.substitutions.append(("%{flags}", "-disable-output"))
config.substitutions.append((r"%twice\((\w+)\)", SubstituteCaptures(r"\1-\1")))
count = ToolSubst("%count", FindTool("opt"), extra_args=[f"-load-pass-plugin={plugin}", "-passes=count-calls"])
llvm_config.add_tool_substitutions([count, "llvm-as", ToolSubst("absent-tool", unresolved="ignore")])
llvm_config.feature_config([("--targets-built", lambda built: [f"{name.lower()}-registered-target" for name in built.split()])])
if lit.util.which("llc", config.llvm_tools_dir):
    config.available_features.add("llc")
