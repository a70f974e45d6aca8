//! Instruction selection, in one backward pass over the blocks.
//!
//! An instruction is selected only if it has an effect or a later one has asked for its variable. A user that can do an
//! operand's work itself, as an address can do a sum, simply does not ask for it. Each value has a variable for each of
//! its parts from the start, which becomes another name for whatever its instruction turns out to produce.

mod addresses;
mod arguments;
mod assembly;
mod atomics;
mod bits;
mod build;
mod builtins;
mod calls;
mod compare;
mod constants;
mod control;
mod debug_values;
mod division;
mod extend;
mod floats;
mod integers;
mod intrinsics;
mod memory;
pub mod parts;
mod switch;
mod transfers;
pub mod vector;
mod wide;
mod x87;

use inbounds_analysis::Query;
use inbounds_analysis::effects::{calls_returns_twice, is_speculatable};
use inbounds_analysis::loops::{Loop, Loops};
use inbounds_ir::{
    AttrKind, AttrSetData, Block, DomTree, Function, Handle, HandleMap, HandleSet, Inst, Intrinsic, Module, Opcode,
    Operation, Sym, Type, Value,
};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use self::arguments::Incoming;
pub use self::assembly::template;
pub use self::memory::vector_move;
use self::parts::{Part, Parts, is_scalar};
use super::convention::Convention;
use super::cpu::Cpu;
use super::frame::Needs;
use crate::frequency::Frequencies;
use crate::listing::Listing;
use crate::machine::{self, BlockId, Class, LoopId, Recipe, SlotId, Var};
use crate::stack_slots::{self, Sharing};
use crate::variables::SelectedValues;
use crate::{Refusal, Settings};

type Vars = SmallVec<[Var; 2]>;
type Selected = Result<(), Refusal>;

pub struct Selection {
    pub code: machine::Function,
    pub needs: Needs,
    pub cpu: Cpu,
    pub optimizes: bool,
    /// With its constants, and what its landing pads catch.
    pub listing: Listing,
    /// For each jump table, the block that jumps and the index of the edge for each entry.
    pub tables: Vec<(BlockId, Vec<u32>)>,
    /// The blocks that have an address.
    pub labelled: Vec<(Sym, BlockId)>,
    /// The label of the target of each edge of an indirect jump, by the block that jumps.
    pub indirect_labels: Vec<(BlockId, Vec<Option<Sym>>)>,
    /// For each call that is a terminator, an index into the listing's pads.
    pub pads: FxHashMap<BlockId, u32>,
    /// What each [`machine::Op::Assembly`] stands for.
    pub templates: Vec<template::Template>,
    pub debug_values: SelectedValues,
    /// The slot of each fixed `alloca`.
    pub slots: HandleMap<Inst, Option<SlotId>>,
}

pub struct Selector<'a> {
    m: &'a Module,
    f: &'a Function,
    settings: &'a Settings,
    attrs: &'a AttrSetData,
    cpu: Cpu,
    optimizes: bool,
    /// Whether each operation on floats must run once, and where it stands.
    is_strict: bool,
    dom: &'a DomTree,
    /// Only when optimizing.
    flow: Option<&'a (Loops, Frequencies)>,
    out: Selection,
    incoming: Incoming,
    /// The first variable of each argument and instruction, by its index. Those of the next one follow its last.
    first_vars: Vec<u32>,
    /// What each of those variables is another name for.
    aliases: Vec<Var>,
    demanded: HandleSet<Inst>,
    /// How many instructions before it in its block may write to memory.
    epochs: HandleMap<Inst, u32>,
    blocks: HandleMap<Block, BlockId>,
    recipes: FxHashMap<(Recipe, Class, u8, BlockId), Var>,
    constants: FxHashMap<Vec<u8>, u32>,
    x87_slot: Option<SlotId>,
    /// Only when not optimizing.
    kept_addresses: SmallVec<[Value; 2]>,
    /// The instruction that is being selected, its block, and the machine block that is being written.
    root: Inst,
    block: Block,
    current: BlockId,
    /// False within an instruction that may be selected more than once.
    folds_loads: bool,
    /// The code of the root, and that of the rest of its block from the last instruction to the first.
    pending: Vec<machine::Inst>,
    reversed: Vec<machine::Inst>,
    /// The machine blocks in reverse, and those that the terminator at hand has added.
    finished: Vec<BlockId>,
    added: Vec<BlockId>,
    /// The first thing that could not be done, from where no result could say so.
    refusal: Option<Refusal>,
}

