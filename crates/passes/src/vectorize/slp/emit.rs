//! Writing the vectors of a tree, and erasing its scalars.

use inbounds_ir::{Function, Inst, Module, Opcode, Operation, Sym, Type, Use, Value};
use smallvec::SmallVec;

use super::Lanes;
use super::cost::{Fate, Fates, common_source, is_plain_constant};
use super::memory::Span;
use super::tree::{Bundle, BundleId, Form, Tree};
use crate::edit::cleanup::erase_if_dead;
use crate::edit::{Build, Builder};
use crate::loops::expand::advance;
use crate::vectorize::lanes::shuffle;

/// Returns the vector of the root.
pub fn write(m: &Module, f: &mut Function, tree: &Tree, fates: &Fates) -> Value {
    let mut writer = Writer { m, tree, vectors: vec![Value::NONE; tree.bundles.len()] };
    for id in 0..tree.bundles.len() {
        writer.vector(f, id);
    }
    for (bundle, vector) in tree.bundles.iter().zip(&writer.vectors) {
        let (Form::Phi, Some(first), Some(phi)) = (&bundle.form, bundle.insts().next(), vector.as_inst()) else {
            continue;
        };
        for (index, &input) in bundle.inputs.iter().enumerate() {
            f.add_incoming(phi, writer.vectors[input], f.block_operand(first, 2 * index + 1));
        }
    }
    let is_going = |user: Inst| tree.place_of(user.into()).is_some_and(|(id, lane)| fates[id][lane] != Fate::Kept);
    let mut going = Vec::new();
    for ((bundle, fates), &vector) in tree.bundles.iter().zip(fates).zip(&writer.vectors) {
        for (lane, (scalar, &fate)) in bundle.insts().zip(fates).enumerate().filter(|(_, entry)| *entry.1 != Fate::Kept)
        {
            if fate != Fate::Erased {
                let uses: SmallVec<[Use; 4]> = f.uses(scalar).filter(|entry| !is_going(entry.user)).collect();
                extract_for(m, f, vector, lane, &uses);
            }
            going.push(scalar);
        }
    }
    let operands: Vec<Value> = going.iter().flat_map(|&scalar| f.operands(scalar)).copied().collect();
    for &scalar in &going {
        if f.opcode(scalar) == Opcode::Store {
            f.erase(scalar);
        } else {
            f.replace_and_erase(scalar, m.poison(f.result_type(scalar)));
        }
    }
    // Only addresses and lanes that were taken out are left over. The caller may still want anything else.
    for operand in operands {
        if operand
            .as_inst()
            .is_some_and(|inst| f.is_live(inst) && matches!(f.opcode(inst), Opcode::Gep | Opcode::ExtractElement))
        {
            erase_if_dead(m, f, operand);
        }
    }
    writer.vectors[0]
}

/// Users in other blocks get the lane there, which may be behind a loop.
fn extract_for(m: &Module, f: &mut Function, vector: Value, lane: usize, uses: &[Use]) {
    let Some(definition) = vector.as_inst() else { return };
    let home = f.block_of(definition);
    let operation = Operation::new(Opcode::ExtractElement, m.scalar_type(f.result_type(definition)));
    let operands = [vector, m.int(Type::I64, lane as i64)];
    let mut near = None;
    for &entry in uses {
        let user = entry.user;
        let is_far = f.block_of(user) != home && f.opcode(user) != Opcode::Phi && !f.opcode(user).is_eh_pad();
        let scalar = if is_far && uses.len() == 1 {
            Builder::before(m, f, user).insert(operation, &operands)
        } else {
            let below =
                if f.opcode(definition) == Opcode::Phi { Some(f.first_non_phi(home)) } else { f.next_inst(definition) };
            *near
                .get_or_insert_with(|| Builder::before(m, f, below.expect("a terminator")).insert(operation, &operands))
        };
        f.set_use(entry, scalar.into());
    }
}

struct Writer<'a> {
    m: &'a Module,
    tree: &'a Tree,
    vectors: Vec<Value>,
}

