//! Runs a function on constants. Anything that it cannot follow gives `None`.

use inbounds_analysis::effects::{MemoryTransfer, is_hint};
use inbounds_analysis::fold;
use inbounds_analysis::pointer::{Gep, alloca_size, strip_constant_offset};
use inbounds_ir::{AttrKind, Block, Function, GlobalId, Inst, Int, Intrinsic, Module, Opcode, Sym, Type, Value};
use smallvec::SmallVec;

use super::memory::{Datum, Memory, Object};
use crate::edit::branches::target_for;

const CALL_DEPTH_LIMIT: usize = 32;
const TRANSFER_LIMIT: u64 = 1 << 16;

pub struct Evaluator<'a> {
    pub m: &'a Module,
    pub memory: Memory,
    /// How many more instructions may run.
    pub steps: &'a mut usize,
}

/// The values of one call.
struct Frame<'a> {
    f: &'a Function,
    values: Vec<Option<Datum>>,
    depth: usize,
}

impl Frame<'_> {
    fn get(&self, value: Value) -> Option<Datum> {
        match self.f.value_index(value) {
            Some(index) => self.values[index],
            None => value.is_constant().then_some(Datum::Constant(value)),
        }
    }

    fn set(&mut self, inst: Inst, datum: Datum) -> Option<()> {
        self.values[self.f.value_index(inst.into())?] = Some(datum);
        Some(())
    }
}

/// What an instruction without a result gives.
const NOTHING: Datum = Datum::Constant(Value::NONE);

