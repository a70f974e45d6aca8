//! The `llvm.experimental.constrained.*` intrinsics, as plain operations in a floating-point environment.

use inbounds_ir::num::Rounding;
use inbounds_ir::{FloatPredicate, Function, Inst, Intrinsic, Module, Opcode, Value};

use crate::intrinsics::{rare_stem, stem_of};

const PREFIX: &str = "experimental.constrained.";

/// What a constrained intrinsic computes.
#[derive(Clone, Copy, PartialEq)]
pub enum Plain {
    Inst(Opcode),
    Call(Intrinsic),
    /// `signals` says that a quiet NaN raises an exception too.
    Compare {
        predicate: FloatPredicate,
        signals: bool,
    },
}

#[derive(Clone, Copy, PartialEq)]
pub enum Exceptions {
    Ignored,
    /// None may be added, but any may be lost.
    MayTrap,
    Strict,
}

#[derive(Clone, Copy)]
pub struct Constrained<'a> {
    pub plain: Plain,
    /// Without the metadata.
    pub args: &'a [Value],
    /// `None` if it is only known at run time. An operation that takes no mode has the default.
    pub rounding: Option<Rounding>,
    pub exceptions: Exceptions,
}

impl<'a> Constrained<'a> {
    #[inline]
    pub fn of(m: &Module, f: &'a Function, inst: Inst) -> Option<Constrained<'a>> {
        Constrained::named(m, rare_stem(m, f, inst)?, f.call_args(inst))
    }

    pub fn called(m: &Module, callee: Value, args: &'a [Value]) -> Option<Constrained<'a>> {
        Constrained::named(m, stem_of(m, callee)?, args)
    }

    fn named(m: &Module, stem: &str, all: &'a [Value]) -> Option<Constrained<'a>> {
        let name = stem.strip_prefix(PREFIX)?;
        let (args, notes) = all.split_at(all.iter().position(|arg| arg.as_metadata_string().is_some())?);
        let words = || notes.iter().filter_map(|note| Some(m.text(note.as_metadata_string()?)));
        let plain = match name {
            "fcmp" | "fcmps" => {
                Plain::Compare { predicate: FloatPredicate::from_name(words().next()?)?, signals: name == "fcmps" }
            }
            _ => match Opcode::from_name(name.as_bytes()).filter(|&opcode| opcode != Opcode::Trunc) {
                Some(opcode) => Plain::Inst(opcode),
                None => Plain::Call(Intrinsic::from_name(format!("llvm.{name}").as_bytes())?),
            },
        };
        let rounding = match words().find_map(|word| word.strip_prefix(b"round.")) {
            None | Some(b"tonearest") => Some(Rounding::NearestEven),
            Some(b"tonearestaway") => Some(Rounding::NearestAway),
            Some(b"upward") => Some(Rounding::Up),
            Some(b"downward") => Some(Rounding::Down),
            Some(b"towardzero") => Some(Rounding::TowardZero),
            Some(_) => None,
        };
        let exceptions = match words().next_back()? {
            b"fpexcept.ignore" => Exceptions::Ignored,
            b"fpexcept.maytrap" => Exceptions::MayTrap,
            _ => Exceptions::Strict,
        };
        Some(Constrained { plain, args, rounding, exceptions })
    }

    pub fn rounds_to_nearest(&self) -> bool {
        matches!(self.rounding, Some(Rounding::NearestEven))
    }

    /// Whether `x - x` may be `-0.0`.
    pub fn may_round_down(&self) -> bool {
        matches!(self.rounding, None | Some(Rounding::Down))
    }

    /// Whether the result depends on the operands alone, and no exception needs to be raised.
    pub fn is_pure(&self) -> bool {
        self.rounding.is_some() && self.exceptions != Exceptions::Strict
    }
}
