//! `scalarizer`: does the work on fixed vectors lane by lane.
//!
//! ```text
//! %s = add <2 x i32> %a, %b    =>    %s.i0 = add i32 %a.i0, %b.i0
//!                                    %s.i1 = add i32 %a.i1, %b.i1
//! ```
//!
//! A vector is taken apart where it comes from something else, and put together only for what still needs it whole.

use inbounds_ir::{Function, Inst, IntPredicate, Intrinsic, Module, Opcode, Operation, Sym, Type, TypeKind, Value};
use rustc_hash::FxHashMap;

use crate::context::PassContext;
use crate::edit::cleanup::erase_if_dead;
use crate::edit::{Build, Builder};

/// Longer vectors stay as they are.
const LANE_LIMIT: u32 = 1024;

crate::pipeline::options! {
    pub struct Options {
        /// Also split loads and stores
        splits_accesses: bool = false => "load-store",
        /// Turn insertelement and extractelement with a variable index into selects
        selects_lanes: bool = true => "variable-insert-extract",
    }
}

pub fn run(f: &mut Function, cx: &mut PassContext, options: &Options) {
    let m = cx.m;
    let insts: Vec<Inst> = cx.dom(f).reverse_postorder().iter().flat_map(|&block| f.insts(block)).collect();
    let mut scalarizer = Scalarizer { m, f, options, lanes: FxHashMap::default(), split: Vec::new(), made: Vec::new() };
    for inst in insts {
        scalarizer.visit(inst);
    }
    cx.count("instructions split", scalarizer.split.len());
    scalarizer.finish();
}

fn lane_count(m: &Module, ty: Type) -> Option<usize> {
    match m.kind(ty) {
        TypeKind::Vector { len: len @ ..=LANE_LIMIT, scalable: false, .. } => Some(len as usize),
        _ => None,
    }
}

/// Whether each lane of the result depends only on the same lane of the vectors among the arguments.
fn is_lanewise(intrinsic: Intrinsic) -> bool {
    use Intrinsic::*;
    let integers = [Abs, SMax, SMin, UMax, UMin, SCmp, UCmp, Ctpop, Ctlz, Cttz, Bswap, BitReverse, Fshl, Fshr];
    let saturating = [SAddSat, UAddSat, SSubSat, USubSat, SShlSat, UShlSat, FpToSiSat, FpToUiSat];
    let exact = [FAbs, CopySign, Sqrt, Fma, FMulAdd, Floor, Ceil, Trunc, Round, RoundEven, Rint, NearbyInt, LdExp];
    let choices = [MinNum, MaxNum, Minimum, Maximum, MinimumNum, MaximumNum, Canonicalize, IsFpClass];
    let elementary = [Pow, PowI, Exp, Exp2, Log, Log2, Log10, Sin, Cos];
    [&integers[..], &saturating, &exact, &choices, &elementary].iter().any(|family| family.contains(&intrinsic))
}

struct Scalarizer<'a> {
    m: &'a Module,
    f: &'a mut Function,
    options: &'a Options,
    lanes: FxHashMap<Value, Vec<Value>>,
    /// The instructions that their lanes replace.
    split: Vec<Inst>,
    made: Vec<Value>,
}

