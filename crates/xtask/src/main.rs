//! Development tasks: `cargo xtask --help`.

mod bench;
mod fuzz;
mod package;
mod prove;
mod prove_passes;
mod tools;

use clap::Parser;

#[derive(Parser)]
#[command(about = "Development tasks of inbounds")]
enum Task {
    /// Measure inbounds beside LLVM 22
    Bench(bench::Args),
    /// Look for crashes and miscompiles with random input
    Fuzz(fuzz::Args),
    /// Try the packaged library and program outside the checkout
    Package(package::Args),
    /// Build inbounds with a profile, and print where the program is
    Pgo,
    /// Prove the integer peephole rules with Z3
    Prove(prove::Options),
    /// Prove what the passes do to a folder of tests, with Z3
    ProvePasses(prove_passes::Args),
}

fn main() -> anyhow::Result<()> {
    match Task::parse() {
        Task::Bench(args) => bench::run(args),
        Task::Fuzz(args) => fuzz::run(args),
        Task::Package(args) => package::run(args),
        Task::Pgo => bench::guided::run(),
        Task::Prove(options) => prove::run(&options),
        Task::ProvePasses(args) => prove_passes::run(&args),
    }
}
