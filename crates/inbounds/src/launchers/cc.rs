//! `inbounds-cc`, for builds that want their compiler to be one word.

mod launch;

fn main() -> std::process::ExitCode {
    launch::launch("cc", std::env::args_os().skip(1))
}
