//! Passes that scripts ask for by name, mostly to bring a module into some form.

pub mod aggressive;
pub mod alignment;
pub mod atomics;
pub mod bdce;
pub mod control_flow;
pub mod div_rem;
pub mod force_attrs;
pub mod internalize;
pub mod merge_functions;
pub mod names;
pub mod reg2mem;
pub mod scalarizer;
pub mod sink;
pub mod switches;
