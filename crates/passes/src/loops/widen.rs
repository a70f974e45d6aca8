//! Widening counters that are extended on every iteration, as `int` indices are on a 64-bit machine.
//!
//! An operation with `nsw` commutes with `sext`, and one with `nuw` with `zext`.

use inbounds_analysis::Query;
use inbounds_ir::{Flags, Function, Inst, Module, Opcode, Operation, Type, Value};
use smallvec::SmallVec;

use super::nest::{Nest, Shape};
use crate::edit::Build;
use crate::edit::Builder;

/// The most values that are widened with one counter.
const FAMILY_LIMIT: usize = 64;

/// The counter, or an operation on an earlier member and an invariant.
struct Member {
    inst: Inst,
    parent: usize,
    is_widened: bool,
}

struct Widening<'a> {
    m: &'a Module,
    nest: &'a Nest,
    shape: Shape,
    extension: Opcode,
    flag: Flags,
}

pub fn widen_counters(m: &Module, f: &mut Function, nest: &Nest, shape: Shape) -> usize {
    let is_narrow = |&phi: &Inst| f.result_type(phi).int_width().is_some_and(|width| width < 64);
    let phis: SmallVec<[Inst; 4]> = f.phis(shape.header).filter(is_narrow).collect();
    let widen = |&phi: &Inst| {
        [(Opcode::SExt, Flags::NSW), (Opcode::ZExt, Flags::NUW)]
            .into_iter()
            .any(|(extension, flag)| Widening { m, nest, shape, extension, flag }.run(f, phi).is_some())
    };
    phis.into_iter().filter(widen).count()
}

impl Widening<'_> {
    fn is_invariant(&self, f: &Function, value: Value) -> bool {
        self.nest.is_invariant(f, self.shape.of, value)
    }

    fn is_inside(&self, f: &Function, inst: Inst) -> bool {
        !self.is_invariant(f, inst.into())
    }

    fn commutes(&self, f: &Function, inst: Inst) -> bool {
        let flags = f.operation(inst).flags;
        let fits = match f.opcode(inst) {
            Opcode::Add | Opcode::Sub | Opcode::Mul => flags.contains(self.flag),
            Opcode::Shl => flags.contains(self.flag) && self.m.as_i64(f.operand(inst, 1)).is_some_and(|by| by >= 0),
            Opcode::Or => flags.contains(Flags::DISJOINT),
            _ => false,
        };
        fits && self.is_inside(f, inst) && f.operands(inst).iter().any(|&operand| self.is_invariant(f, operand))
    }

    fn is_extension(&self, f: &Function, inst: Inst) -> bool {
        let operation = f.operation(inst);
        operation.opcode == self.extension
            || (operation.opcode == Opcode::ZExt
                && (operation.flags.contains(Flags::NNEG) || Query::new(self.m, f).is_non_negative(f.operand(inst, 0))))
    }

    /// The members that lead to an extension are marked, and the type of the widest is returned.
    fn family(&self, f: &Function, phi: Inst, next: Inst) -> Option<(Vec<Member>, Type)> {
        let mut family =
            vec![Member { inst: phi, parent: 0, is_widened: true }, Member { inst: next, parent: 0, is_widened: true }];
        let mut index = 0;
        let mut widest = None;
        while let Some(member) = family.get(index) {
            for user in f.users(member.inst).filter(|&user| user != next && self.is_inside(f, user)) {
                let width = f.result_type(user).int_width();
                if self.is_extension(f, user) && width.is_some_and(|width| self.m.layout.is_native_int(width)) {
                    family[index].is_widened = true;
                    widest = widest.max(width);
                } else if family.len() < FAMILY_LIMIT && self.commutes(f, user) {
                    family.push(Member { inst: user, parent: index, is_widened: false });
                }
            }
            index += 1;
        }
        for index in (1..family.len()).rev() {
            let parent = family[index].parent;
            family[parent].is_widened |= family[index].is_widened;
        }
        Some((family, Type::int(widest?)))
    }

    fn extended(&self, f: &mut Function, invariant: Value, ty: Type) -> Value {
        let end = f.terminator(self.shape.preheader);
        Builder::before(self.m, f, end).cast(self.extension, invariant, ty)
    }

    /// A copy of `inst` in which `wide` stands for the operand that is not invariant.
    fn widened(&self, f: &mut Function, inst: Inst, operation: Operation, wide: Value) -> Inst {
        let ty = f.type_of(self.m, wide);
        let operands = [f.operand(inst, 0), f.operand(inst, 1)]
            .map(|operand| if self.is_invariant(f, operand) { self.extended(f, operand, ty) } else { wide });
        let copy = f.insert(inst, operation, &operands);
        f.derive_name(copy.into(), inst.into(), ".wide");
        copy
    }

    fn run(&self, f: &mut Function, phi: Inst) -> Option<()> {
        let Shape { header, preheader, latch, .. } = self.shape;
        let (next, _) = self.nest.step_of(f, self.shape, phi).filter(|step| self.commutes(f, step.0))?;
        let (family, ty) = self.family(f, phi, next)?;
        let start = self.extended(f, f.incoming_value(phi, preheader), ty);
        let mut wide = vec![f.insert_phi(header, ty, &[start, preheader.into()]); family.len()];
        f.derive_name(wide[0].into(), phi.into(), ".wide");
        for (index, member) in family.iter().enumerate().skip(1).filter(|entry| entry.1.is_widened) {
            let old = f.operation(member.inst);
            // Two values without common bits are not both negative, so their extensions have none either.
            let operation = old.with_type(ty).with_flags(old.flags & (self.flag | Flags::DISJOINT));
            wide[index] = self.widened(f, member.inst, operation, wide[member.parent].into());
        }
        f.add_incoming(wide[0], wide[1].into(), latch?);
        f.truncate_operands(phi, 0);
        for (member, &wide) in family.iter().zip(&wide).rev().filter(|entry| entry.0.is_widened) {
            self.replace(f, member.inst, wide);
        }
        Some(())
    }

    fn replace(&self, f: &mut Function, narrow: Inst, wide: Inst) {
        let place = if f.opcode(narrow) == Opcode::Phi { f.first_non_phi(self.shape.header) } else { narrow };
        let low = f.insert(place, Operation::new(Opcode::Trunc, f.result_type(narrow)), &[wide.into()]);
        for user in f.users(narrow).collect::<SmallVec<[Inst; 8]>>() {
            if !f.is_live(user) {
                continue;
            }
            let operation = *f.operation(user);
            let keeps_order = || self.extension == Opcode::SExt || !operation.predicate().is_signed();
            if operation.ty == f.result_type(wide) && self.is_extension(f, user) {
                f.replace_and_erase(user, wide);
            } else if operation.opcode == Opcode::ICmp
                && keeps_order()
                && self.is_inside(f, user)
                && f.operands(user).iter().any(|&operand| self.is_invariant(f, operand))
            {
                let test = self.widened(f, user, operation.with_flags(Flags::empty()), wide.into());
                f.replace_and_erase(user, test);
            }
        }
        f.take_name(low, narrow);
        f.replace_and_erase(narrow, low);
        if !f.is_used(low) {
            f.erase(low);
        }
    }
}
