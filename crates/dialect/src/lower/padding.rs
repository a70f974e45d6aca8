//! Keeps every size, offset and alignment for a release that aligns wide integers in another way than the module does.
//!
//! A code generator follows its own layout, whatever the module states. So wherever a type describes memory and the two
//! layouts disagree on it, a packed type with explicit padding takes its place, on which all layouts agree:
//!
//! ```text
//! @g = global { i64, i128 } { i64 1, i128 7 }
//! @g = global <{ i64, [8 x i8], i128 }> <{ i64 1, [8 x i8] zeroinitializer, i128 7 }>, align 16
//! ```
//!
//! Values in registers have no layout. They keep their types, and are loaded and stored member by member.

use inbounds_ir::{
    Align, Attr, AttrKind, AttrList, CallSig, ConstExpr, Constant, Function, Global, GlobalKind, Inst, Module, Opcode,
    Operation, Type, TypeKind, Value,
};
use inbounds_target::Triple;
use inbounds_target::layout::wide_integers_aligned_since;

use super::{Inexpressible, Lowered, Lowering};
use crate::{Map, rewrite};

/// The most members into which one load or store is split.
const MAX_PIECES: usize = 1 << 12;
const I128: Type = Type::int(128);

/// A type whose layout is the same for everyone.
#[derive(Clone)]
struct Padded {
    ty: Type,
    /// For a struct, the new index of each field.
    indices: Vec<u64>,
}

struct Padder {
    /// How the release aligns integers of more than 64 bits.
    wide_align: Align,
    /// The release's alignment of each type, if the type holds a wide integer.
    aligns: Map<Type, Option<Align>>,
    types: Map<Type, Option<Padded>>,
    constants: Map<Value, Value>,
}

impl Lowering {
    pub(super) fn keep_layout(&mut self, m: &mut Module) -> Result<(), Inexpressible> {
        let Some(wide_align) = self.other_wide_align(m) else { return Ok(()) };
        let mut padder =
            Padder { wide_align, aligns: Map::default(), types: Map::default(), constants: Map::default() };
        for id in m.globals().to_vec() {
            *m.global_mut(id) = padder.global(m, m.global(id).clone()).map_err(self.fault(id))?;
        }
        self.each_body(m, |_, m, body| padder.body(m, body))
    }

    /// How the release aligns wide integers, if that is not as the module does.
    fn other_wide_align(&self, m: &Module) -> Option<Align> {
        if m.layout.is_unknown || m.layout.text.is_empty() {
            return None;
        }
        let since = wide_integers_aligned_since(Triple::of(m))?;
        let is_from_older_release = m.written.is_some() || m.is_layout_upgraded == Some(true);
        let theirs = if self.release < since {
            m.abi_align(Type::I64)?
        } else if is_from_older_release && !m.triple.is_empty() {
            Align::from_log2(4)
        } else {
            return None;
        };
        (m.abi_align(I128)? != theirs).then_some(theirs)
    }
}

impl Padder {
    fn their_align(&mut self, m: &Module, ty: Type) -> Option<Align> {
        if !ty.is_aggregate() {
            return (ty.int_width() > Some(64)).then_some(self.wide_align);
        }
        if let Some(&known) = self.aligns.get(&ty) {
            return known;
        }
        let mut holds_wide = false;
        let mut align = Align::ONE;
        for part in m.type_parts(ty) {
            let theirs = self.their_align(m, part);
            holds_wide |= theirs.is_some();
            align = align.max(theirs.or(m.abi_align(part)).unwrap_or(Align::ONE));
        }
        if matches!(m.kind(ty), TypeKind::Struct(data) if data.is_packed()) {
            align = Align::ONE;
        }
        self.aligns.insert(ty, holds_wide.then_some(align));
        holds_wide.then_some(align)
    }

    /// `None` if the release gives the type the same size and the same offsets.
    fn padded(&mut self, m: &Module, ty: Type) -> Option<&Padded> {
        let their_align = self.their_align(m, ty)?;
        if !self.types.contains_key(&ty) {
            let padded = self.pad(m, ty, their_align);
            self.types.insert(ty, padded);
        }
        self.types[&ty].as_ref()
    }

    fn ty(&mut self, m: &Module, ty: Type) -> Type {
        self.padded(m, ty).map_or(ty, |padded| padded.ty)
    }

