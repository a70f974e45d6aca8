//! Adds the casts that operands need. Each stands right after its value, so that all users can share it.

use inbounds_ir::{Align, DomTree, Function, Inst, Opcode, Operation, TailKind, Type, Value};

use super::Typer;
use crate::Map;

/// How many casts of one value to one type are tried before another is made.
const CANDIDATES: usize = 4;

/// An aggregate with more members is converted in memory.
const MOST_MEMBERS: u64 = 64;

pub struct Casts<'a> {
    dom: &'a DomTree,
    /// Those that the function came with, in its order.
    existing: Map<(Value, Type), Vec<Inst>>,
    added: Map<(Value, Type), Value>,
    pub extended: Vec<(Inst, Inst)>,
}

/// If an operand of a phi is the result of the very terminator that it comes from, its cast needs a block on that edge.
/// Says whether one was added.
pub fn make_room_on_edge(body: &mut Function, phi: Inst, index: usize, wanted: Type) -> bool {
    let (from, to) = (body.block_operand(phi, index + 1), body.block_of(phi));
    let invoke = body.terminator(from);
    let edge = body.operands(invoke).iter().position(|&operand| operand == Value::from(to));
    let Some(edge) = edge.filter(|_| body.operand(phi, index) == invoke && body.result_type(invoke) != wanted) else {
        return false;
    };
    let middle = body.add_block(Some(to));
    body.set_operand(invoke, edge, middle);
    body.replace_incoming_block(to, from, middle);
    body.append_jump(middle, to);
    true
}

/// The instruction before which a cast of `value` serves all its users.
fn place_after(body: &Function, value: Value) -> Option<Inst> {
    let Some(inst) = value.as_inst() else {
        return body.insts(body.entry()).find(|&inst| body.opcode(inst) != Opcode::Alloca);
    };
    match body.opcode(inst) {
        Opcode::Phi => body.insertion_point(body.block_of(inst)),
        opcode if opcode.is_terminator() => {
            let next =
                body.successors(body.block_of(inst)).next().filter(|&next| body.single_predecessor(next).is_some())?;
            body.insertion_point(next)
        }
        _ => body.next_inst(inst),
    }
}

impl<'a> Casts<'a> {
    pub fn new(body: &Function, dom: &'a DomTree) -> Casts<'a> {
        let mut existing: Map<_, Vec<Inst>> = Map::default();
        for inst in body.all_insts() {
            let is_cast = match body.opcode(inst) {
                Opcode::Gep => body.operands(inst)[1..].iter().all(|index| index.is_zero()),
                opcode => opcode == Opcode::BitCast,
            };
            if is_cast {
                let list = existing.entry((body.operand(inst, 0), body.result_type(inst))).or_default();
                list.extend((list.len() < CANDIDATES).then_some(inst));
            }
        }
        Casts { dom, existing, added: Map::default(), extended: Vec::new() }
    }

    /// An address reaches a first member by more indices.
    fn extend(
        &mut self,
        typer: &mut Typer,
        body: &mut Function,
        before: Inst,
        value: Value,
        wanted: Type,
    ) -> Option<Value> {
        let (m, gep) = (typer.source, body.defined_by(value, Opcode::Gep)?);
        let (operation, operands) = (*body.operation(gep), body.operands(gep));
        let has_its_base = m.pointee(body.type_of(&typer.m, operands[0])) == Some(operation.element_type());
        let (indices, reached) = typer.path(m.pointee(operation.ty)?, 0, m.pointee(wanted), Type::I32)?;
        if !has_its_base || operands.len() < 2 || Some(reached) != m.pointee(wanted) {
            return None;
        }
        let operands = [operands, &indices[1..]].concat();
        let longer = body.insert(before, operation.with_type(wanted), &operands);
        body.derive_name(longer.into(), value, ".first");
        self.extended.push((gep, longer));
        Some(longer.into())
    }

    /// Makes an operand have the type `wanted`.
    pub(super) fn supply(&mut self, typer: &mut Typer, body: &mut Function, user: Inst, index: usize, wanted: Type) {
        let value = body.operand(user, index);
        if !value.is_local() || body.type_of(&typer.m, value) == wanted {
            return;
        }
        let is_phi = body.opcode(user) == Opcode::Phi;
        let at = if is_phi { body.terminator(body.block_operand(user, index + 1)) } else { user };
        let serves = |cast: &&Inst| **cast != user && self.dom.is_available_at(body, (**cast).into(), at);
        let existing = self.existing.get(&(value, wanted)).and_then(|casts| casts.iter().rev().find(serves));
        let cast = match existing.map(|&cast| cast.into()).or(self.added.get(&(value, wanted)).copied()) {
            Some(cast) => cast,
            None => match place_after(body, value) {
                Some(place) => {
                    let cast = self
                        .extend(typer, body, place, value, wanted)
                        .unwrap_or_else(|| convert(typer, body, place, value, wanted));
                    *self.added.entry((value, wanted)).or_insert(cast)
                }
                None => convert(typer, body, at, value, wanted),
            },
        };
        body.set_operand(user, index, cast);
    }
}

fn convert(typer: &mut Typer, body: &mut Function, before: Inst, value: Value, wanted: Type) -> Value {
    let (m, ty) = (typer.source, body.type_of(&typer.m, value));
    if ty == wanted {
        return value;
    }
    if wanted.is_aggregate() && m.member_count(wanted) > Some(MOST_MEMBERS) {
        let (top, space) = (body.first_inst(body.entry()).unwrap_or(before), m.layout.alloca_address_space);
        let slot = body
            .insert(top, Operation::alloca(ty, Align::ONE, m.typed_pointer(ty, space)), &[m.int(Type::I32, 1)])
            .into();
        body.insert(before, Operation::store(Align::ONE), &[value, slot]);
        let slot = convert(typer, body, before, slot, m.typed_pointer(wanted, space));
        return body.insert(before, Operation::load(wanted, Align::ONE), &[slot]).into();
    }
    if wanted.is_aggregate() {
        return (0..m.member_count(wanted).unwrap_or(0)).fold(m.undef(wanted), |whole, index| {
            let [from, to] = [ty, wanted].map(|ty| m.member_type(ty, index).unwrap_or(ty));
            let index = m.int(Type::I32, index as i64);
            let member = body.insert(before, Operation::new(Opcode::ExtractValue, from), &[value, index]).into();
            let member = convert(typer, body, before, member, to);
            body.insert(before, Operation::new(Opcode::InsertValue, wanted), &[whole, member, index]).into()
        });
    }
    // Only a `bitcast` may follow a `musttail` call.
    let is_tail =
        body.defined_by(value, Opcode::Call).is_some_and(|call| body.operation(call).tail() == TailKind::MustTail);
    let source = m.pointee(ty).filter(|_| !is_tail);
    let path = source.and_then(|source| typer.path(source, 0, m.pointee(wanted), Type::I32));
    let cast = match source.zip(path).filter(|(_, path)| Some(path.1) == m.pointee(wanted)) {
        Some((source, (indices, _))) => {
            body.insert(before, Operation::gep(source, wanted), &[vec![value], indices].concat())
        }
        None => body.insert(before, Operation::new(Opcode::BitCast, wanted), &[value]),
    };
    body.derive_name(cast.into(), value, ".cast");
    cast.into()
}