pub fn run(m: &Module, f: &Function, settings: &Settings) -> Result<Selection, Refusal> {
    let info = m.function_info(f.id());
    let attrs = m.function_attrs(info.attrs);
    let cpu = Cpu::of(m, attrs);
    let optimizes = settings.optimizes && !attrs.has(AttrKind::OptNone);
    let dom = &DomTree::new(f);
    let flow = optimizes.then(|| {
        let loops = Loops::new(f, dom);
        let frequencies = Frequencies::new(m, f, dom, &loops);
        (loops, frequencies)
    });
    let mut code = machine::Function { may_return_twice: calls_returns_twice(m, f), ..Default::default() };
    code.insts.reserve(f.inst_count() + 8);
    code.operands.reserve(3 * f.inst_count());
    let sharing = if optimizes && !code.may_return_twice { Sharing::ByLifetime } else { Sharing::None };
    let slots = stack_slots::assign(m, f, dom, sharing, &mut code);
    let needs = Needs::new(m, attrs, Convention::numbered(info.convention)?, settings)?;
    let out = Selection {
        code,
        needs,
        cpu,
        optimizes,
        listing: Listing::default(),
        tables: Vec::new(),
        labelled: Vec::new(),
        indirect_labels: Vec::new(),
        pads: FxHashMap::default(),
        templates: Vec::new(),
        debug_values: SelectedValues::default(),
        slots,
    };
    let mut selector = Selector {
        m,
        f,
        settings,
        attrs,
        cpu,
        optimizes,
        is_strict: attrs.has(AttrKind::StrictFp),
        dom,
        flow: flow.as_ref(),
        out,
        incoming: Incoming::default(),
        first_vars: Vec::with_capacity(f.value_capacity() + 1),
        aliases: Vec::new(),
        demanded: f.inst_set(),
        epochs: f.inst_map(0),
        blocks: f.block_map(BlockId(0)),
        recipes: FxHashMap::default(),
        constants: FxHashMap::default(),
        x87_slot: None,
        kept_addresses: SmallVec::new(),
        root: f.terminator(f.entry()),
        block: f.entry(),
        current: BlockId(0),
        folds_loads: true,
        pending: Vec::new(),
        reversed: Vec::new(),
        finished: Vec::new(),
        added: Vec::new(),
        refusal: None,
    };
    selector.add_blocks();
    selector.add_vars()?;
    selector.plan_arguments()?;
    if !optimizes {
        selector.find_kept_addresses();
    }
    for &block in dom.reverse_postorder().iter().rev() {
        selector.select_block(block)?;
    }
    if f.has_debug_records() {
        selector.note_debug_values();
    }
    selector.finish()
}

fn heeds_float_environment(opcode: Opcode) -> bool {
    use Opcode::*;
    matches!(opcode, FAdd | FSub | FMul | FDiv | FCmp | FpExt | FpTrunc | SiToFp | UiToFp | FpToSi | FpToUi | Call)
}

