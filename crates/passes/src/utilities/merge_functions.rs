//! `mergefunc`: keeps one of several functions that have the same code.
//!
//! ```text
//! define i32 @a(i32 %x) { BODY }          define i32 @a(i32 %x) { BODY }
//! define i32 @b(i32 %x) { BODY }    =>    define i32 @b(i32 %x) { ret (tail call @a(%x)) }
//! ```
//!
//! Calls of a copy go to the function that is kept, and so do all other uses if its address means nothing. A copy that
//! is still needed becomes a thunk. The function that is kept must be one that the linker cannot replace: even an `odr`
//! one may be less defined elsewhere than it is here. If there is none, the code moves to a new private function.

use inbounds_ir::{
    Attachments, AttrKind, AttrList, AttrSet, CallSig, Field, Function, Global, GlobalId, GlobalKind, HandleSet,
    Linkage, Md, Module, NodeKind, Opcode, Operation, Sym, TailKind, Type, UnnamedAddr, Value,
};
use inbounds_link::{Remap, for_each_reference, listed_globals};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::edit::symbols::unused_name;
use crate::ipo::program::{body, edit_body};
use crate::log::Log;

/// Merging callees can make their callers equal, which takes another round.
const ROUND_LIMIT: usize = 8;
/// The instructions of a thunk. It cannot make a function smaller that has no more.
const THUNK_SIZE: usize = 2;

/// All that decides what a function does.
#[derive(PartialEq, Eq, Hash)]
struct Key {
    signature: (Type, AttrList, u16, u32),
    placement: [Sym; 3],
    personality: Option<Value>,
    metadata: Vec<(Sym, Md)>,
    operations: Vec<(Operation, usize, Attachments)>,
    operands: Vec<Value>,
    loop_properties: Vec<(usize, Field)>,
}

impl Key {
    fn of(m: &Module, id: GlobalId) -> Option<Key> {
        let global = m.global(id);
        let info = m.function_info(id);
        let f = body(m, id);
        let is_special = [AttrKind::Naked, AttrKind::PresplitCoroutine, AttrKind::ReturnsTwice]
            .iter()
            .any(|&kind| m.function_attrs(info.attrs).has(kind));
        if is_special || global.linkage == Linkage::AvailableExternally || info.prefix.or(info.prologue).is_some() {
            return None;
        }
        let mut numbers = FxHashMap::<Value, Value>::default();
        for (number, block) in f.blocks().enumerate() {
            if f.address_label(block).is_some() {
                return None;
            }
            numbers.insert(block.into(), inbounds_ir::Block::from_index(number).into());
        }
        for (number, inst) in f.all_insts().enumerate() {
            numbers.insert(inst.into(), inbounds_ir::Inst::from_index(number).into());
        }
        let mut key = Key {
            signature: (global.value_type, info.attrs, info.convention, global.address_space),
            placement: [global.section, global.partition, info.gc],
            personality: info.personality,
            metadata: global.metadata.iter().copied().filter(|entry| entry.0 != Sym::DBG).collect(),
            operations: Vec::with_capacity(f.inst_count()),
            operands: Vec::new(),
            loop_properties: Vec::new(),
        };
        for (number, inst) in f.all_insts().enumerate() {
            if f.intrinsic(m, inst) == Some(inbounds_ir::Intrinsic::LocalEscape) {
                return None;
            }
            let is_own = |kind| matches!(kind, Sym::LOOP | Sym::DI_ASSIGN_ID);
            let attachments = m.map_attachments(f.attachments(inst), |kind, node| (!is_own(kind)).then_some(node));
            key.operations.push((*f.operation(inst), f.operands(inst).len(), attachments));
            let first = key.operands.len();
            key.operands.extend(f.operands(inst).iter().map(|operand| *numbers.get(operand).unwrap_or(operand)));
            if f.opcode(inst).is_call_like() && f.callee(inst).as_global() == Some(id) && !m.is_interposable(id) {
                key.operands[first] = Value::NONE;
            }
            let properties =
                f.attachment(m, inst, Sym::LOOP).into_iter().flat_map(|id| m.node(id).fields.iter().skip(1));
            let is_property =
                |field: &&Field| field.as_node().is_none_or(|node| m.node(node).kind != NodeKind::DILocation);
            key.loop_properties.extend(properties.filter(is_property).map(|&property| (number, property)));
        }
        Some(key)
    }
}

pub fn run(m: &mut Module, log: &mut Log) {
    let mut settled = m.global_set();
    for _ in 0..ROUND_LIMIT {
        let merged = merge_once(m, &mut settled);
        log.count("functions merged", merged);
        if merged == 0 {
            break;
        }
    }
}

/// The sets of equal functions, in the module's order.
fn classes(m: &Module, settled: &HandleSet<GlobalId>) -> Vec<Vec<GlobalId>> {
    let mut places = FxHashMap::default();
    let mut classes = Vec::<Vec<GlobalId>>::new();
    for id in m.definitions().filter(|&id| !settled.contains(id)) {
        let Some(key) = Key::of(m, id) else { continue };
        let place = *places.entry(key).or_insert(classes.len());
        classes.resize_with(classes.len().max(place + 1), Vec::new);
        classes[place].push(id);
    }
    classes.retain(|class| class.len() > 1);
    classes
}

/// A function in a comdat goes if the linker takes that from another file.
fn is_dependable(m: &Module, id: GlobalId) -> bool {
    m.has_exact_definition(id) && m.global(id).comdat.is_none()
}

fn is_worth_a_thunk(m: &Module, id: GlobalId) -> bool {
    let digest = m.attr_digest(m.function_info(id).attrs);
    body(m, id).inst_count() > THUNK_SIZE
        && !m.signature(m.global(id).value_type).variadic
        && !digest.any_param_has(AttrKind::InAlloca)
        && !digest.any_param_has(AttrKind::Preallocated)
}

