//! Tally, the small language of the tutorial.
//!
//! ```text
//! cargo run --example tutorial                             a prompt
//! cargo run --example tutorial -- primes.tally primes      an executable
//! cargo run --example tutorial -- primes.tally primes -g   one for a debugger
//! ```

mod compile;
mod program;
#[cfg(all(target_arch = "x86_64", target_os = "linux", target_env = "gnu"))]
mod prompt;
mod syntax;
#[cfg(all(test, target_arch = "x86_64", target_os = "linux", target_env = "gnu"))]
mod tests;

use inbounds::{Error, Result};
use program::Mode;

fn main() -> Result<()> {
    match &std::env::args_os().skip(1).collect::<Vec<_>>()[..] {
        #[cfg(all(target_arch = "x86_64", target_os = "linux", target_env = "gnu"))]
        [] => prompt::run(),
        [source, executable] => program::build(source.as_ref(), executable.as_ref(), Mode::Optimized),
        [source, executable, flag] if flag == "-g" => program::build(source.as_ref(), executable.as_ref(), Mode::Debug),
        _ => Err(Error::new("usage: tutorial [SOURCE EXECUTABLE [-g]]")),
    }
}