impl Scalarizer<'_> {
    fn builder(&mut self, before: Inst) -> Builder<'_> {
        Builder::before(self.m, self.f, before)
    }

    fn remember(&mut self, vector: Value, lanes: &[Value], first_new: usize) {
        for (index, &lane) in lanes.iter().enumerate() {
            if lane.as_inst().is_some_and(|inst| inst.index() >= first_new) && self.f.name(lane).is_empty() {
                self.f.derive_name(lane, vector, &format!(".i{index}"));
            }
        }
        self.made.extend(lanes);
    }

    /// The lanes of an operand of `user`. A scalar stands for itself in each.
    fn lanes_of(&mut self, value: Value, count: usize, user: Inst) -> Vec<Value> {
        let m = self.m;
        let ty = self.f.type_of(m, value);
        if !ty.is_vector() {
            return vec![value; count];
        } else if let Some(lanes) = self.lanes.get(&value) {
            return lanes.clone();
        }
        let after_definition = match value.as_inst() {
            Some(phi) if self.f.opcode(phi) == Opcode::Phi => self.f.insertion_point(self.f.block_of(phi)),
            Some(inst) => self.f.next_inst(inst),
            None => value.as_arg().and(self.f.first_inst(self.f.entry())),
        };
        let first_new = self.f.inst_capacity();
        let mut builder = self.builder(after_definition.unwrap_or(user));
        let extract = Operation::new(Opcode::ExtractElement, m.scalar_type(ty));
        let lane = |index| {
            let member = m.member(value, index as u64);
            member.unwrap_or_else(|| builder.insert(extract, &[value, m.int(Type::I64, index as i64)]).into())
        };
        let lanes: Vec<Value> = (0..count).map(lane).collect();
        self.remember(value, &lanes, first_new);
        if after_definition.is_some() {
            self.lanes.insert(value, lanes.clone());
        }
        lanes
    }

    fn visit(&mut self, inst: Inst) -> Option<()> {
        let m = self.m;
        match self.f.opcode(inst) {
            Opcode::ExtractElement => return self.extract(inst),
            Opcode::Store => return self.store(inst),
            _ => {}
        }
        let operation = *self.f.operation(inst);
        let count = lane_count(m, operation.ty)?;
        let first_new = self.f.inst_capacity();
        let lanes = match operation.opcode {
            Opcode::Phi => self.phi(inst, count)?,
            Opcode::Load => self.load(inst, count)?,
            Opcode::InsertElement => self.insert(inst, count)?,
            Opcode::ShuffleVector => self.shuffle(inst, count)?,
            Opcode::Call => {
                self.lanewise(inst, count, Some(self.f.intrinsic(m, inst).filter(|&it| is_lanewise(it))?))?
            }
            Opcode::ExtractValue => return None,
            opcode if opcode.is_pure() => self.lanewise(inst, count, None)?,
            _ => return None,
        };
        self.remember(inst.into(), &lanes, first_new);
        self.lanes.insert(inst.into(), lanes);
        self.split.push(inst);
        Some(())
    }

    fn lanewise(&mut self, inst: Inst, count: usize, intrinsic: Option<Intrinsic>) -> Option<Vec<Value>> {
        let m = self.m;
        let operation = self.f.operation(inst).with_type(m.scalar_type(self.f.result_type(inst)));
        let operands = if intrinsic.is_some() { self.f.call_args(inst) } else { self.f.operands(inst) }.to_vec();
        if operation.opcode == Opcode::BitCast && lane_count(m, self.f.type_of(m, operands[0])) != Some(count) {
            return None;
        }
        let columns: Vec<Vec<Value>> = operands.iter().map(|&operand| self.lanes_of(operand, count, inst)).collect();
        let accuracy = self.f.attachment(m, inst, Sym::FPMATH);
        let mut builder = self.builder(inst);
        let lane = |index: usize| {
            let operands: Vec<Value> = columns.iter().map(|column| column[index]).collect();
            let first_new = builder.f.inst_capacity();
            let lane = match intrinsic {
                Some(intrinsic) => builder.intrinsic(intrinsic, operation.flags, operation.ty, &operands),
                None => builder.build(operation, &operands),
            };
            if let Some(new) = lane.as_inst().filter(|new| new.index() >= first_new) {
                builder.f.set_attachment(m, new, Sym::FPMATH, accuracy);
            }
            lane
        };
        Some((0..count).map(lane).collect())
    }

    /// Its lanes are extracted from it until all values have theirs. Phis without operands would mislead the folding.
    fn phi(&mut self, phi: Inst, count: usize) -> Option<Vec<Value>> {
        let f = &*self.f;
        let has_room = |value: Value| {
            value
                .as_inst()
                .is_none_or(|inst| !f.opcode(inst).is_terminator() && f.insertion_point(f.block_of(inst)).is_some())
        };
        let is_expression = |value: Value| value.is_constant() && self.m.member(value, 0).is_none();
        if !f.incoming(phi).all(|(value, _)| has_room(value) && !is_expression(value))
            || f.insertion_point(f.block_of(phi)).is_none()
        {
            return None;
        }
        Some(self.lanes_of(phi.into(), count, phi))
    }

    fn shuffle(&mut self, inst: Inst, count: usize) -> Option<Vec<Value>> {
        let m = self.m;
        let [first, second, mask] = self.f.matching(inst.into(), Opcode::ShuffleVector)?;
        let source_count = lane_count(m, self.f.type_of(m, first))?;
        let sources = [self.lanes_of(first, source_count, inst), self.lanes_of(second, source_count, inst)].concat();
        let poison = m.poison(m.scalar_type(self.f.result_type(inst)));
        let lane = |index| Some(sources[m.as_u64(m.member(mask, index as u64)?)? as usize]);
        Some((0..count).map(|index| lane(index).unwrap_or(poison)).collect())
    }

    /// Whether an index is the number of a lane. `None` if its type cannot hold that.
    fn picks(&mut self, index: Value, lane: usize, before: Inst) -> Option<Value> {
        let m = self.m;
        let number = m.int(self.f.type_of(m, index), lane as i64);
        (m.as_u64(number) == Some(lane as u64)).then(|| self.builder(before).compare(IntPredicate::Eq, index, number))
    }

    fn insert(&mut self, inst: Inst, count: usize) -> Option<Vec<Value>> {
        let [vector, value, index] = self.f.matching(inst.into(), Opcode::InsertElement)?;
        if !index.is_constant() && !self.options.selects_lanes {
            return None;
        }
        let mut lanes = self.lanes_of(vector, count, inst);
        for (number, lane) in lanes.iter_mut().enumerate() {
            if let Some(is_picked) = self.picks(index, number, inst) {
                *lane = self.builder(inst).select(is_picked, value, *lane);
            }
        }
        Some(lanes)
    }

    fn extract(&mut self, inst: Inst) -> Option<()> {
        let m = self.m;
        let [vector, index] = self.f.matching(inst.into(), Opcode::ExtractElement)?;
        let count = lane_count(m, self.f.type_of(m, vector))?;
        let is_wanted = if index.is_constant() { self.lanes.contains_key(&vector) } else { self.options.selects_lanes };
        if !is_wanted {
            return None;
        }
        let mut result = m.poison(self.f.result_type(inst));
        for (number, lane) in self.lanes_of(vector, count, inst).into_iter().enumerate() {
            if let Some(is_picked) = self.picks(index, number, inst) {
                result = self.builder(inst).select(is_picked, lane, result);
            }
        }
        self.f.replace_and_erase(inst, result);
        Some(())
    }

    /// The address and the operation for each lane of a load or a store.
    fn accesses(&mut self, inst: Inst, count: usize) -> Option<Vec<(Value, Operation)>> {
        let m = self.m;
        let operation = *self.f.operation(inst);
        let element = m.scalar_type(self.f.accessed_type(m, inst));
        let size = m.alloc_size(element)?;
        if !self.options.splits_accesses || !operation.is_simple() || m.bit_size(element) != Some(8 * size) {
            return None;
        }
        let address = self.f.address(inst);
        let mut builder = self.builder(inst);
        let access = |offset| {
            (builder.offset_pointer(address, offset), operation.with_align(operation.align().at_offset(offset)))
        };
        Some((0..count as u64).map(|index| index * size).map(access).collect())
    }

    fn load(&mut self, inst: Inst, count: usize) -> Option<Vec<Value>> {
        let element = self.m.scalar_type(self.f.result_type(inst));
        let accesses = self.accesses(inst, count)?;
        let mut builder = self.builder(inst);
        Some(
            accesses
                .into_iter()
                .map(|(address, load)| builder.insert(load.with_type(element), &[address]).into())
                .collect(),
        )
    }

    fn store(&mut self, inst: Inst) -> Option<()> {
        let value = self.f.stored_value(inst);
        let count = lane_count(self.m, self.f.type_of(self.m, value))?;
        let accesses = self.accesses(inst, count)?;
        for (lane, (address, store)) in self.lanes_of(value, count, inst).into_iter().zip(accesses) {
            self.builder(inst).insert(store, &[lane, address]);
        }
        self.f.erase(inst);
        Some(())
    }

    /// Each lane that has been extracted from a phi, with the phi that is to replace it.
    fn split_phi(&mut self, phi: Inst) -> Vec<(Value, Inst)> {
        let extracted = self.lanes[&phi.into()].clone();
        let mut operands = vec![Vec::new(); extracted.len()];
        for (value, from) in self.f.incoming(phi).collect::<Vec<_>>() {
            let lanes = self.lanes_of(value, extracted.len(), self.f.terminator(from));
            operands.iter_mut().zip(lanes).for_each(|(operands, lane)| operands.extend([lane, from.into()]));
        }
        let operation = self.f.operation(phi).with_type(self.m.scalar_type(self.f.result_type(phi)));
        extracted
            .into_iter()
            .zip(operands)
            .map(|(lane, operands)| (lane, self.f.insert(phi, operation, &operands)))
            .collect()
    }

    fn finish(mut self) {
        let m = self.m;
        let split = std::mem::take(&mut self.split);
        let phis = split.iter().filter(|&&inst| self.f.opcode(inst) == Opcode::Phi).copied().collect::<Vec<_>>();
        let stand_ins: Vec<(Value, Inst)> = phis.into_iter().flat_map(|phi| self.split_phi(phi)).collect();
        let extractions = stand_ins.iter().filter_map(|(extracted, _)| extracted.as_inst());
        split.iter().copied().chain(extractions).for_each(|inst| self.f.truncate_operands(inst, 0));
        for &inst in &split {
            if self.f.is_used(inst) {
                let ty = self.f.result_type(inst);
                let is_phi = self.f.opcode(inst) == Opcode::Phi;
                let place = if is_phi { self.f.insertion_point(self.f.block_of(inst)).expect("checked") } else { inst };
                let mut whole = m.poison(ty);
                for (index, lane) in self.lanes[&inst.into()].clone().into_iter().enumerate() {
                    let operands = [whole, lane, m.int(Type::I64, index as i64)];
                    whole = self.builder(place).insert(Operation::new(Opcode::InsertElement, ty), &operands).into();
                }
                self.f.derive_name(whole, inst.into(), "");
                self.f.replace_uses(inst, whole);
            }
        }
        for (extracted, phi) in stand_ins {
            self.f.derive_name(phi.into(), extracted, "");
            self.f.replace_and_erase(extracted.as_inst().expect("an instruction"), phi);
            self.made.push(phi.into());
        }
        split.iter().for_each(|&inst| self.f.erase(inst));
        for &value in self.made.iter().rev() {
            erase_if_dead(m, self.f, value);
        }
    }
}
