//! The integration tests of this crate. They share one binary, because each binary is linked anew.

mod properties;
mod shared_context;
