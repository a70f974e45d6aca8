//! `cargo inbounds`. Cargo passes the name of the subcommand first.

mod launch;

fn main() -> std::process::ExitCode {
    let mut arguments = std::env::args_os().skip(1).peekable();
    arguments.next_if(|first| first == "inbounds");
    launch::launch("cargo", arguments)
}
