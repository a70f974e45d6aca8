//! Lowering `llvm.coro.*`: `coro-early`, `coro-split`, `coro-elide` and `coro-cleanup`.
//!
//! Until it is split, a coroutine's graph is not its control flow: at a suspend point the function returns, and it
//! may go on in another thread, on another stack, or never. So the presets split first and optimize the parts, which
//! are ordinary functions.

mod allocas;
mod asynchronous;
pub mod cleanup;
mod crossing;
mod debug;
pub mod early;
pub mod elide;
mod frame;
mod intrinsics;
mod parts;
mod prepare;
mod retcon;
mod shape;
pub mod split;
mod switched;

/// Whether an optional pass may run on a coroutine that is not yet split. These move nothing across a suspend point.
/// Others could keep the address of a thread-local across it, or touch the frame after another thread has freed it.
pub fn may_run_before_split(pass: &str) -> bool {
    const PASSES: &[&str] = &[
        "adce",
        "dce",
        "early-cse",
        "inline",
        "instcombine",
        "instsimplify",
        "lower-constant-intrinsics",
        "lower-expect",
        "mem2reg",
        "sccp",
        "simplifycfg",
        "sroa",
    ];
    PASSES.contains(&pass)
}
