//! Development tasks: `cargo xtask --help`.

use clap::Parser;

#[derive(Parser)]
#[command(about = "Development tasks of inbounds")]
enum Task {}

fn main() {
    Task::parse();
}
