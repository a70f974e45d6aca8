//! The edits of each step, in the order of the text.

use inbounds_ir::{
    Attr, AttrList, Block, DomTree, FAST_MATH, Function, Global, INTEGER_FLAGS, Inst, Linkage, Module, Opcode, Value,
};

use super::body::zero;
use super::{AttrPlace, BlockEdit, Edit, GlobalEdit, InstEdit, ModuleEdit};

/// How many earlier values are tried in the place of an instruction, beside its operands.
const NEARBY: usize = 2;

fn bodies_of(m: &Module) -> impl Iterator<Item = &Function> {
    m.definitions().filter_map(|id| m.body(id))
}

fn for_globals(m: &Module, edit: &GlobalEdit, applies: impl Fn(&Global) -> bool) -> Vec<Edit> {
    m.globals().iter().filter(|&&id| applies(m.global(id))).map(|&id| Edit::Global(id, edit.clone())).collect()
}

fn for_blocks<I: IntoIterator<Item = BlockEdit>>(m: &Module, edits: impl Fn(&Function, Block) -> I) -> Vec<Edit> {
    let mut all = Vec::new();
    for f in bodies_of(m) {
        for block in f.blocks() {
            all.extend(edits(f, block).into_iter().map(|edit| Edit::Block(f.id(), block, edit)));
        }
    }
    all
}

fn for_insts<I: IntoIterator<Item = InstEdit>>(m: &Module, edits: impl Fn(&Function, Inst) -> I) -> Vec<Edit> {
    let mut all = Vec::new();
    for f in bodies_of(m) {
        for inst in f.all_insts() {
            all.extend(edits(f, inst).into_iter().map(|edit| Edit::Inst(f.id(), inst, edit)));
        }
    }
    all
}

fn is_removable(f: &Function, inst: Inst) -> bool {
    !f.opcode(inst).is_terminator() && !f.opcode(inst).is_eh_pad()
}

pub fn debug_info(m: &Module) -> Vec<Edit> {
    let has_any = !m.named_nodes("llvm.dbg.cu").is_empty();
    has_any.then_some(Edit::Module(ModuleEdit::StripDebugInfo)).into_iter().collect()
}

pub fn linkages(m: &Module) -> Vec<Edit> {
    let is_special = |global: &Global| matches!(global.linkage, Linkage::External | Linkage::Appending);
    for_globals(m, &GlobalEdit::Externalize, |global| global.as_function().is_some() && !is_special(global))
}

/// The largest is the first to be tried.
pub fn bodies(m: &Module) -> Vec<Edit> {
    let mut bodies: Vec<&Function> = bodies_of(m).collect();
    bodies.sort_by_key(|f| f.inst_count());
    bodies.into_iter().map(|f| Edit::Global(f.id(), GlobalEdit::Declare)).collect()
}

pub fn dead_code(m: &Module) -> Vec<Edit> {
    let in_bodies = m
        .definitions()
        .flat_map(|id| [GlobalEdit::RemoveDeadCode, GlobalEdit::JoinBlocks].map(|edit| Edit::Global(id, edit)));
    [Edit::Module(ModuleEdit::RemoveUnusedGlobals)].into_iter().chain(in_bodies).collect()
}

pub fn named_metadata(m: &Module) -> Vec<Edit> {
    m.named_metadata.iter().map(|entry| Edit::Module(ModuleEdit::RemoveNamedMetadata(entry.0))).collect()
}

pub fn returns(m: &Module) -> Vec<Edit> {
    for_blocks(m, |f, block| f.successors(block).next().map(|_| BlockEdit::Return))
}

fn branches(f: &Function, block: Block) -> bool {
    f.successors(block).nth(1).is_some()
}

pub fn first_successors(m: &Module) -> Vec<Edit> {
    for_blocks(m, |f, block| f.successors(block).next().filter(|_| branches(f, block)).map(BlockEdit::KeepSuccessor))
}

pub fn last_successors(m: &Module) -> Vec<Edit> {
    for_blocks(m, |f, block| {
        f.successors(block).rfind(|&to| branches(f, block) && !f.is_eh_pad(to)).map(BlockEdit::KeepSuccessor)
    })
}

