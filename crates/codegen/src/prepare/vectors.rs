//! The operations on vectors that selection has no instructions for.

use super::masked::Packing;
use inbounds_analysis::pointer::{Gep, GepStep};
use inbounds_ir::{
    Flags, FloatKind, Int, IntPredicate, Intrinsic, IntrinsicSpec, Opcode, Operation, Type, TypeKind, Value,
};
use inbounds_passes::edit::Build;

use super::floats::{DOUBLE, SINGLE};
use super::{Expander, Expansion};
use crate::x86::select::vector::{self, Form};

/// Longer vectors are not taken apart.
const LANE_LIMIT: u32 = 1 << 12;

impl Expander<'_> {
    pub(super) fn lane_count(&self, ty: Type) -> Option<u32> {
        match self.m.kind(ty) {
            TypeKind::Vector { len: len @ ..=LANE_LIMIT, scalable: false, .. } => Some(len),
            _ => None,
        }
    }

    /// A scalar stands for itself in each lane.
    pub(super) fn lane(&mut self, mut vector: Value, index: u32) -> Value {
        let ty = self.ty(vector);
        if !ty.is_vector() {
            return vector;
        }
        // What has just been put together need not be taken apart.
        for _ in 0..64 {
            let Some([rest, lane, place]) = self.f.matching(vector, Opcode::InsertElement) else { break };
            match self.m.as_u64(place) {
                Some(place) if place == u64::from(index) => return lane,
                Some(_) => vector = rest,
                None => break,
            }
        }
        self.build(
            Operation::new(Opcode::ExtractElement, self.m.scalar_type(ty)),
            &[vector, self.m.int(Type::I32, index.into())],
        )
    }

    pub(super) fn with_lane(&mut self, vector: Value, index: u32, lane: Value) -> Value {
        self.build(
            Operation::new(Opcode::InsertElement, self.ty(vector)),
            &[vector, lane, self.m.int(Type::I32, index.into())],
        )
    }

    fn by_lanes(&mut self, ty: Type, mut make: impl FnMut(&mut Self, u32) -> Value) -> Expansion {
        let lanes: Vec<Value> = (0..self.lane_count(ty)?).map(|index| make(self, index)).collect();
        Some((0..).zip(lanes).fold(self.m.poison(ty), |vector, (index, lane)| self.with_lane(vector, index, lane)))
    }

    fn shuffle(&mut self, sources: [Value; 2], lanes: impl Iterator<Item = u32>) -> Value {
        let m = self.m;
        let lanes: Vec<Value> = lanes.map(|lane| m.int(Type::I32, lane.into())).collect();
        let mask = m.aggregate(m.vector_type(Type::I32, lanes.len() as u32, false), &lanes);
        let ty = m.with_scalar_type(self.ty(mask), m.scalar_type(self.ty(sources[0])));
        self.build(Operation::new(Opcode::ShuffleVector, ty), &[sources[0], sources[1], mask])
    }

    fn pick(&mut self, vector: Value, lanes: impl Iterator<Item = u32>) -> Value {
        self.shuffle([vector, self.m.poison(self.ty(vector))], lanes)
    }

    /// A vector of this shape with a scalar in each lane. A vector stays as it is.
    fn broadcast(&mut self, value: Value, shape: Type) -> Expansion {
        if self.ty(value).is_vector() {
            return Some(value);
        }
        let first = self.with_lane(self.m.poison(self.m.with_scalar_type(shape, self.ty(value))), 0, value);
        Some(self.pick(first, (0..self.lane_count(shape)?).map(|_| 0)))
    }

    pub(super) fn vector_operation(&mut self) -> Expansion {
        if vector::is_native(self.m, self.f, self.cpu, self.at) {
            return None;
        }
        let m = self.m;
        let operation = self.operation();
        let operands = self.f.operands(self.at).to_vec();
        let ty = operation.ty;
        match operation.opcode {
            Opcode::Gep => self.vector_gep(),
            Opcode::BitCast => self.vector_bitcast(operands[0], ty),
            Opcode::ShuffleVector => {
                let count = u64::from(self.lane_count(self.ty(operands[0]))?);
                self.by_lanes(ty, |this, index| {
                    match m.member(operands[2], index.into()).and_then(|lane| m.as_u64(lane)) {
                        Some(lane) => this.lane(operands[(lane / count) as usize], (lane % count) as u32),
                        None => m.poison(m.scalar_type(ty)),
                    }
                })
            }
            Opcode::ExtractElement => {
                let place = self.resize(operands[1], Type::I64);
                let mut found = self.lane(operands[0], 0);
                for index in 1..self.lane_count(self.ty(operands[0]))? {
                    let is_wanted = self.compare_with(IntPredicate::Eq, place, index.into());
                    let lane = self.lane(operands[0], index);
                    found = self.select(is_wanted, lane, found);
                }
                Some(found)
            }
            Opcode::InsertElement => {
                let place = self.resize(operands[2], Type::I64);
                self.by_lanes(ty, |this, index| {
                    let is_wanted = this.compare_with(IntPredicate::Eq, place, index.into());
                    let old = this.lane(operands[0], index);
                    this.select(is_wanted, operands[1], old)
                })
            }
            _ if let Some(value) = self.in_other_terms(operation, &operands) => Some(value),
            _ => self.by_lanes(ty, |this, index| {
                let lanes: Vec<Value> = operands.iter().map(|&operand| this.lane(operand, index)).collect();
                this.build(operation.with_type(m.scalar_type(ty)), &lanes)
            }),
        }
    }

    /// With other operations on whole vectors.
    fn in_other_terms(&mut self, operation: Operation, operands: &[Value]) -> Expansion {
        use Opcode::*;
        let m = self.m;
        let Operation { opcode, ty, .. } = operation;
        let value = operands[0];
        let from = self.ty(value);
        if [from, ty].iter().any(|&ty| vector::form(m, ty) == Form::Scattered) {
            return None;
        }
        let is_sse = |ty| [SINGLE, DOUBLE].contains(&m.scalar_type(ty));
        let words = self.with_bits(ty, 32);
        Some(match opcode {
            Shl if operands[1].is_constant() && matches!(self.bits(ty), 8 | 16 | 32) => {
                let factors = self.binary(Shl, m.int(ty, 1), operands[1]);
                self.binary(Mul, value, factors.is_constant().then_some(factors)?)
            }
            UDiv | URem | SDiv | SRem if (8..=32).contains(&self.bits(ty)) => {
                self.divide_lanes(opcode, value, m.as_splat_int(operands[1])?)?
            }
            SiToFp | UiToFp
                if is_sse(ty)
                    && (self.bits(from) < 32 || (self.bits(from) == 32 && operation.flags.contains(Flags::NNEG))) =>
            {
                let extended = self.cast(if opcode == SiToFp { SExt } else { ZExt }, value, words);
                self.cast(SiToFp, extended, ty)
            }
            UiToFp if is_sse(ty) && from == words => {
                // Both halves and the product are exact, so only the sum is rounded.
                let halves = [self.by(LShr, value, 16), self.by(And, value, 0xffff)];
                let [high, low] = halves.map(|half| self.cast(SiToFp, half, ty));
                let high = self.binary(FMul, high, self.power_of_two(ty, 16));
                self.binary(FAdd, high, low)
            }
            FpToSi | FpToUi if is_sse(from) && self.bits(ty) < 32 => {
                let wide = self.cast(FpToSi, value, words);
                self.resize(wide, ty)
            }
            _ => return None,
        })
    }

    /// By a product with the reciprocal, in lanes of twice the width.
    fn divide_lanes(&mut self, opcode: Opcode, dividend: Value, divisor: Int) -> Expansion {
        use Opcode::*;
        let ty = self.ty(dividend);
        let bits = self.bits(ty);
        let is_signed = matches!(opcode, SDiv | SRem);
        if is_signed && divisor.is_negative() && !divisor.neg().is_negative() {
            let result = self.divide_lanes(opcode, dividend, divisor.neg())?;
            return Some(if opcode == SDiv { self.binary(Sub, self.m.zero(ty), result) } else { result });
        }
        let number = u128::from(divisor.to_u64().filter(|&number| number > 1 && !divisor.is_negative())?);
        let log = (number - 1).ilog2() + 1;
        let sign = is_signed.then(|| self.by(AShr, dividend, bits - 1));
        if let Some(sign) = sign
            && opcode == SDiv
            && number.is_power_of_two()
        {
            // A shift rounds down, so a negative number is first raised to just below the next multiple.
            let bias = self.by(LShr, sign, bits - log);
            let raised = self.binary(Add, dividend, bias);
            return Some(self.by(AShr, raised, log));
        }
        let size = sign.map_or(dividend, |sign| self.negate_if(sign, dividend));
        let quotient = if number.is_power_of_two() {
            self.by(LShr, size, log)
        } else {
            // The factor has one bit more than a lane. That bit is the dividend itself, which is added without overflow.
            let factor = (1_u128 << (bits + log)).div_ceil(number) - (1 << bits);
            let wide = self.resize(size, self.with_bits(ty, 2 * bits));
            let product = self.by(Mul, wide, factor as i64);
            let high = self.by(LShr, product, bits);
            let high = self.resize(high, ty);
            let gap = self.binary(Sub, size, high);
            let half = self.by(LShr, gap, 1);
            let middle = self.binary(Add, half, high);
            self.by(LShr, middle, log - 1)
        };
        let quotient = sign.map_or(quotient, |sign| self.negate_if(sign, quotient));
        if matches!(opcode, UDiv | SDiv) {
            return Some(quotient);
        }
        let product = self.binary(Mul, quotient, self.m.int_like(ty, divisor));
        Some(self.binary(Sub, dividend, product))
    }

    fn vector_gep(&mut self) -> Expansion {
        let operation = self.operation();
        let operands = self.f.operands(self.at).to_vec();
        let numbers = self.with_bits(operation.ty, 64);
        let base = self.broadcast(operands[0], numbers)?;
        let mut address = self.cast(Opcode::PtrToInt, base, numbers);
        for step in Gep::new(&operation, &operands).steps(self.m) {
            let offset = match step? {
                GepStep::Field { offset } => self.m.int(numbers, offset as i64),
                GepStep::Element { index, stride } => {
                    let index = self.resize_with(Opcode::SExt, index, self.with_bits(self.ty(index), 64));
                    let offset = if stride.is_power_of_two() {
                        self.by(Opcode::Shl, index, stride.ilog2())
                    } else {
                        self.by(Opcode::Mul, index, stride as i64)
                    };
                    self.broadcast(offset, numbers)?
                }
            };
            address = self.binary(Opcode::Add, address, offset);
        }
        Some(self.cast(Opcode::IntToPtr, address, operation.ty))
    }

    /// Through one integer.
    fn vector_bitcast(&mut self, value: Value, to: Type) -> Expansion {
        let m = self.m;
        let from = self.ty(value);
        let as_int = |ty| m.bit_size(ty).map(|bits| Type::int(bits as u32));
        let whole = as_int(from)?;
        if from == to {
            return Some(value);
        } else if from != whole && to != whole {
            let bits = self.cast(Opcode::BitCast, value, whole);
            return Some(self.cast(Opcode::BitCast, bits, to));
        }
        let vector = if from == whole { to } else { from };
        let count = self.lane_count(vector)?;
        let lane_type = m.scalar_type(vector);
        let lane_int = as_int(lane_type)?;
        let lane_bits = self.bits(lane_int);
        if from != whole {
            let mut bits = m.zero(whole);
            for index in 0..count {
                let lane = self.lane(value, index);
                let lane = self.cast(Opcode::BitCast, lane, lane_int);
                let lane = self.resize(lane, whole);
                let placed = self.by(Opcode::Shl, lane, index * lane_bits);
                bits = self.binary(Opcode::Or, bits, placed);
            }
            return Some(bits);
        } else if vector::form(m, to) == Form::Mask {
            // Each lane gets the byte with its bit, and tests that.
            let byte_count = count.next_multiple_of(16) / 8;
            let padded = self.resize(value, Type::int(8 * byte_count));
            let bytes = self.cast(Opcode::BitCast, padded, m.vector_type(Type::I8, byte_count, false));
            let spread = self.pick(bytes, (0..count).map(|index| index / 8));
            let bits: Vec<Value> = (0..count).map(|index| m.int(Type::I8, 1 << (index % 8))).collect();
            let bits = m.aggregate(self.ty(spread), &bits);
            let own = self.binary(Opcode::And, spread, bits);
            return Some(self.compare(IntPredicate::Eq, own, bits));
        }
        self.by_lanes(to, |this, index| {
            let lowered = this.by(Opcode::LShr, value, index * lane_bits);
            let lane = this.resize(lowered, lane_int);
            this.cast(Opcode::BitCast, lane, lane_type)
        })
    }

    /// Lanes that are no whole bytes lie in memory as the bits of one integer.
    pub(super) fn vector_access(&mut self, ty: Type, stored: Option<Value>) -> Expansion {
        if vector::has_plain_layout(self.m, ty) {
            return None;
        }
        let whole = Type::int(self.m.bit_size(ty)? as u32);
        let pointer = self.f.address(self.at);
        let Some(value) = stored else {
            let bits = self.insert(self.operation().with_type(whole), &[pointer]);
            return Some(self.cast(Opcode::BitCast, bits.into(), ty));
        };
        let bits = self.cast(Opcode::BitCast, value, whole);
        Some(self.insert(self.operation(), &[bits, pointer]).into())
    }

    pub(super) fn vector_intrinsic(&mut self, intrinsic: Intrinsic, args: &[Value]) -> Expansion {
        use Intrinsic::*;
        let m = self.m;
        let result = self.f.result_type(self.at);
        let stem = self.stem();
        let ty = args.first().map_or(result, |&arg| self.ty(arg));
        let lane = m.scalar_type(ty);
        let is_packed = ty.is_vector() && vector::form(m, ty) == Form::Packed;
        let is_sse = matches!(lane.float_kind(), Some(FloatKind::Single | FloatKind::Double));
        let is_native_float = is_packed && is_sse && self.is_native_on_floats(intrinsic, self.kind(ty));
        if stem.is_empty() || is_native_float || vector::is_native_intrinsic(m, self.f, self.cpu, self.at) {
            return None;
        }
        match (intrinsic, stem) {
            (MaskedLoad | MaskedStore | MaskedGather | MaskedScatter, _) => {
                self.masked_access(intrinsic, args, Packing::InPlace)
            }
            (_, name) if let Some(name) = name.strip_prefix("vector.reduce.") => self.reduce(name, args),
            (VectorReverse, _) => Some(self.pick(args[0], (0..self.lane_count(ty)?).rev())),
            (VectorExtract, _) => {
                Some(self.pick(args[0], (m.as_u64(args[1])? as u32..).take(self.lane_count(result)? as usize)))
            }
            (VectorInsert, _) => {
                let count = self.lane_count(ty)?;
                let start = m.as_u64(args[2])? as u32;
                let inserted = start..start + self.lane_count(self.ty(args[1]))?;
                let widened = self.pick(args[1], (0..count).map(|index| index.min(inserted.end - start)));
                Some(self.shuffle(
                    [args[0], widened],
                    (0..count).map(|index| if inserted.contains(&index) { count + index - start } else { index }),
                ))
            }
            (_, "masked.expandload") => self.masked_access(MaskedLoad, args, Packing::Adjacent),
            (_, "masked.compressstore") => self.masked_access(MaskedStore, args, Packing::Adjacent),
            (_, name @ ("vector.splice.left" | "vector.splice.right")) => {
                let count = self.lane_count(ty)?;
                let distance = m.as_u64(args[2])? as u32;
                let start = if name.ends_with("left") { distance } else { count - distance };
                Some(self.shuffle([args[0], args[1]], start..start + count))
            }
            (_, "experimental.cttz.elts") => {
                let bits = Type::int(self.lane_count(ty)?);
                let is_set = self.compare_with(IntPredicate::Ne, args[0], 0);
                let set = self.cast(Opcode::BitCast, is_set, bits);
                let zeros = self.apply(Cttz, &[set, args[1]]);
                Some(self.resize(zeros, result))
            }
            (_, "experimental.vector.extract.last.active") => {
                let mut last = args[2];
                for index in 0..self.lane_count(ty)? {
                    let [value, is_active] = [args[0], args[1]].map(|vector| self.lane(vector, index));
                    last = self.select(is_active, value, last);
                }
                Some(last)
            }
            (_, "stepvector") => self.by_lanes(result, |_, index| m.int(m.scalar_type(result), index.into())),
            (_, "vector.interleave2") => {
                let count = self.lane_count(ty)?;
                Some(self.shuffle([args[0], args[1]], (0..2 * count).map(|index| index / 2 + index % 2 * count)))
            }
            (_, "vector.deinterleave2") => {
                let count = self.lane_count(ty)?;
                let halves = [0, 1].map(|start| self.pick(args[0], (start..count).step_by(2)));
                Some(self.pair(halves))
            }
            (_, "get.active.lane.mask") => self.by_lanes(result, |this, index| {
                let left = this.apply(USubSat, &[args[1], args[0]]);
                let left = this.resize(left, Type::I64);
                this.compare_with(IntPredicate::Ugt, left, index.into())
            }),
            (Bswap, _) if is_packed => {
                let size = self.bits(ty) / 8;
                let count = self.lane_count(ty)? * size;
                let bytes = self.cast(Opcode::BitCast, args[0], m.vector_type(Type::I8, count, false));
                let swapped = self.pick(bytes, (0..count).map(|index| index ^ (size - 1)));
                Some(self.cast(Opcode::BitCast, swapped, ty))
            }
            _ if lane.is_int()
                && let Some(value) = self.integer_intrinsic(intrinsic, args) =>
            {
                Some(value)
            }
            _ if lane.is_float()
                && let Some(value) = self.float_intrinsic(intrinsic, args) =>
            {
                Some(value)
            }
            _ if lane.is_float() || matches!(intrinsic, Ctpop | Ctlz | Cttz | Bswap) => self.intrinsic_by_lanes(args),
            _ => None,
        }
    }

    /// `None` for one that has no form for scalars.
    fn intrinsic_by_lanes(&mut self, args: &[Value]) -> Expansion {
        let m = self.m;
        let result = self.f.result_type(self.at);
        let spec = IntrinsicSpec::find(m.name(self.f.callee(self.at).as_global()?))?;
        let is_pair = result.is_aggregate();
        let vectors = if is_pair { m.type_parts(result).collect() } else { vec![result] };
        let lane_types: Vec<Type> = vectors.iter().map(|&ty| m.scalar_type(ty)).collect();
        let lane_type = if is_pair { m.struct_type(&lane_types, false) } else { lane_types[0] };
        let mut results: Vec<Value> = vectors.iter().map(|&ty| m.poison(ty)).collect();
        for index in 0..self.lane_count(*vectors.first()?)? {
            let lanes: Vec<Value> = args.iter().map(|&arg| self.lane(arg, index)).collect();
            let value = self.call_by_spec(spec, lane_type, &lanes)?;
            let members = if is_pair { self.members(value) } else { [value; 2] };
            for (vector, lane) in results.iter_mut().zip(members) {
                *vector = self.with_lane(*vector, index, lane);
            }
        }
        Some(if is_pair { self.pair([results[0], results[1]]) } else { results[0] })
    }

    /// `name` is what follows `llvm.vector.reduce.`.
    fn reduce(&mut self, name: &str, args: &[Value]) -> Expansion {
        let (&(mut vector), start) = args.split_last()?;
        let mut count = self.lane_count(self.ty(vector))?;
        let flags = self.operation().flags;
        if self.f.result_type(self.at) == Type::I1 {
            let bits = self.cast(Opcode::BitCast, vector, Type::int(count));
            return Some(match name {
                "and" | "mul" | "umin" | "smax" => self.compare_with(IntPredicate::Eq, bits, -1),
                "or" | "umax" | "smin" => self.compare_with(IntPredicate::Ne, bits, 0),
                _ => {
                    let ones = self.apply(Intrinsic::Ctpop, &[bits]);
                    self.resize(ones, Type::I1)
                }
            });
        }
        let combine = |this: &mut Self, left: Value, right: Value| {
            let intrinsic = match name {
                "add" => return this.binary(Opcode::Add, left, right),
                "mul" => return this.binary(Opcode::Mul, left, right),
                "and" => return this.binary(Opcode::And, left, right),
                "or" => return this.binary(Opcode::Or, left, right),
                "xor" => return this.binary(Opcode::Xor, left, right),
                "fadd" => return this.binary(Opcode::FAdd, left, right),
                "fmul" => return this.binary(Opcode::FMul, left, right),
                "smax" => Intrinsic::SMax,
                "smin" => Intrinsic::SMin,
                "umax" => Intrinsic::UMax,
                "umin" => Intrinsic::UMin,
                "fmax" => Intrinsic::MaxNum,
                "fmin" => Intrinsic::MinNum,
                "fmaximum" => Intrinsic::Maximum,
                _ => Intrinsic::Minimum,
            };
            this.intrinsic(intrinsic, flags, this.ty(left), &[left, right])
        };
        let is_ordered = !start.is_empty() && !flags.contains(Flags::REASSOC);
        while !is_ordered && count > 2 && count.is_multiple_of(2) {
            count /= 2;
            let [low, high] = [0, count].map(|first| self.pick(vector, first..first + count));
            vector = combine(self, low, high);
        }
        let mut total = start.first().copied();
        for index in 0..count {
            let lane = self.lane(vector, index);
            total = Some(total.map_or(lane, |total| combine(self, total, lane)));
        }
        total
    }
}