fn merge_once(m: &mut Module, settled: &mut HandleSet<GlobalId>) -> usize {
    let mut copies = Vec::new();
    for class in classes(m, settled) {
        let dependable = class.iter().copied().filter(|&id| is_dependable(m, id));
        let kept = match dependable.min_by_key(|&id| m.global(id).linkage.is_local()) {
            Some(kept) => kept,
            None if is_worth_a_thunk(m, class[0]) => private_copy(m, class[0]),
            None => continue,
        };
        m.global_mut(kept).align = class.iter().filter_map(|&id| m.global(id).align).max();
        copies.extend(class.into_iter().filter(|&id| id != kept).map(|id| (id, kept)));
    }
    if copies.is_empty() {
        return 0;
    }
    redirect_uses(m, &copies);

    let mut comdat_sizes = FxHashMap::<_, usize>::default();
    m.globals()
        .iter()
        .filter_map(|&id| m.comdat_of(id))
        .for_each(|comdat| *comdat_sizes.entry(comdat).or_default() += 1);
    let mut used = m.global_set();
    let mut seen = FxHashSet::default();
    for &id in m.globals() {
        for_each_reference(m, id, &mut seen, |other| used.extend([other]));
    }
    let mut unused = m.global_set();
    for &(copy, kept) in &copies {
        settled.insert(copy);
        let global = m.global(copy);
        let is_alone = global.comdat.is_none_or(|comdat| comdat_sizes[&comdat] == 1);
        if global.linkage.is_discardable() && is_alone && !used.contains(copy) {
            unused.insert(copy);
        } else if is_worth_a_thunk(m, copy) {
            make_thunk(m, copy, kept);
        }
    }
    m.retain_globals(|id| !unused.contains(id));
    copies.len()
}

/// The original will be a thunk or be gone, so its debug information moves along.
fn private_copy(m: &mut Module, original: GlobalId) -> GlobalId {
    let old = m.global(original);
    let name = unused_name(m, &[m.name(original), b".merged"].concat());
    let new = Global {
        address_space: old.address_space,
        section: old.section,
        partition: old.partition,
        metadata: old.metadata.clone(),
        linkage: Linkage::Private,
        dso_local: true,
        ..Global::new(name, old.value_type, GlobalKind::Function(m.function_info(original).clone()))
    };
    let id = m.add_global(new);
    let mut f = body(m, original).clone();
    f.set_id(id);
    m.set_body(Box::new(f));
    id
}

fn redirect_uses(m: &mut Module, copies: &[(GlobalId, GlobalId)]) {
    let mut pinned: FxHashSet<GlobalId> =
        ["llvm.used", "llvm.compiler.used"].iter().flat_map(|list| listed_globals(m, list)).collect();
    for &id in m.globals().iter().filter(|&&id| matches!(m.global(id).kind, GlobalKind::Alias(_))) {
        for_each_reference(m, id, &mut FxHashSet::default(), |target| pinned.extend([target]));
    }
    let callees: FxHashMap<GlobalId, GlobalId> =
        copies.iter().copied().filter(|&(copy, _)| !m.is_interposable(copy)).collect();
    let mut addresses = callees.clone();
    addresses.retain(|copy, _| m.global(*copy).unnamed_addr == UnnamedAddr::Global && !pinned.contains(copy));
    let mut remap = Remap::new(|id| Some(*addresses.get(&id).unwrap_or(&id)));
    for id in m.globals().to_vec() {
        let mut global = m.global(id).clone();
        global.operands_mut().for_each(|operand| *operand = remap.operand(m, *operand));
        *m.global_mut(id) = global;
        if m.body(id).is_none() {
            continue;
        }
        edit_body(m, id, |m, f| {
            for call in f.insts_by_id().filter(|&inst| f.opcode(inst).is_call_like()).collect::<Vec<_>>() {
                let Some(&kept) = f.callee(call).as_global().and_then(|callee| callees.get(&callee)) else { continue };
                f.set_callee(call, kept);
                // The new callee may have debug information where the old one had none.
                f.set_location(call, f.location(call).or_else(|| crate::edit::debug_info::start_location(m, id)));
            }
            remap.body(m, f);
        });
    }
}

fn make_thunk(m: &mut Module, id: GlobalId, callee: GlobalId) {
    /// `swifttailcc`, whose callers rely on tail calls.
    const SWIFT_TAIL_CONVENTION: u16 = 20;
    let function_type = m.global(id).value_type;
    let signature = m.signature(function_type);
    let info = m.function_info(id);
    let attrs = m.edit_attr_list(info.attrs, |sets| sets.function = AttrSet::EMPTY);
    let sig = m.intern_call_sig(CallSig { attrs, convention: info.convention, ..CallSig::plain(function_type) });
    let tail = if info.convention == SWIFT_TAIL_CONVENTION { TailKind::MustTail } else { TailKind::Tail };
    let mut f = Function::new(id, &signature.params);
    let entry = f.add_block(None);
    let operands: Vec<Value> = std::iter::once(callee.into()).chain((0..f.arg_count()).map(Value::arg)).collect();
    let call =
        f.append(entry, Operation::call(Opcode::Call, sig, f.arg_count(), signature.result).with_tail(tail), &operands);
    let result = [call.into()];
    f.append(entry, Operation::void(Opcode::Ret), if signature.result.is_void() { &[] } else { &result });
    m.set_body(Box::new(f));
    m.global_mut(id).metadata.retain(|entry| entry.0 != Sym::DBG);
}