pub fn shortcuts(m: &Module) -> Vec<Edit> {
    for_blocks(m, |f, block| {
        let terminator = f.terminator(block);
        if f.opcode(terminator) == Opcode::Switch {
            return f.cases(terminator).map(|case| BlockEdit::RemoveCase(case.0)).collect();
        }
        let can_be_left = block != f.entry() && !f.is_eh_pad(block) && f.address_label(block).is_none();
        f.successors(block)
            .filter(|&to| can_be_left && to != block && !f.is_eh_pad(to))
            .map(BlockEdit::Bypass)
            .collect::<Vec<_>>()
    })
}

pub fn instructions_to_arguments(m: &Module) -> Vec<Edit> {
    for_insts(m, |f, inst| is_removable(f, inst).then_some(InstEdit::ReplaceByArgument))
}

pub fn globals_to_arguments(m: &Module) -> Vec<Edit> {
    let is_plain =
        |global: &Global| global.as_function().is_none_or(|info| !info.is_defined && info.intrinsic.is_none());
    for_globals(m, &GlobalEdit::ReplaceByArgument, is_plain)
}

pub fn instructions_to_zero(m: &Module) -> Vec<Edit> {
    for_insts(m, |f, inst| is_removable(f, inst).then_some(InstEdit::ReplaceByZero))
}

pub fn stand_ins(m: &Module) -> Vec<Edit> {
    let mut all = Vec::new();
    for f in bodies_of(m) {
        let dom = DomTree::new(f);
        for inst in f.all_insts().filter(|&inst| is_removable(f, inst) && f.is_used(inst)) {
            let ty = f.result_type(inst);
            let fits =
                |&value: &Value| value != inst && f.type_of(m, value) == ty && dom.is_available_at(f, value, inst);
            let above = std::iter::successors(dom.parent(f.block_of(inst)), |&block| dom.parent(block));
            let earlier = f.insts_above(inst).chain(above.flat_map(|block| f.insts_above(f.terminator(block))));
            let nearby = earlier.map(Value::from).chain((0..f.arg_count()).map(Value::arg)).filter(fits).take(NEARBY);
            let one = m.scalar_type(ty).is_int().then(|| m.int(ty, 1));
            let values = f.operands(inst).iter().copied().filter(fits).chain(nearby).chain(one);
            all.extend(values.map(|value| Edit::Inst(f.id(), inst, InstEdit::Replace(value))));
        }
    }
    all
}

pub fn early_results(m: &Module) -> Vec<Edit> {
    for_insts(m, |f, inst| (is_removable(f, inst) && !f.result_type(inst).is_void()).then_some(InstEdit::ReturnResult))
}

pub fn metadata(m: &Module) -> Vec<Edit> {
    let on_globals = m.globals().iter().flat_map(|&id| &m.global(id).metadata);
    let on_insts = bodies_of(m).flat_map(|f| f.all_insts().flat_map(|inst| m.attached(f.attachments(inst))));
    let mut kinds: Vec<_> = on_globals.chain(on_insts).map(|entry| entry.0).collect();
    kinds.sort_by_key(|&kind| m.text(kind));
    kinds.dedup();
    kinds.into_iter().map(|kind| Edit::Module(ModuleEdit::RemoveAttachments(kind))).collect()
}

pub fn initializers(m: &Module) -> Vec<Edit> {
    for_globals(m, &GlobalEdit::Declare, |global| global.as_variable().is_some() && !global.is_declaration())
}

pub fn functions(m: &Module) -> Vec<Edit> {
    for_globals(m, &GlobalEdit::Remove, |global| global.as_function().is_some())
}

pub fn variables(m: &Module) -> Vec<Edit> {
    for_globals(m, &GlobalEdit::Remove, |global| global.as_function().is_none())
}