    fn pad(&mut self, m: &Module, ty: Type, their_align: Align) -> Option<Padded> {
        let size = m.alloc_size(ty)?;
        let data = match m.kind(ty) {
            TypeKind::Struct(data) => data,
            TypeKind::Array { element, len } => {
                return Some(Padded { ty: m.array_type(self.padded(m, element)?.ty, len), indices: Vec::new() });
            }
            _ if their_align.round_up(m.store_size(ty)?) == Some(size) => return None,
            _ => return Some(Padded { ty: m.array_type(Type::I8, size), indices: Vec::new() }),
        };
        let mut fields = Vec::new();
        let mut indices = Vec::new();
        let mut end = 0;
        let mut differs = false;
        for (&field, &offset) in data.fields().iter().zip(m.field_offsets(ty)) {
            let align = if data.is_packed() { Align::ONE } else { self.their_align(m, field).or(m.abi_align(field))? };
            let padded = self.ty(m, field);
            differs |= padded != field || align.round_up(end) != Some(offset);
            if offset > end {
                fields.push(m.array_type(Type::I8, offset - end));
            }
            indices.push(fields.len() as u64);
            fields.push(padded);
            end = offset + m.alloc_size(field)?;
        }
        if !differs && their_align.round_up(end) == Some(size) {
            return None;
        }
        if size > end {
            fields.push(m.array_type(Type::I8, size - end));
        }
        let Some(name) = data.name else { return Some(Padded { ty: m.struct_type(&fields, true), indices }) };
        let name = if name.is_empty() { name } else { m.sym([m.text(name), b".padded"].concat()) };
        let padded = m.named_struct_type(name);
        m.set_struct_body(padded, &fields, true);
        Some(Padded { ty: padded, indices })
    }

    /// The same address, as a `getelementptr` over the padded type.
    fn address(&mut self, m: &Module, gep: Operation, operands: &mut [Value]) -> Operation {
        let mut ty = gep.element_type();
        for index in operands.iter_mut().skip(2) {
            let Some(padded) = self.padded(m, ty) else { break };
            let mut field = 0;
            if ty.is_struct() {
                field = m.as_u64(m.splat_lane(*index)).unwrap_or(0);
                *index = m.int(m.constant_type(*index), padded.indices[field as usize] as i64);
            }
            ty = m.member_type(ty, field).unwrap_or(ty);
        }
        gep.with_element_type(self.ty(m, gep.element_type()))
    }

    /// A constant of the same type, with the addresses in it padded.
    fn constant(&mut self, m: &Module, value: Value) -> Value {
        if !value.may_have_parts() {
            return value;
        }
        if let Some(&known) = self.constants.get(&value) {
            return known;
        }
        let mut result = rewrite::with_parts(m, value, m.constant_type(value), |part| self.constant(m, part));
        if let Some(expr) = m.as_expr(result).filter(|expr| expr.operation.opcode == Opcode::Gep) {
            let mut operands = expr.operands.clone();
            let operation = self.address(m, expr.operation, &mut operands);
            result = m.const_expr(ConstExpr { operation, operands, in_range: expr.in_range.clone() });
        }
        self.constants.insert(value, result);
        result
    }

    /// A constant of the padded type, with the same bytes.
    fn initializer(&mut self, m: &Module, value: Value) -> Lowered<Value> {
        let ty = m.constant_type(value);
        let Some(padded) = self.padded(m, ty).cloned() else { return Ok(value) };
        match m.constant(value) {
            Some(Constant::Zero | Constant::Undef | Constant::Poison) => {
                Ok(rewrite::with_parts(m, value, padded.ty, |part| part))
            }
            Some(Constant::Aggregate(members)) => {
                let members = members.iter().map(|&member| self.initializer(m, member));
                let mut members = members.collect::<Lowered<Vec<Value>>>()?;
                if ty.is_struct() {
                    let mut fields: Vec<Value> = m.type_parts(padded.ty).map(|field| m.zero(field)).collect();
                    for (&index, member) in padded.indices.iter().zip(members) {
                        fields[index as usize] = member;
                    }
                    members = fields;
                }
                Ok(m.aggregate(padded.ty, &members))
            }
            Some(Constant::Int(int)) => {
                let count = int.width().div_ceil(8);
                let whole = int.zext_or_trunc(count * 8);
                let byte = |index| whole.lshr(index * 8).zext_or_trunc(8).to_i64().unwrap_or(0) as u8;
                let mut bytes: Vec<u8> = (0..count).map(byte).collect();
                if m.layout.big_endian {
                    bytes.reverse();
                }
                bytes.resize(m.member_count(padded.ty).unwrap_or(0) as usize, 0);
                Ok(m.bytes(&bytes))
            }
            _ => Err("this constant expression in the layout of the module".into()),
        }
    }

    /// The alignment that must now be stated, since the release would give the type less.
    fn needed_align(&mut self, m: &Module, ty: Type) -> Option<Align> {
        let theirs = self.their_align(m, ty)?;
        let ours = m.abi_align(ty)?;
        (theirs < ours || self.padded(m, ty).is_some()).then_some(ours)
    }

