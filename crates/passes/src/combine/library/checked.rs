//! The checked functions of `_FORTIFY_SOURCE`, where the check cannot fail.
//!
//! ```text
//! __memcpy_chk(to, from, 8, 16)    =>    memcpy(to, from, 8)
//! ```
//!
//! A size of -1 says that the object is unknown, and then nothing is checked.

use inbounds_ir::{AttrKind, Inst, IntPredicate, Value};

use crate::combine::Combiner;
use crate::combine::builder::Values;
use crate::edit::Build;

impl Combiner<'_> {
    pub(super) fn checked_call(&mut self, inst: Inst, name: &str, args: &[Value]) -> Option<Value> {
        let plain = name.strip_prefix("__")?.strip_suffix("_chk")?;
        if plain.ends_with("printf") {
            return self.checked_print(inst, plain, args);
        }
        let (&room, args) = args.split_last()?;
        let is_safe = self.q().is_all_ones(room)
            || match plain {
                "strcpy" | "stpcpy" => self.m.as_u64(room)? > self.text(args[1])?.len() as u64,
                // These depend on what the destination holds.
                "strcat" | "strncat" => false,
                _ => self.is_known(IntPredicate::Ule, *args.last()?, room) == Some(true),
            };
        if !is_safe {
            return None;
        }
        self.string_call(inst, plain.as_bytes(), args).or_else(|| self.call_library(plain, self.ty(inst), args))
    }

    fn checked_print(&mut self, inst: Inst, plain: &str, args: &[Value]) -> Option<Value> {
        let flag_at = if plain.ends_with("snprintf") { 2 } else { 1 };
        let &[flag, room, format, ..] = &args[flag_at..] else { return None };
        // A flag above zero asks for checks of the format too, which one without conversions passes.
        let literal = self.text(format).filter(|text| !text.contains(&b'%'));
        let fits = match (flag_at, literal) {
            _ if self.q().is_all_ones(room) => true,
            (2, _) => self.is_known(IntPredicate::Ule, args[1], room) == Some(true),
            (_, text) => self.m.as_u64(room)? > text?.len() as u64,
        };
        // How the further arguments are passed must not be lost.
        let call = self.f.as_call(self.m, inst)?;
        let is_plain = |index| {
            call.param_attrs(index)[0].all().iter().all(|attr| {
                matches!(attr.kind(), Some(AttrKind::NoUndef | AttrKind::NonNull | AttrKind::Dereferenceable))
            })
        };
        if !fits || !(flag.is_zero() || literal.is_some()) || !(flag_at + 3..args.len()).all(is_plain) {
            return None;
        }
        let kept: Values = args[..flag_at].iter().chain(&args[flag_at + 2..]).copied().collect();
        let fixed = (!plain.starts_with('v')).then_some(flag_at + 1);
        self.call_variadic(plain, self.ty(inst), &kept, fixed)
    }
}
