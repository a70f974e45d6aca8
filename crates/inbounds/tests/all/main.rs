//! The integration tests of this crate. They share one binary, because each binary is linked anew.

mod bitcode;
mod building;
mod cargo;
mod cc;
mod dialects;
mod growth;
#[cfg(has_jit)]
mod jit;
mod library;
mod linking;
mod lit;
mod lit_suites;
mod llc;
mod manifests;
mod old_releases;
mod outputs;
mod presets;
mod programs;
mod proofs;
mod random_combine;
mod reduce;
mod va_arg;
mod web;