    fn attributes(&mut self, m: &Module, list: AttrList) -> AttrList {
        let mut list = list;
        for (index, &set) in m.attr_sets(list).params.iter().enumerate() {
            let attrs = m.attrs(set);
            let named = attrs.all().iter().find_map(|attr| match *attr {
                Attr::Type(AttrKind::ByVal, ty) => Some(ty),
                _ => None,
            });
            if let Some(align) = named.and_then(|ty| self.needed_align(m, ty))
                && attrs.align().is_none()
            {
                let aligned = m.with_attrs(set, [Attr::Int(AttrKind::Align, align.bytes())]);
                list = m.edit_attr_list(list, |sets| *sets.param_mut(index) = aligned);
            }
        }
        rewrite::map_attribute_types(m, list, |_, ty| self.ty(m, ty))
    }

    fn global(&mut self, m: &Module, mut global: Global) -> Lowered<Global> {
        for operand in global.operands_mut() {
            *operand = self.constant(m, *operand);
        }
        match &mut global.kind {
            GlobalKind::Function(info) => info.attrs = self.attributes(m, info.attrs),
            GlobalKind::Variable(variable) => {
                variable.initializer = variable.initializer.map(|value| self.initializer(m, value)).transpose()?;
                global.align = global.align.or(self.needed_align(m, global.value_type));
            }
            _ => {}
        }
        global.value_type = self.ty(m, global.value_type);
        Ok(global)
    }

    fn body(&mut self, m: &Module, body: &mut Function) -> Lowered {
        for inst in rewrite::instructions(body) {
            rewrite::map_constant_operands(body, inst, |value| self.constant(m, value));
            rewrite::map_record_constants(body, inst, |value| self.constant(m, value));
            let operation = *body.operation(inst);
            match operation.opcode {
                Opcode::Alloca => {
                    body.set_operation(inst, operation.with_element_type(self.ty(m, operation.element_type())));
                }
                Opcode::Gep if self.padded(m, operation.element_type()).is_some() => {
                    let mut operands = body.operands(inst).to_vec();
                    let operation = self.address(m, operation, &mut operands);
                    body.rewrite(inst, operation, &operands);
                }
                Opcode::Load | Opcode::Store => self.split_access(m, body, inst)?,
                opcode if opcode.is_call_like() => {
                    let sig = m.call_sig(operation.sig());
                    let attrs = self.attributes(m, sig.attrs);
                    if attrs != sig.attrs {
                        body.set_operation(
                            inst,
                            operation.with_sig(m.intern_call_sig(CallSig { attrs, ..sig.clone() })),
                        );
                    }
                }
                _ => {}
            }
        }
        rewrite::settle_records(m, body);
        Ok(())
    }

    /// The largest members on whose layout the release agrees.
    fn pieces(&mut self, m: &Module, whole: Piece, pieces: &mut Vec<Piece>) -> Lowered {
        if !whole.ty.is_aggregate() || self.padded(m, whole.ty).is_none() {
            pieces.push(whole);
            let too_many = || "an access of so large an aggregate in the layout of the module".to_owned();
            return if pieces.len() > MAX_PIECES { Err(too_many()) } else { Ok(()) };
        }
        for index in 0..m.member_count(whole.ty).unwrap_or(0) {
            let ty = m.member_type(whole.ty, index).unwrap_or(Type::I8);
            let offset = whole.offset + m.member_offset(whole.ty, index).unwrap_or(0);
            let path = [&whole.path[..], &[m.int(Type::I32, index as i64)]].concat();
            self.pieces(m, Piece { ty, offset, path }, pieces)?;
        }
        Ok(())
    }

    fn split_access(&mut self, m: &Module, body: &mut Function, access: Inst) -> Lowered {
        let operation = *body.operation(access);
        let is_load = operation.opcode == Opcode::Load;
        let ty = if is_load { operation.ty } else { body.type_of(m, body.operand(access, 0)) };
        if !ty.is_aggregate() || self.padded(m, ty).is_none() {
            return Ok(());
        }
        let mut pieces = Vec::new();
        self.pieces(m, Piece { ty, offset: 0, path: Vec::new() }, &mut pieces)?;
        let base = body.operand(access, usize::from(!is_load));
        let pointer_type = body.type_of(m, base);
        let mut whole = if is_load { m.undef(ty) } else { body.operand(access, 0) };
        for Piece { ty: member_type, offset, path } in pieces {
            let mut build = |operation, operands: &[Value]| Value::from(body.insert(access, operation, operands));
            let address = build(Operation::gep(Type::I8, pointer_type), &[base, m.int(Type::I64, offset as i64)]);
            let part = operation.with_align(operation.align().at_offset(offset));
            if is_load {
                let member = build(part.with_type(member_type), &[address]);
                whole = build(Operation::new(Opcode::InsertValue, ty), &[&[whole, member], &path[..]].concat());
            } else {
                let member = build(Operation::new(Opcode::ExtractValue, member_type), &[&[whole], &path[..]].concat());
                build(part, &[member, address]);
            }
        }
        if is_load {
            body.replace_uses(access, whole);
        }
        body.erase(access);
        Ok(())
    }
}

/// A member of an aggregate, with the indices that lead to it.
struct Piece {
    ty: Type,
    offset: u64,
    path: Vec<Value>,
}
