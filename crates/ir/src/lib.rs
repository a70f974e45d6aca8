//! The in-memory IR.