impl Writer<'_> {
    fn vector(&mut self, f: &mut Function, id: BundleId) -> Value {
        if !self.vectors[id].is_none() {
            return self.vectors[id];
        }
        let m = self.m;
        let bundle = &self.tree.bundles[id];
        let ty = m.vector_type(bundle.ty, bundle.scalars.len() as u32, false);
        // A phi gets its inputs last, since they may depend on it.
        let inputs = if matches!(bundle.form, Form::Phi) { &[][..] } else { &bundle.inputs[..] };
        let inputs: Lanes = inputs.iter().map(|&input| self.vector(f, input)).collect();
        let b = &mut Builder::before(m, f, bundle.place);
        self.vectors[id] = match &bundle.form {
            Form::Gather => gather(b, ty, &bundle.scalars),
            Form::Phi => b.f.insert_phi(b.f.block_of(bundle.place), ty, &[]).into(),
            Form::Load(span) => load(b, ty, bundle, span),
            Form::Store => {
                let lowest = bundle.insts().next().expect("a lane");
                let store = b.store(inputs[0], b.f.address(lowest), b.f.operation(lowest).align());
                keep_common_tags(b, store, bundle)
            }
            Form::Operation(operation) => b.insert(operation.with_type(ty), &inputs).into(),
            Form::Alternating(operations) => {
                let [first, second] = operations.map(|operation| b.insert(operation.with_type(ty), &inputs).into());
                let count = bundle.scalars.len() as u32;
                let source = |(lane, inst)| if b.f.opcode(inst) == operations[0].opcode { lane } else { count + lane };
                let sources: SmallVec<[u32; 8]> = (0..).zip(bundle.insts()).map(source).collect();
                shuffle(b, first, Some(second), sources)
            }
            Form::Call(intrinsic, flags, last) => {
                let args: Lanes = inputs.iter().copied().chain(*last).collect();
                let call = b.call_intrinsic(*intrinsic, ty, &args);
                b.f.set_flags(call, *flags);
                call.into()
            }
        };
        self.vectors[id]
    }
}

fn gather(b: &mut Builder, ty: Type, scalars: &[Value]) -> Value {
    let m = b.m;
    if let Some((source, lanes)) = common_source(m, b.f, scalars) {
        let is_whole = b.ty(source) == ty && lanes.iter().copied().eq(0..scalars.len() as u32);
        return if is_whole { source } else { shuffle(b, source, None, lanes) };
    }
    let unset = m.poison(m.scalar_type(ty));
    let constants: Lanes =
        scalars.iter().map(|&scalar| if is_plain_constant(m, scalar) { scalar } else { unset }).collect();
    let mut vector = m.aggregate(ty, &constants);
    let is_splat = scalars.windows(2).all(|pair| pair[0] == pair[1]);
    for (lane, &scalar) in (0..).zip(scalars).filter(|&(_, &scalar)| !is_plain_constant(m, scalar)) {
        vector = b.insert(Operation::new(Opcode::InsertElement, ty), &[vector, scalar, m.int(Type::I64, lane)]).into();
        if is_splat {
            return shuffle(b, vector, None, scalars.iter().map(|_| 0));
        }
    }
    vector
}

fn load(b: &mut Builder, ty: Type, bundle: &Bundle, span: &Span) -> Value {
    let m = b.m;
    let mut lanes = bundle.insts().zip(span.order.iter().copied());
    let (lowest, _) = lanes.clone().find(|&(_, place)| place == 0).expect("a lowest address");
    // A later load may not have its address yet.
    let address = if lowest == bundle.place || b.f.comes_before(lowest, bundle.place) {
        b.f.address(lowest)
    } else {
        let (first, place) = lanes.find(|&(load, _)| load == bundle.place).expect("a first load");
        let own = b.f.address(first);
        let back = i64::from(place) * m.store_size(bundle.ty).unwrap_or(0) as i64;
        advance(b, own, m.int(Type::int(m.index_width(b.ty(own))), -back))
    };
    let load = b.load(ty, address, b.f.operation(lowest).align());
    let loaded = keep_common_tags(b, load, bundle);
    if span.is_in_order() { loaded } else { shuffle(b, loaded, None, span.order.iter().copied()) }
}

fn keep_common_tags(b: &mut Builder, access: Inst, bundle: &Bundle) -> Value {
    let m = b.m;
    let is_common = |kind, node| {
        matches!(kind, Sym::TBAA | Sym::ALIAS_SCOPE | Sym::NOALIAS)
            && bundle.insts().all(|scalar| b.f.attachment(m, scalar, kind) == Some(node))
    };
    let tags = m.map_attachments(b.f.attachments(bundle.place), |kind, node| is_common(kind, node).then_some(node));
    b.f.set_attachments(access, tags);
    access.into()
}