impl Selector<'_> {
    fn add_blocks(&mut self) {
        let code = &mut self.out.code;
        let loop_id = |of: Loop| LoopId(of.index() as u32);
        for &block in self.dom.reverse_postorder() {
            self.blocks[block] = match self.flow {
                Some((loops, frequencies)) => {
                    code.add_block(frequencies.of_blocks[block], loops.of(block).map(loop_id))
                }
                None => code.add_block(1.0, None),
            };
        }
        let Some((loops, frequencies)) = self.flow else { return };
        for of in loops.all() {
            let header = self.blocks[loops.header(of)];
            code.loops.push(machine::Loop {
                header,
                parent: loops.parent(of).map(loop_id),
                height: frequencies.heights[of],
            });
        }
    }

    fn add_vars(&mut self) -> Selected {
        let f = self.f;
        for index in 0..f.arg_count() + f.inst_capacity() {
            let ty = match index.checked_sub(f.arg_count()).map(Inst::from_index) {
                None => f.type_of(self.m, Value::arg(index)),
                Some(inst)
                    if f.is_live(inst) && f.opcode(inst) == Opcode::Alloca && f.result_type(inst) != Type::PTR =>
                {
                    return Err(Refusal::new("an alloca in another address space"));
                }
                Some(inst) if f.is_live(inst) => self.held_type(inst),
                Some(_) => Type::VOID,
            };
            self.first_vars.push(self.out.code.var_count() as u32);
            if is_scalar(ty) {
                self.new_var(Part::scalar(ty));
            } else if !ty.is_void() {
                parts::parts_of(self.m, self.cpu, ty)?.into_iter().for_each(|part| _ = self.new_var(part));
            }
        }
        self.first_vars.push(self.out.code.var_count() as u32);
        self.aliases = vec![Var::NONE; self.out.code.var_count()];
        Ok(())
    }

    fn select_block(&mut self, block: Block) -> Selected {
        let f = self.f;
        self.block = block;
        self.current = self.blocks[block];
        let mut epoch = 0;
        for inst in f.insts(block) {
            self.epochs[inst] = epoch;
            epoch += u32::from(self.has_effect(inst));
        }
        let mut next = Some(self.select_end(block)?);
        self.current = self.blocks[block];
        while let Some(inst) = next.and_then(|inst| f.previous_inst(inst)).filter(|&inst| f.opcode(inst) != Opcode::Phi)
        {
            next = Some(inst);
            if self.demanded.contains(inst) || self.has_effect(inst) {
                self.root = inst;
                self.select(inst)?;
                self.reversed.extend(self.pending.drain(..).rev());
            }
        }
        if block == f.entry() {
            self.receive_arguments();
            self.reversed.extend(self.pending.drain(..).rev());
        }
        let code = &mut self.out.code;
        let first = code.insts.len() as u32;
        code.insts.extend(self.reversed.drain(..).rev());
        code.blocks[self.current].insts = first..code.insts.len() as u32;
        self.finished.extend(self.added.drain(..).rev().chain([self.current]));
        self.refusal.take().map_or(Ok(()), Err)
    }

    #[inline]
    fn has_effect(&self, inst: Inst) -> bool {
        let operation = self.f.operation(inst);
        match operation.opcode {
            opcode if self.is_strict && heeds_float_environment(opcode) => true,
            opcode if opcode.is_pure() => false,
            Opcode::Load => !operation.is_simple(),
            Opcode::Phi => false,
            Opcode::Alloca => self.slot_of(inst.into()).is_none() && self.f.is_used(inst),
            Opcode::Call if self.f.intrinsic(self.m, inst).is_some() => {
                self.f.intrinsic(self.m, inst) != Some(Intrinsic::Assume) && !is_speculatable(self.m, self.f, inst)
            }
            _ => true,
        }
    }

    fn select(&mut self, inst: Inst) -> Selected {
        use Opcode::*;
        let f = self.f;
        let Operation { opcode, ty, .. } = *f.operation(inst);
        let source = f.operands(inst).first().map_or(ty, |&operand| self.ty(operand));
        match opcode {
            Load => self.load(inst),
            Store => self.store(inst),
            Call => return self.call(inst),
            Freeze => self.freeze(inst),
            ExtractValue | InsertValue => self.aggregate_member(inst),
            Alloca => self.alloca(inst),
            LandingPad => self.landing_pad(inst),
            Fence => self.fence(inst),
            CmpXchg => return self.compare_exchange(inst),
            AtomicRmw => return self.atomic_update(inst),
            Select if source == Type::I1 => self.choose(inst),
            _ if ty.is_vector() || source.is_vector() => return self.vector(inst),
            Gep => self.gep(inst),
            ICmp | FCmp => self.compare_to_value(inst),
            BitCast | PtrToInt | PtrToAddr | IntToPtr | AddrSpaceCast | Trunc | ZExt | SExt => self.convert(inst),
            _ if opcode.is_int_binary() && !is_scalar(ty) => return self.wide_binary(inst),
            _ if opcode.is_int_binary() => self.binary(inst),
            _ if opcode.is_pure() => return self.float(inst),
            _ => return Err(Refusal::new(format_args!("the instruction {}", opcode.name()))),
        }
        Ok(())
    }

    /// Replaces each alias by what it stands for.
    fn finish(mut self) -> Result<Selection, Refusal> {
        let aliases = &mut self.aliases;
        let mut resolve = |var: &mut Var| {
            let first = *var;
            while let Some(&next) = aliases.get(var.0 as usize).filter(|&&next| next != Var::NONE) {
                *var = next;
            }
            let mut passed = first;
            while passed != *var {
                passed = std::mem::replace(&mut aliases[passed.0 as usize], *var);
            }
        };
        let code = &mut self.out.code;
        for operand in &mut code.operands {
            resolve(&mut operand.var);
            operand.original = operand.var;
        }
        code.copies.iter_mut().for_each(|copy| resolve(&mut copy.from));
        if !self.cpu.sse2 && code.operands.iter().any(|operand| code.vars[operand.var].class == Class::Vector) {
            return Err(Refusal::new("floats and vectors without SSE2"));
        }
        code.order = self.finished.into_iter().rev().collect();
        // A `switch` has no edge to a default that cannot be reached.
        code.drop_unreached_blocks(&[]);
        for block in self.f.blocks() {
            // The address of a block that cannot run is that of the entry.
            self.out.labelled.extend(self.f.address_label(block).map(|label| (label, self.blocks[block])));
        }
        self.out.needs.note_slots(&self.out.code);
        Ok(self.out)
    }

    #[inline]
    fn ty(&self, value: Value) -> Type {
        self.f.type_of(self.m, value)
    }

    /// The parts of a type that an instruction uses. One that has none is refused.
    fn parts(&mut self, ty: Type) -> Parts {
        parts::parts_of(self.m, self.cpu, ty).unwrap_or_else(|refusal| {
            self.refusal.get_or_insert(refusal);
            Parts::new()
        })
    }

    /// Notes a refusal, and gives a variable with which selection can go on to the end of the block.
    #[cold]
    fn refuse(&mut self, what: impl std::fmt::Display) -> Var {
        self.refusal.get_or_insert_with(|| Refusal::new(what));
        self.out.code.add_var(Class::General, 8)
    }

    #[inline]
    fn new_var(&mut self, part: Part) -> Var {
        self.out.code.add_var(part.class, part.width)
    }

    /// The variables that stand for an argument or an instruction, without asking for them.
    #[inline]
    fn own_vars(&self, value: Value) -> impl ExactSizeIterator<Item = Var> + use<> {
        let index = self.f.value_index(value).expect("an argument or an instruction");
        (self.first_vars[index]..self.first_vars[index + 1]).map(Var)
    }

    /// The variable of a value that has one part.
    #[inline]
    fn var(&mut self, value: Value) -> Var {
        if let Some(var) = self.fixed_var(value, constants::Scope::Loop) {
            return var;
        }
        self.demanded.extend(value.as_inst());
        self.own_vars(value).next().expect("a part")
    }

    /// The variables of all parts.
    fn vars(&mut self, value: Value) -> Vars {
        if is_scalar(self.ty(value)) {
            smallvec::smallvec![self.var(value)]
        } else if value.is_constant() {
            self.constant_vars(value)
        } else if let Some(vars) = self.passed_mask(value) {
            vars
        } else {
            self.demanded.extend(value.as_inst());
            self.own_vars(value).collect()
        }
    }

    /// Gives the root its result.
    #[inline]
    fn define(&mut self, var: Var) {
        self.define_parts(&[var]);
    }

    #[inline]
    fn define_parts(&mut self, vars: &[Var]) {
        for (own, &var) in self.own_vars(self.root.into()).zip(vars) {
            self.aliases[own.0 as usize] = var;
        }
    }

    /// The instruction behind a value, if the root is its only user and may do its work.
    #[inline]
    fn sole(&self, value: Value, opcode: Opcode) -> Option<Inst> {
        let inst = self.f.defined_by(value, opcode)?;
        (self.f.has_one_use(inst) && self.is_near(inst)).then_some(inst)
    }

    /// Whether doing an instruction's work here makes that run no more often.
    #[inline]
    fn is_near(&self, inst: Inst) -> bool {
        let block = self.f.block_of(inst);
        block == self.block || self.flow.is_some_and(|(loops, _)| loops.of(block) == loops.of(self.block))
    }

    fn slot_of(&self, value: Value) -> Option<SlotId> {
        *self.out.slots.get(value.as_inst()?)?
    }

    fn freeze(&mut self, inst: Inst) {
        let value = self.f.operand(inst, 0);
        let value = if value.is_undef_or_poison() { self.m.zero(self.ty(value)) } else { value };
        let mut vars = self.settled_mask(value).unwrap_or_else(|| self.vars(value));
        // What has no definition could be another value each time that it is fetched.
        if !Query::new(self.m, self.f).shallow().is_not_undef(value) {
            vars.iter_mut().for_each(|var| *var = self.copy(*var));
        }
        self.define_parts(&vars);
    }

    fn aggregate_member(&mut self, inst: Inst) {
        let m = self.m;
        let operands = self.f.operands(inst);
        let is_insertion = self.f.opcode(inst) == Opcode::InsertValue;
        let mut ty = self.ty(operands[0]);
        let mut first = 0;
        for &index in &operands[1 + usize::from(is_insertion)..] {
            let index = m.as_u64(index).expect("a constant index");
            let member = |index| m.member_type(ty, index).expect("a member");
            first += match ty.is_array() {
                true => index as usize * self.parts(member(0)).len(),
                false => (0..index).map(|earlier| self.parts(member(earlier)).len()).sum(),
            };
            ty = member(index);
        }
        let mut vars = self.vars(operands[0]);
        if is_insertion {
            let new = self.vars(operands[1]);
            vars.iter_mut().skip(first).zip(new).for_each(|(old, new)| *old = new);
            self.define_parts(&vars);
        } else {
            self.define_parts(vars.get(first..).unwrap_or_default());
        }
    }
}
