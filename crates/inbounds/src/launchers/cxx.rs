//! `inbounds-cxx`, for builds that want their compiler to be one word.

mod launch;

fn main() -> std::process::ExitCode {
    launch::launch("c++", std::env::args_os().skip(1))
}
