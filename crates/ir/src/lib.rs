//! The in-memory IR: that of LLVM 22, with opaque pointers.
//!
//! A [`Module`] holds the globals and derefs to a [`Context`] of interned types, constants, attributes and metadata,
//! which any thread may add to. A [`Function`] owns everything local to one body. The numbers inside interned handles
//! differ between runs, so nothing may depend on their order.

mod attribute;
pub mod batches;
mod constant;
mod context;
mod dialect;
mod dominators;
mod function;
mod global;
mod intern;
mod intrinsic;
mod layout;
mod maps;
mod measure;
mod metadata;
pub mod metadata_schema;
mod module;
pub mod num;
mod opcode;
mod operation;
mod symbol;
mod types;
pub mod typing;
mod value;
mod verify;

pub use attribute::*;
pub use constant::{ConstExpr, Constant, InlineAsm};
pub use context::Context;
pub use dialect::{Dialect, Release, Written, WrittenInst};
pub use dominators::DomTree;
pub use function::*;
pub use global::*;
pub use intrinsic::*;
pub use layout::{Align, DataLayout};
pub use maps::{HandleMap, HandleSet};
pub use measure::{Measure, Multiple};
pub use metadata::*;
pub use metadata_schema::NodeKind;
pub use module::{Distrust, Module, Revision};
pub use num::{Float, FloatKind, Int};
pub use opcode::*;
pub use operation::*;
pub use symbol::Sym;
pub use types::{FunctionType, StructType, TargetType, Type, TypeKind};
pub use value::{Block, GlobalId, Handle, Inst, Value};
pub use verify::{VerifyError, has_valid_attachments, verify, verify_code, verify_function};