impl Evaluator<'_> {
    fn spend(&mut self, steps: usize) -> Option<()> {
        *self.steps = self.steps.checked_sub(steps)?;
        Some(())
    }

    pub fn call(&mut self, id: GlobalId, args: &[Datum], depth: usize) -> Option<Datum> {
        let m = self.m;
        let f = m.body(id).filter(|f| f.arg_count() == args.len())?;
        let attrs = m.function_attrs(m.function_info(id).attrs);
        let is_special = [AttrKind::OptNone, AttrKind::Naked, AttrKind::StrictFp].iter().any(|&kind| attrs.has(kind));
        let may_flush = attrs.string(Sym::DENORMAL_MATH).or(attrs.string(Sym::DENORMAL_MATH_F32)).is_some();
        if depth > CALL_DEPTH_LIMIT || m.is_interposable(id) || is_special || may_flush {
            return None;
        }
        self.spend(f.value_capacity() / 16)?;
        let mut frame = Frame { f, values: args.iter().copied().map(Some).collect(), depth };
        frame.values.resize(f.value_capacity(), None);
        let mut block = f.entry();
        loop {
            let end = f.terminator(block);
            for inst in f.insts(block).filter(|&inst| f.opcode(inst) != Opcode::Phi) {
                self.spend(1)?;
                if inst != end || f.opcode(inst) == Opcode::Invoke {
                    let datum = self.step(&frame, inst)?;
                    frame.set(inst, datum)?;
                }
            }
            let next = match f.opcode(end) {
                Opcode::Ret => return f.operands(end).first().map_or(Some(NOTHING), |&result| frame.get(result)),
                Opcode::Br => f.jump_target(block)?,
                Opcode::Invoke => f.invoke_targets(end).0,
                Opcode::CondBr | Opcode::Switch => target_for(m, f, end, self.constant(&frame, f.tested_value(end))?)?,
                _ => return None,
            };
            self.enter(&mut frame, block, next)?;
            block = next;
        }
    }

    fn enter(&mut self, frame: &mut Frame, from: Block, to: Block) -> Option<()> {
        let f = frame.f;
        let passed = |phi| Some((phi, frame.get(f.incoming_value(phi, from))?));
        let passed: SmallVec<[(Inst, Datum); 4]> = f.phis(to).map(passed).collect::<Option<_>>()?;
        self.spend(passed.len())?;
        passed.into_iter().try_for_each(|(phi, datum)| frame.set(phi, datum))
    }

    /// A value that is neither undef nor poison.
    fn constant(&self, frame: &Frame, value: Value) -> Option<Value> {
        frame.get(value)?.as_constant(self.m).filter(|constant| !constant.is_undef_or_poison())
    }

    fn address(&self, frame: &Frame, pointer: Value) -> Option<(Object, i64)> {
        match frame.get(pointer)? {
            Datum::Address(object, offset) => Some((object, offset)),
            Datum::Constant(constant) => {
                let (base, offset) = strip_constant_offset(self.m, frame.f, constant);
                let id = base.as_global().filter(|&id| self.m.global(id).as_variable().is_some())?;
                Some((Object::Global(id.index()), offset))
            }
        }
    }

    fn step(&mut self, frame: &Frame, inst: Inst) -> Option<Datum> {
        let m = self.m;
        let f = frame.f;
        let operation = f.operation(inst);
        let operands = f.operands(inst);
        match operation.opcode {
            Opcode::Alloca => return Some(self.memory.add_slot(alloca_size(m, f, inst)?)),
            Opcode::Load if operation.is_simple() => {
                let (object, offset) = self.address(frame, operands[0])?;
                return self.memory.load(m, object, offset, operation.ty);
            }
            Opcode::Store if operation.is_simple() => {
                let (object, offset) = self.address(frame, f.address(inst))?;
                self.memory.store(m, object, offset, f.accessed_type(m, inst), frame.get(f.stored_value(inst))?)?;
                return Some(NOTHING);
            }
            Opcode::Gep if operation.ty.is_ptr() => {
                let (object, offset) = self.address(frame, operands[0])?;
                let mut known: SmallVec<[Value; 4]> = operands.into();
                for index in &mut known[1..] {
                    *index = self.constant(frame, *index)?;
                }
                let step = Gep::new(operation, &known).constant_offset(m, m.index_width(operation.ty))?;
                return Some(Datum::Address(object, offset.checked_add(step)?));
            }
            Opcode::ICmp
                if let Some((first, low)) = self.address(frame, operands[0])
                    && let Some((second, high)) = self.address(frame, operands[1])
                    && first == second
                    && operation.predicate().is_equality()
                    && low.abs_diff(high) < TRANSFER_LIMIT =>
            {
                let [low, high] = [low, high].map(|offset| Int::new(64, offset as u64));
                return Some(Datum::Constant(Value::bool(operation.predicate().evaluate(&low, &high))));
            }
            Opcode::Call | Opcode::Invoke if f.intrinsic(m, inst).is_none() => return self.plain_call(frame, inst),
            Opcode::Call if is_hint(m, f, inst) => return Some(NOTHING),
            // What it returns may only go to the call that ends it.
            Opcode::Call if f.intrinsic(m, inst) == Some(Intrinsic::InvariantStart) && !f.is_used(inst) => {
                return Some(NOTHING);
            }
            Opcode::Call if let Some(transfer) = MemoryTransfer::of(m, f, inst) => {
                self.transfer(frame, &transfer)?;
                return Some(NOTHING);
            }
            opcode if opcode.is_pure() || opcode == Opcode::Call => {}
            _ => return None,
        }
        let known: SmallVec<[Value; 4]> =
            operands.iter().map(|&operand| self.constant(frame, operand)).collect::<Option<_>>()?;
        fold::operation(m, operation, &known).filter(|result| !result.is_undef_or_poison()).map(Datum::Constant)
    }

    fn plain_call(&mut self, frame: &Frame, inst: Inst) -> Option<Datum> {
        let m = self.m;
        let call = frame.f.as_call(m, inst)?;
        let id = self.constant(frame, call.callee)?.as_global()?;
        let info = m.global(id).as_function()?;
        let passes_copy =
            |index| call.param_attrs(index)[0].passes_copy() || m.param_attrs(info.attrs, index).passes_copy();
        if m.global(id).value_type != call.sig.function_type
            || !call.sig.bundles.is_empty()
            || (0..call.args.len()).any(passes_copy)
        {
            return None;
        }
        let args: SmallVec<[Datum; 4]> = call.args.iter().map(|&arg| frame.get(arg)).collect::<Option<_>>()?;
        self.call(id, &args, frame.depth + 1)
    }

    /// Copies or clears scalar by scalar. Every byte must be in one, since padding cannot be told from data here.
    fn transfer(&mut self, frame: &Frame, transfer: &MemoryTransfer) -> Option<()> {
        let m = self.m;
        let len = m.as_u64(self.constant(frame, transfer.len)?).filter(|&len| len <= TRANSFER_LIMIT)? as i64;
        let (target, start) = self.address(frame, transfer.destination)?;
        let source = if transfer.is_set() { None } else { Some(self.address(frame, transfer.source)?) };
        let (shape, shape_start) = source.unwrap_or((target, start));
        if transfer.is_volatile || shape_start.unsigned_abs().max(start.unsigned_abs()) > TRANSFER_LIMIT {
            return None;
        }
        self.spend(len as usize / 4 + 64)?;
        let scalars = self.memory.scalars_in(m, shape, shape_start, len)?;
        let size = |&(_, ty): &(i64, Type)| m.store_size(ty).filter(|&size| Some(8 * size) == m.bit_size(ty));
        if scalars.iter().map(size).sum::<Option<u64>>()? != len as u64 {
            return None;
        }
        let read = |&(at, ty): &(i64, Type)| match source {
            Some((object, _)) => self.memory.load(m, object, at, ty),
            None => self.constant(frame, transfer.source)?.is_zero().then(|| Datum::Constant(m.zero(ty))),
        };
        let data: Vec<Datum> = scalars.iter().map(read).collect::<Option<_>>()?;
        scalars
            .iter()
            .zip(data)
            .try_for_each(|(&(at, ty), datum)| self.memory.store(m, target, start + at - shape_start, ty, datum))
    }
}
