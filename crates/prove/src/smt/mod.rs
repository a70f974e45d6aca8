//! Bit-vector terms, and the questions that a solver is asked about them.

mod model;
mod script;
mod simplify;
mod term;

pub use model::Model;
pub use script::{Answer, Session, Solver};
pub use term::{FloatOp, Op, Substitution, Term, forget_terms, postorder, rewrite, substitute, term_count};