/// The places of parameters shift as others go, so an edit may later mean another one. That does no harm.
pub fn signatures(m: &Module) -> Vec<Edit> {
    let mut all = Vec::new();
    for &id in m.globals().iter().filter(|&&id| m.global(id).as_function().is_some_and(|info| info.intrinsic.is_none()))
    {
        let signature = m.signature(m.global(id).value_type);
        all.extend((!signature.result.is_void()).then_some(Edit::Global(id, GlobalEdit::RemoveResult)));
        let is_used = |&index: &usize| m.body(id).is_some_and(|f| f.is_used(Value::arg(index)));
        all.extend(
            (0..signature.params.len())
                .filter(|index| !is_used(index))
                .map(|index| Edit::Global(id, GlobalEdit::RemoveParameter(index))),
        );
    }
    all
}

pub fn operands(m: &Module) -> Vec<Edit> {
    let mut all = for_globals(m, &GlobalEdit::ZeroInitializer, |global| {
        global.as_variable().is_some() && !global.is_declaration()
    });
    all.extend(for_insts(m, |f, inst| {
        let places = match f.opcode(inst) {
            Opcode::Switch | Opcode::ExtractValue | Opcode::Alloca => 0..usize::from(f.opcode(inst) != Opcode::Alloca),
            Opcode::InsertValue | Opcode::ShuffleVector => 0..2,
            opcode => usize::from(opcode.is_call_like())..f.operands(inst).len(),
        };
        let to_zero = |index| {
            let (value, ty) = (f.operand(inst, index), f.type_of(m, f.operand(inst, index)));
            (m.is_sized(ty) && !value.is_zero()).then(|| InstEdit::SetOperand(index, zero(m, ty)))
        };
        places.filter_map(to_zero).collect::<Vec<_>>()
    }));
    all
}

fn attributes_in(m: &Module, list: AttrList) -> Vec<(AttrPlace, Attr)> {
    let sets = m.attr_sets(list);
    let params = sets.params.iter().enumerate().map(|(index, &set)| (AttrPlace::Param(index), set));
    let all = [(AttrPlace::Function, sets.function), (AttrPlace::Result, sets.result)].into_iter().chain(params);
    all.flat_map(|(place, set)| m.attrs(set).all().iter().map(move |attr| (place, attr.clone()))).collect()
}

/// Those of intrinsics come back when the module is read.
pub fn attributes(m: &Module) -> Vec<Edit> {
    let mut all = Vec::new();
    for &id in m.globals() {
        if let Some(info) = m.global(id).as_function().filter(|info| info.intrinsic.is_none()) {
            all.extend(
                attributes_in(m, info.attrs)
                    .into_iter()
                    .map(|(place, attr)| Edit::Global(id, GlobalEdit::RemoveAttribute(place, attr))),
            );
        }
    }
    all.extend(for_insts(m, |f, inst| {
        let attrs = f.as_call(m, inst).map_or(Vec::new(), |call| attributes_in(m, call.sig.attrs));
        attrs.into_iter().map(|(place, attr)| InstEdit::RemoveAttribute(place, attr))
    }));
    all
}

pub fn flags(m: &Module) -> Vec<Edit> {
    for_insts(m, |f, inst| {
        let operation = f.operation(inst);
        let flags =
            FAST_MATH.iter().chain(INTEGER_FLAGS).map(|entry| entry.1).filter(|&flag| operation.flags.contains(flag));
        let is_marked = match operation.opcode {
            Opcode::Load | Opcode::Store | Opcode::AtomicRmw | Opcode::CmpXchg => !operation.is_simple(),
            opcode => opcode == Opcode::Call,
        };
        let attachments = m.attached(f.attachments(inst)).iter().map(|entry| InstEdit::RemoveAttachment(entry.0));
        flags
            .map(InstEdit::RemoveFlags)
            .chain(is_marked.then_some(InstEdit::MakePlain))
            .chain(attachments)
            .collect::<Vec<_>>()
    })
}

pub fn properties(m: &Module) -> Vec<Edit> {
    let mut all = for_globals(m, &GlobalEdit::ResetProperties, |_| true);
    all.extend(for_globals(m, &GlobalEdit::Externalize, |global| global.linkage != Linkage::Appending));
    all.extend([ModuleEdit::RemoveAssembly, ModuleEdit::RemoveSourceName].map(Edit::Module));
    all
}
