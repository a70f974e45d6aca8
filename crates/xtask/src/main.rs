//! Development tasks: `cargo xtask --help`.

mod bench;

use clap::Parser;

#[derive(Parser)]
#[command(about = "Development tasks of inbounds")]
enum Task {
    /// Measure inbounds beside LLVM 22
    Bench(bench::Args),
}

fn main() -> anyhow::Result<()> {
    match Task::parse() {
        Task::Bench(args) => bench::run(args),
    }
}
