//! The reference semantics of the IR, and a translation validator on top of it.
//!
//! - [`run`] interprets a program.
//! - [`validate`] looks for an input on which a function of one module does not refine that of another.
//! - [`evaluate`] and [`evaluate_intrinsic`] compute one instruction.
//!
//! The crate shares no code with the analyses and the passes, since it is what checks them. Modules must be valid.

mod datum;
mod eval;
mod library;
mod machine;
mod memory;
mod object_id;
mod program;
mod stop;
mod validate;
mod value;

pub use datum::{Datum, EvalError, evaluate, evaluate_intrinsic};
pub use library::{is_library_name, only_reads_arguments};
pub use machine::{Limits, Stream};
pub use program::{Failure, FailureKind, run};
pub use validate::{
    Counterexample, FunctionReport, Given, GivenObject, Options, Pair, Replay, Verdict, Witness, validate, validate_and,
};
