//! Plain instructions for the intrinsics that a release lacks.

use inbounds_ir::{
    CallSig, Float, FloatKind, FloatPredicate, Function, FunctionInfo, Global, GlobalKind, Inst, Int, IntPredicate,
    Intrinsic, Module, Opcode, Operation, Release, Type, Value,
};

/// The longest vector that is taken apart.
const MAX_LANES: u64 = 1 << 10;
/// The widest integer that is reversed bit by bit.
const MAX_REVERSED_BITS: u32 = 128;

pub struct Expansion<'a> {
    m: &'a Module,
    body: &'a mut Function,
    call: Inst,
}

impl Expansion<'_> {
    /// `None` if there is no expansion, and then the body is of no further use.
    pub fn replace(m: &Module, body: &mut Function, call: Inst, stem: &str) -> Option<()> {
        let (args, ty, first_new) = (body.call_args(call).to_vec(), body.result_type(call), body.inst_capacity());
        if body.opcode(call) != Opcode::Call {
            return None;
        }
        let result = Expansion { m, body, call }.expand(stem, ty, &args)?;
        if let Some(last) = result.as_inst().filter(|last| last.index() >= first_new) {
            body.take_name(last, call);
        }
        if !ty.is_void() {
            body.replace_uses(call, result);
        }
        body.erase(call);
        Some(())
    }

    fn ty(&self, value: Value) -> Type {
        self.body.type_of(self.m, value)
    }

    fn width(&self, ty: Type) -> Option<u32> {
        self.m.scalar_type(ty).int_width()
    }

    fn build(&mut self, operation: Operation, operands: &[Value]) -> Value {
        self.body.insert(self.call, operation, operands).into()
    }

    fn binary(&mut self, opcode: Opcode, a: Value, b: Value) -> Value {
        self.build(Operation::new(opcode, self.ty(a)), &[a, b])
    }

    fn cast(&mut self, opcode: Opcode, value: Value, to: Type) -> Value {
        self.build(Operation::new(opcode, to), &[value])
    }

    fn compare(&mut self, predicate: IntPredicate, a: Value, b: Value) -> Value {
        self.build(Operation::icmp(predicate, self.m.with_scalar_type(self.ty(a), Type::I1)), &[a, b])
    }

    fn compare_floats(&mut self, predicate: FloatPredicate, a: Value, b: Value) -> Value {
        self.build(Operation::fcmp(predicate, self.m.with_scalar_type(self.ty(a), Type::I1)), &[a, b])
    }

    fn select(&mut self, condition: Value, a: Value, b: Value) -> Value {
        self.build(Operation::new(Opcode::Select, self.ty(a)), &[condition, a, b])
    }

    /// `a` if it compares so with `b`, and otherwise `b`.
    fn pick(&mut self, predicate: IntPredicate, a: Value, b: Value) -> Value {
        let holds = self.compare(predicate, a, b);
        self.select(holds, a, b)
    }

    fn call(&mut self, result: Type, args: &[Value], declare: impl FnOnce(Type) -> inbounds_ir::GlobalId) -> Value {
        let params: Vec<Type> = args.iter().map(|&arg| self.ty(arg)).collect();
        let ty = self.m.function_type(result, &params, false);
        let operation = Operation::call(Opcode::Call, self.m.intern_call_sig(CallSig::plain(ty)), args.len(), result);
        self.build(operation, &[&[declare(ty).into()], args].concat())
    }

    /// Of an intrinsic that has had its name since `since`.
    fn intrinsic(&mut self, intrinsic: Intrinsic, since: Release, result: Type, args: &[Value]) -> Option<Value> {
        let m = self.m;
        (m.target.release >= since).then(|| self.call(result, args, |ty| m.declare_intrinsic(intrinsic, ty)))
    }

    /// The function of the C library that a code generator would call.
    fn library(&mut self, stem: &str, result: Type, args: &[Value]) -> Option<Value> {
        let m = self.m;
        let name = m.sym(match self.ty(args[0]).float_kind()? {
            FloatKind::Single => format!("{stem}f"),
            FloatKind::Double => stem.to_owned(),
            FloatKind::X87 => format!("{stem}l"),
            _ => return None,
        });
        if m.lookup(name).is_some_and(|id| m.global(id).linkage.is_local() || id == self.body.id()) {
            return None;
        }
        let declare =
            |ty| m.request_global(name, || Global::new(name, ty, GlobalKind::Function(FunctionInfo::default())));
        Some(self.call(result, args, declare))
    }

    fn expand(&mut self, stem: &str, ty: Type, args: &[Value]) -> Option<Value> {
        use IntPredicate::*;
        use Opcode::*;
        let (m, v3) = (self.m, Release::v3);
        Some(match (stem, args) {
            (
                "assume"
                | "sideeffect"
                | "donothing"
                | "fake.use"
                | "pseudoprobe"
                | "experimental.noalias.scope.decl"
                | "lifetime.start"
                | "lifetime.end"
                | "prefetch"
                | "var.annotation"
                | "invariant.end",
                _,
            ) => Value::NONE,
            (
                "expect.with.probability" | "threadlocal.address" | "ssa.copy" | "preserve.static.offset",
                [value, ..],
            ) => *value,
            ("is.constant", _) => Value::FALSE,
            ("allow.runtime.check" | "allow.ubsan.check" | "experimental.widenable.condition", _) => Value::TRUE,
            ("ubsantrap" | "debugtrap", _) => self.intrinsic(Intrinsic::Trap, v3(0), ty, &[])?,
            ("smax", &[a, b]) => self.pick(Sgt, a, b),
            ("smin", &[a, b]) => self.pick(Slt, a, b),
            ("umax", &[a, b]) => self.pick(Ugt, a, b),
            ("umin", &[a, b]) => self.pick(Ult, a, b),
            ("abs", &[value, _]) => {
                let (is_negative, negated) =
                    (self.compare(Slt, value, m.zero(ty)), self.binary(Sub, m.zero(ty), value));
                self.select(is_negative, negated, value)
            }
            ("scmp" | "ucmp", &[a, b]) => {
                let [greater, less] = (if stem == "scmp" { [Sgt, Slt] } else { [Ugt, Ult] }).map(|predicate| {
                    let holds = self.compare(predicate, a, b);
                    self.cast(ZExt, holds, ty)
                });
                self.binary(Sub, greater, less)
            }
            ("fshl" | "fshr", &[high, low, amount]) => self.funnel_shift(stem == "fshl", high, low, amount)?,
            ("uadd.sat" | "usub.sat" | "sadd.sat" | "ssub.sat" | "ushl.sat" | "sshl.sat", &[a, b]) => {
                self.saturating(stem, a, b)?
            }
            ("bitreverse", &[value]) => {
                let width = self.width(ty).filter(|&width| width <= MAX_REVERSED_BITS)?;
                (0..width).fold(m.zero(ty), |reversed, bit| {
                    let lowest = self.binary(LShr, value, m.int(ty, bit.into()));
                    let lowest = self.binary(And, lowest, m.int(ty, 1));
                    let moved = self.binary(Shl, lowest, m.int(ty, (width - 1 - bit).into()));
                    self.binary(Or, reversed, moved)
                })
            }
            // A step from the pointer keeps its provenance.
            ("ptrmask", &[pointer, mask]) if !m.layout.is_unknown => {
                let address = self.cast(PtrToInt, pointer, self.ty(mask));
                let masked = self.binary(And, address, mask);
                let step = self.binary(Sub, masked, address);
                self.build(Operation::gep(Type::I8, ty), &[pointer, step])
            }
            ("fmuladd", &[a, b, addend]) => {
                let product = self.binary(FMul, a, b);
                self.binary(FAdd, product, addend)
            }
            ("minimum" | "maximum", &[a, b]) => {
                let (order, zeros) =
                    if stem == "minimum" { (FloatPredicate::Olt, Or) } else { (FloatPredicate::Ogt, And) };
                let kind = m.scalar_type(ty).float_kind().filter(|&kind| kind != FloatKind::PpcDoubleDouble)?;
                // Equal numbers differ at most in the sign of a zero.
                let bits =
                    [a, b].map(|value| self.cast(BitCast, value, m.with_scalar_type(ty, Type::int(kind.bits()))));
                let merged = self.binary(zeros, bits[0], bits[1]);
                let cases = [
                    (order, a),
                    (FloatPredicate::Oeq, self.cast(BitCast, merged, ty)),
                    (FloatPredicate::Uno, self.binary(FAdd, a, b)),
                ];
                cases.into_iter().fold(b, |otherwise, (predicate, value)| {
                    let holds = self.compare_floats(predicate, a, b);
                    self.select(holds, value, otherwise)
                })
            }
            ("roundeven", _) => self.intrinsic(Intrinsic::NearbyInt, v3(3), ty, args)?,
            ("is.fpclass", &[value, classes]) => self.is_class(value, m.as_u64(classes)?, ty)?,
            ("fptosi.sat" | "fptoui.sat", &[value]) => self.saturating_conversion(stem == "fptosi.sat", value, ty)?,
            ("minnum", _) => self.library("fmin", ty, args)?,
            ("maxnum", _) => self.library("fmax", ty, args)?,
            ("ldexp", &[_, exponent]) if self.ty(exponent) == Type::I32 => self.library(stem, ty, args)?,
            ("llround" | "llrint", _) if ty == Type::I64 => self.library(stem, ty, args)?,
            ("lround" | "lrint", _) if ty == Type::I64 => self.library(&format!("l{stem}"), ty, args)?,
            (
                "tan" | "asin" | "acos" | "atan" | "atan2" | "sinh" | "cosh" | "tanh" | "exp10" | "fabs" | "floor"
                | "ceil" | "trunc" | "rint" | "nearbyint" | "round" | "copysign",
                _,
            ) => self.library(stem, ty, args)?,
            ("vector.reverse", &[vector]) => {
                let mask = self.sequence(m.with_scalar_type(ty, Type::I32), true)?;
                self.build(Operation::new(ShuffleVector, ty), &[vector, m.undef(ty), mask])
            }
            ("stepvector", _) => self.sequence(ty, false)?,
            (_, [start @ .., vector]) => {
                self.reduce(stem.strip_prefix("vector.reduce.")?, start.first().copied(), *vector)?
            }
            _ => return None,
        })
    }

    fn sequence(&self, ty: Type, is_reversed: bool) -> Option<Value> {
        let (m, count) = (self.m, self.m.member_count(ty).filter(|&count| count <= MAX_LANES)? as i64);
        let lane = |at| m.int(m.scalar_type(ty), if is_reversed { count - 1 - at } else { at });
        Some(m.aggregate(ty, &(0..count).map(lane).collect::<Vec<_>>()))
    }

    fn reduce(&mut self, operation: &str, mut total: Option<Value>, vector: Value) -> Option<Value> {
        let (m, ty) = (self.m, self.m.scalar_type(self.ty(vector)));
        for index in 0..m.member_count(self.ty(vector)).filter(|&count| count <= MAX_LANES)? {
            let lane =
                self.build(Operation::new(Opcode::ExtractElement, ty), &[vector, m.int(Type::I32, index as i64)]);
            total = Some(match (total, Opcode::from_name(operation.as_bytes()), operation) {
                (None, ..) => lane,
                (Some(total), Some(opcode), _) => self.binary(opcode, total, lane),
                (Some(total), _, "fmax") => self.intrinsic(Intrinsic::MaxNum, Release::v3(6), ty, &[total, lane])?,
                (Some(total), _, "fmin") => self.intrinsic(Intrinsic::MinNum, Release::v3(6), ty, &[total, lane])?,
                (Some(total), _, "fmaximum") => {
                    self.intrinsic(Intrinsic::Maximum, Release::v(8), ty, &[total, lane])?
                }
                (Some(total), _, "fminimum") => {
                    self.intrinsic(Intrinsic::Minimum, Release::v(8), ty, &[total, lane])?
                }
                (Some(total), ..) => self.expand(operation, ty, &[total, lane])?,
            });
        }
        total
    }

    fn funnel_shift(&mut self, is_left: bool, high: Value, low: Value, amount: Value) -> Option<Value> {
        let (m, ty) = (self.m, self.ty(high));
        let (kept, other) = if is_left { (high, low) } else { (low, high) };
        let width = match self.width(ty)? {
            1 => return Some(kept),
            width => i64::from(width),
        };
        let (forward, backward) = if is_left { (Opcode::Shl, Opcode::LShr) } else { (Opcode::LShr, Opcode::Shl) };
        let amount = self.binary(Opcode::URem, amount, m.int(ty, width));
        // The other half moves in two steps, since one of the full width would give poison.
        let rest = self.binary(Opcode::Sub, m.int(ty, width - 1), amount);
        let (kept, other) = (self.binary(forward, kept, amount), self.binary(backward, other, m.int(ty, 1)));
        let other = self.binary(backward, other, rest);
        Some(self.binary(Opcode::Or, kept, other))
    }

    fn saturating(&mut self, stem: &str, a: Value, b: Value) -> Option<Value> {
        use IntPredicate::*;
        let (m, ty) = (self.m, self.ty(a));
        let (is_signed, opcode) = (stem.starts_with('s'), Opcode::from_name(&stem.as_bytes()[1..4])?);
        let (wrapped, width) = (self.binary(opcode, a, b), self.width(ty)?);
        let overflows = match (opcode, is_signed) {
            (Opcode::Shl, _) => {
                let back = self.binary(if is_signed { Opcode::AShr } else { Opcode::LShr }, wrapped, b);
                self.compare(Ne, back, a)
            }
            (Opcode::Add, false) => self.compare(Ult, wrapped, a),
            (_, false) => self.compare(Ult, a, b),
            (_, true) => {
                let fell = self.compare(Slt, wrapped, a);
                let should_fall = self.compare(if opcode == Opcode::Add { Slt } else { Sgt }, b, m.zero(ty));
                self.binary(Opcode::Xor, fell, should_fall)
            }
        };
        let limit = if is_signed {
            let is_negative = self.compare(Slt, a, m.zero(ty));
            self.select(is_negative, m.int_like(ty, Int::signed_min(width)), m.int_like(ty, Int::signed_max(width)))
        } else {
            m.int(ty, if opcode == Opcode::Sub { 0 } else { -1 })
        };
        Some(self.select(overflows, limit, wrapped))
    }

    fn saturating_conversion(&mut self, is_signed: bool, value: Value, ty: Type) -> Option<Value> {
        let (m, source, width) = (self.m, self.ty(value), self.width(ty).filter(|&width| width <= 128)?);
        let kind = m.scalar_type(source).float_kind()?;
        let (least, most) = if is_signed {
            (Int::signed_min(width), Int::signed_max(width))
        } else {
            (Int::zero(width), Int::all_ones(width))
        };
        // Both bounds are zero or powers of two, so they are exact or infinite.
        let low = Float::from_int(kind, &least, is_signed);
        let high = Float::from_int(kind, &Int::bit(width + 1, width - u32::from(is_signed)), false);
        let mut result = self.cast(if is_signed { Opcode::FpToSi } else { Opcode::FpToUi }, value, ty);
        let cases = [
            (FloatPredicate::Ole, low, least),
            (FloatPredicate::Oge, high, most),
            (FloatPredicate::Uno, low, Int::zero(width)),
        ];
        for (predicate, bound, limit) in cases {
            let is_beyond = self.compare_floats(predicate, value, m.splat(source, m.const_float(bound)));
            result = self.select(is_beyond, m.int_like(ty, limit), result);
        }
        Some(result)
    }

    /// Each class is an interval of the bits without the sign.
    fn is_class(&mut self, value: Value, classes: u64, ty: Type) -> Option<Value> {
        let (m, source) = (self.m, self.ty(value));
        let kind = m
            .scalar_type(source)
            .float_kind()
            .filter(|kind| !matches!(kind, FloatKind::X87 | FloatKind::PpcDoubleDouble))?;
        let (width, infinity) = (kind.bits(), Float::infinity(kind).to_int_bits());
        let (one, sign, least_normal) =
            (Int::one(width), Int::signed_min(width), Int::bit(width, infinity.trailing_zeros()));
        let (nan, quiet) = (infinity.add(&one), infinity.or(&least_normal.lshr(1)));
        let starts = [Int::zero(width), one, least_normal, infinity, nan, quiet, sign.clone()];
        let int_type = m.with_scalar_type(source, Type::int(width));
        let bits = self.cast(Opcode::BitCast, value, int_type);
        let mut result = None;
        // The bits of `classes` for zero, subnormal, normal, infinite, signaling and quiet values of each sign.
        for (base, class_bits) in [(Int::zero(width), [6, 7, 8, 9, 0, 1]), (sign, [5, 4, 3, 2, 0, 1])] {
            for (bounds, _) in starts.windows(2).zip(class_bits).filter(|entry| classes >> entry.1 & 1 != 0) {
                let distance = self.binary(Opcode::Sub, bits, m.int_like(int_type, base.add(&bounds[0])));
                let is_inside =
                    self.compare(IntPredicate::Ult, distance, m.int_like(int_type, bounds[1].sub(&bounds[0])));
                result = Some(result.map_or(is_inside, |so_far| self.binary(Opcode::Or, so_far, is_inside)));
            }
        }
        Some(result.unwrap_or_else(|| m.zero(ty)))
    }
}
