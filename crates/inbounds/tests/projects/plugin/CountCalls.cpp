// A plug-in of LLVM's opt, which prints how many calls each function makes.
#include "llvm/IR/InstIterator.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Plugins/PassPlugin.h"

using namespace llvm;

struct CountCalls : PassInfoMixin<CountCalls> {
  PreservedAnalyses run(Function &function, FunctionAnalysisManager &) {
    auto is_call = [](Instruction &instruction) { return isa<CallBase>(instruction); };
    outs() << function.getName() << ": " << count_if(instructions(function), is_call) << "\n";
    return PreservedAnalyses::all();
  }
};

static bool parse(StringRef name, FunctionPassManager &passes, ArrayRef<PassBuilder::PipelineElement>) {
  if (name == "count-calls")
    passes.addPass(CountCalls());
  return name == "count-calls";
}

extern "C" PassPluginLibraryInfo llvmGetPassPluginInfo() {
  return {LLVM_PLUGIN_API_VERSION, "CountCalls", "1",
          [](PassBuilder &builder) { builder.registerPipelineParsingCallback(parse); }};
}
