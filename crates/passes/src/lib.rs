//! The passes, the pipelines that order them, and the manager that runs them on threads.

mod checks;
mod combine;
mod context;
mod coroutines;
pub mod edit;
mod ipo;
mod log;
mod loops;
mod lower;
mod manager;
mod memory;
mod pipeline;
mod print;
mod scalar;
mod utilities;
mod vectorize;

pub use edit::debug_info::SourcePlace;
pub use log::{Remark, RemarkKind};
pub use manager::{Observer, Outcome, PassRun, run, running_pass, settle};
pub use pipeline::{Pipeline, pass_list};
pub use print::flow_graph::{Drawing, FlowBlock, FlowGraph};
pub use utilities::atomics::updated_value;
pub use utilities::names::discard_local_names;
