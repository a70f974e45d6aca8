//! The operations that give a value of a type.

use inbounds_ir::FloatKind;

use super::Program;
use super::types::{KINDS, Lane, Range, Ty, WIDTHS};

const INT_PREDICATES: [&str; 10] = ["eq", "ne", "ugt", "uge", "ult", "ule", "sgt", "sge", "slt", "sle"];
const FLOAT_PREDICATES: [&str; 16] =
    ["false", "oeq", "ogt", "oge", "olt", "ole", "one", "ord", "ueq", "ugt", "uge", "ult", "ule", "une", "uno", "true"];

#[derive(Clone, Copy, Debug)]
pub enum Operation {
    Binary(&'static str),
    Shift(&'static str),
    Division(&'static str),
    /// An intrinsic with so many operands of its result's type.
    Call(&'static str, usize),
    /// One that also takes a `false`.
    CallWithFlag(&'static str),
    Checked(&'static str),
    Order(&'static str),
    Resize,
    ToInt,
    ToIntSaturating,
    FromInt,
    Negation,
    CopySign,
    Extremum(&'static str),
    Compare,
    Class,
    Select,
    Bitcast,
    Freeze,
    ThroughMemory,
    Atomic,
    Extract,
    Reduce,
    Insert,
    Shuffle,
    MaskedAccess,
}

impl Operation {
    pub fn all_for(ty: Ty) -> Vec<Operation> {
        use Operation::*;
        let mut all = vec![Resize, Resize, Select, Select, Freeze, ThroughMemory];
        match ty.lane {
            Lane::Int(bits) => {
                all.extend(["add", "sub", "mul", "and", "or", "xor"].map(Binary));
                all.extend(["shl", "lshr", "ashr", "sshl.sat", "ushl.sat"].map(Shift));
                all.extend(["smin", "smax", "umin", "umax"].map(|name| Call(name, 2)));
                all.extend(["sadd.sat", "uadd.sat", "ssub.sat", "usub.sat"].map(|name| Call(name, 2)));
                all.extend([Call("ctpop", 1), Call("bitreverse", 1), Call("fshl", 3), Call("fshr", 3)]);
                all.extend(["abs", "ctlz", "cttz"].map(CallWithFlag));
                all.extend(["sadd", "uadd", "ssub", "usub", "smul", "umul"].map(Checked));
                all.extend([ToInt, ToIntSaturating, Resize, Resize, Bitcast]);
                all.extend((bits % 16 == 0).then_some(Call("bswap", 1)));
                if bits == 1 {
                    all.extend([Compare; 40]);
                    all.extend([Class; 4]);
                } else {
                    all.extend(["udiv", "sdiv", "urem", "srem"].map(Division));
                    all.extend(["scmp", "ucmp"].map(Order));
                }
            }
            // Older runtime libraries cannot round to it.
            Lane::Float(FloatKind::BFloat) => all = vec![Select, Freeze, ThroughMemory, Negation, CopySign, Bitcast],
            Lane::Float(kind) => {
                all.extend(["fadd", "fsub", "fmul", "fdiv", "frem"].map(Binary));
                let unary = ["fabs", "floor", "ceil", "trunc", "rint", "nearbyint", "round", "roundeven"];
                all.extend(unary.map(|name| Call(name, 1)));
                all.extend(["minnum", "maxnum"].map(Extremum));
                all.extend(["minimum", "maximum", "minimumnum", "maximumnum"].map(|name| Call(name, 2)));
                all.extend([Call("fma", 3), FromInt, FromInt, FromInt, Negation, CopySign]);
                all.push(Bitcast);
                // The interpreter only approximates wider roots.
                all.extend((kind.bits() <= 64).then_some(Call("sqrt", 1)));
            }
        }
        if ty.count.is_some() {
            all.extend([Insert, Insert, Select, Select, Bitcast]);
            all.extend([Shuffle; 10]);
            all.extend(matches!(ty.lane.bits(), 8 | 16 | 32 | 64).then_some(MaskedAccess));
        } else {
            all.extend([Extract, Extract]);
            all.extend(
                matches!(ty.lane, Lane::Int(_) | Lane::Float(FloatKind::Single | FloatKind::Double)).then_some(Reduce),
            );
            all.extend(matches!(ty.lane, Lane::Int(8 | 16 | 32 | 64)).then_some(Atomic));
        }
        all.retain(|operation| !matches!(operation, Bitcast) || ty.lane != Lane::Float(FloatKind::X87));
        all
    }
}

impl Program {
    fn call(&mut self, name: &str, result: Ty, args: &[(Ty, String)]) -> String {
        let args: Vec<_> = args.iter().map(|(ty, value)| format!("{ty} {value}")).collect();
        self.define(format!("call {result} @llvm.{name}({})", args.join(", ")))
    }

    fn any(&mut self, ty: Ty, depth: u32) -> String {
        self.operand(ty, Range::Any, depth)
    }

    /// The same number of lanes, as integers.
    fn some_ints(&mut self, ty: Ty) -> Ty {
        let is_odd = ty.lanes() <= 4 && self.rng.u8(..ty.lanes() as u8 * 2) == 0;
        ty.with(Lane::Int(if is_odd { self.pick(&WIDTHS) } else { self.pick(&[1, 8, 8, 16, 16, 32, 32, 32, 64, 64]) }))
    }

    fn some_floats(&mut self, ty: Ty) -> Ty {
        let is_odd = ty.lanes() <= 4 && self.rng.u8(..ty.lanes() as u8 * 2) == 0;
        ty.with(Lane::Float(self.pick(if is_odd { &KINDS } else { &[FloatKind::Single, FloatKind::Double] })))
    }

    pub(super) fn apply(&mut self, operation: Operation, ty: Ty, depth: u32) -> String {
        use Operation::*;
        let bits = ty.lane.bits();
        match operation {
            Binary(name) | Shift(name) | Division(name) => {
                let range = match operation {
                    Shift(_) => Range::Below(bits),
                    Division(_) => Range::Divisor,
                    _ => Range::Any,
                };
                let left = self.any(ty, depth);
                let right = self.operand(ty, range, depth);
                if name.ends_with(".sat") {
                    return self.call(name, ty, &[(ty, left), (ty, right)]);
                }
                self.define(format!("{name} {ty} {left}, {right}"))
            }
            Call(name, count) => {
                let mut args: Vec<_> = (0..count).map(|_| (ty, self.any(ty, depth))).collect();
                if count == 3 && self.rng.bool() {
                    args[1] = args[0].clone();
                }
                self.call(name, ty, &args)
            }
            CallWithFlag(name) => {
                let value = self.any(ty, depth);
                self.call(name, ty, &[(ty, value), (Lane::Int(1).scalar(), "false".to_owned())])
            }
            Checked(name) => {
                let [left, right] = [(); 2].map(|()| self.any(ty, depth));
                let pair = format!("{{{ty}, {}}}", ty.mask());
                let both = self.define(format!("call {pair} @llvm.{name}.with.overflow({ty} {left}, {ty} {right})"));
                let overflows = self.define(format!("extractvalue {pair} {both}, 1"));
                self.observe(&overflows, ty.mask());
                self.define(format!("extractvalue {pair} {both}, 0"))
            }
            Order(name) => {
                let from = self.some_ints(ty);
                let args = [(); 2].map(|()| (from, self.any(from, depth)));
                self.call(name, ty, &args)
            }
            Resize => self.resize(ty, depth),
            ToInt => {
                let from = self.some_floats(ty);
                let (name, range) =
                    self.pick(&[("fptosi", Range::FitsSigned(bits)), ("fptoui", Range::FitsUnsigned(bits))]);
                let value = self.operand(from, range, depth);
                self.define(format!("{name} {from} {value} to {ty}"))
            }
            ToIntSaturating => {
                let from = self.some_floats(ty);
                let value = self.any(from, depth);
                let name = self.pick(&["fptosi.sat", "fptoui.sat"]);
                self.call(name, ty, &[(from, value)])
            }
            FromInt => {
                let from = self.some_ints(ty);
                let value = self.any(from, depth);
                let name = self.pick(&["sitofp", "uitofp"]);
                self.define(format!("{name} {from} {value} to {ty}"))
            }
            Negation => {
                let value = self.any(ty, depth);
                self.define(format!("fneg {ty} {value}"))
            }
            CopySign => {
                let [size, sign] = [(); 2].map(|()| self.any(ty, depth));
                let sign = self.without_nan(&sign, ty);
                self.call("copysign", ty, &[(ty, size), (ty, sign)])
            }
            Extremum(name) => {
                // Which of two zeros it gives is open, so neither is negative.
                let args = [(); 2].map(|()| {
                    let value = self.any(ty, depth);
                    (ty, self.define(format!("fadd {ty} {value}, zeroinitializer")))
                });
                self.call(name, ty, &args)
            }
            Compare => {
                let from = if self.rng.u8(..3) == 0 { self.some_floats(ty) } else { self.some_ints(ty) };
                self.compare(from, depth).0
            }
            Class => {
                let from = self.some_floats(ty);
                let value = self.input(from, Range::Any);
                let classes = self.rng.u32(..1024).to_string();
                self.call("is.fpclass", ty, &[(from, value), (Lane::Int(32).scalar(), classes)])
            }
            Select => self.select(ty, depth),
            Bitcast => self.bitcast(ty, depth),
            Freeze => {
                let value = self.any(ty, depth);
                self.define(format!("freeze {ty} {value}"))
            }
            ThroughMemory => {
                let [old, new] = [(); 2].map(|()| self.any(ty, depth));
                self.line(format!("store {ty} {old}, ptr %spare, align 32"));
                let loaded = self.define(format!("load {ty}, ptr %spare, align 32"));
                self.line(format!("store {ty} {new}, ptr %spare, align 32"));
                loaded
            }
            Atomic => self.atomic(ty, depth),
            Extract | Reduce => {
                let vector = Ty { count: Some(self.any_count(ty.lane)), ..ty };
                let lanes = self.any(vector, depth);
                if matches!(operation, Reduce) {
                    return self.reduce(vector, lanes);
                }
                let place = self.operand(Lane::Int(32).scalar(), Range::Below(vector.lanes()), 0);
                self.define(format!("extractelement {vector} {lanes}, i32 {place}"))
            }
            Insert => {
                let vector = self.any(ty, depth);
                let lane = self.any(ty.lane.scalar(), depth);
                let place = self.operand(Lane::Int(8).scalar(), Range::Below(ty.lanes()), 0);
                self.define(format!("insertelement {ty} {vector}, {} {lane}, i8 {place}", ty.lane))
            }
            Shuffle => self.shuffle(ty, depth),
            MaskedAccess => {
                let [old, new, others] = [(); 3].map(|()| self.any(ty, depth));
                let [written, read] = [(); 2].map(|()| self.any(ty.mask(), depth));
                let mask = ty.mask();
                self.line(format!("store {ty} {old}, ptr %spare, align 32"));
                self.line(format!("call void @llvm.masked.store({ty} {new}, ptr align 1 %spare, {mask} {written})"));
                self.define(format!("call {ty} @llvm.masked.load(ptr align 1 %spare, {mask} {read}, {ty} {others})"))
            }
        }
    }

    /// Returns the operands too.
    pub(super) fn compare(&mut self, ty: Ty, depth: u32) -> (String, [String; 2]) {
        let [left, right] = [(); 2].map(|()| self.any(ty, depth));
        let right = if self.rng.u8(..5) == 0 { "zeroinitializer".to_owned() } else { right };
        let (name, predicate) = match ty.lane {
            Lane::Int(_) => ("icmp", self.pick(&INT_PREDICATES)),
            Lane::Float(_) => ("fcmp", self.pick(&FLOAT_PREDICATES)),
        };
        (self.define(format!("{name} {predicate} {ty} {left}, {right}")), [left, right])
    }

    fn resize(&mut self, ty: Ty, depth: u32) -> String {
        let is_int = matches!(ty.lane, Lane::Int(_));
        let from = if is_int { self.some_ints(ty) } else { self.some_floats(ty) };
        if from.lane.bits() == ty.lane.bits() {
            return self.any(ty, depth);
        }
        let value = self.any(from, depth);
        let name = match (is_int, from.lane.bits() < ty.lane.bits()) {
            (true, true) => self.pick(&["zext", "sext"]),
            (true, false) => "trunc",
            (false, true) => "fpext",
            (false, false) => "fptrunc",
        };
        self.define(format!("{name} {from} {value} to {ty}"))
    }

    fn select(&mut self, ty: Ty, depth: u32) -> String {
        let mut mask = ty.mask();
        let (condition, [mut first, mut second]) = if self.rng.bool() {
            self.compare(ty, depth)
        } else {
            mask = self.pick(&[mask, mask, mask, Lane::Int(1).scalar()]);
            (self.any(mask, depth + 1), [(); 2].map(|()| self.any(ty, depth)))
        };
        match self.rng.u8(..4) {
            0 => std::mem::swap(&mut first, &mut second),
            1 => first = self.any(ty, depth),
            _ => {}
        }
        self.define(format!("select {mask} {condition}, {ty} {first}, {ty} {second}"))
    }

    fn bitcast(&mut self, ty: Ty, depth: u32) -> String {
        let lane = self.any_lane();
        let count = ty.bits() / lane.bits();
        let fits = ty.bits().is_multiple_of(lane.bits()) && count <= 32 && lane != Lane::Float(FloatKind::X87);
        let from = match count {
            1 if fits && self.rng.bool() => lane.scalar(),
            _ if fits => Ty { lane, count: Some(count) },
            _ if ty.bits() <= 256 => Lane::Int(ty.bits()).scalar(),
            _ => ty.with(Lane::Int(ty.lane.bits())),
        };
        let value = self.any(from, depth);
        let value = self.without_nan(&value, from);
        let result = self.define(format!("bitcast {from} {value} to {ty}"));
        self.without_nan(&result, ty)
    }

    fn atomic(&mut self, ty: Ty, depth: u32) -> String {
        const UPDATES: [&str; 15] = [
            "xchg",
            "add",
            "sub",
            "and",
            "nand",
            "or",
            "xor",
            "max",
            "min",
            "umax",
            "umin",
            "uinc_wrap",
            "udec_wrap",
            "usub_cond",
            "usub_sat",
        ];
        let [old, new, expected] = [(); 3].map(|()| self.any(ty, depth));
        let ordering = self.pick(&["monotonic", "seq_cst"]);
        self.line(format!("store atomic {ty} {old}, ptr %spare {ordering}, align 8"));
        let found = if self.rng.u8(..4) == 0 {
            let expected = if self.rng.bool() { old } else { expected };
            let both = self.define(format!("cmpxchg ptr %spare, {ty} {expected}, {ty} {new} seq_cst seq_cst"));
            let is_done = self.define(format!("extractvalue {{{ty}, i1}} {both}, 1"));
            self.observe(&is_done, ty.mask());
            self.define(format!("extractvalue {{{ty}, i1}} {both}, 0"))
        } else {
            let update = self.pick(&UPDATES);
            self.define(format!("atomicrmw {update} ptr %spare, {ty} {new} {ordering}"))
        };
        if self.rng.bool() {
            self.observe(&found, ty);
        }
        self.define(format!("load atomic {ty}, ptr %spare {ordering}, align 8"))
    }

    fn reduce(&mut self, vector: Ty, lanes: String) -> String {
        let ty = vector.lane.scalar();
        let name = match vector.lane {
            Lane::Int(_) => self.pick(&["add", "mul", "and", "or", "xor", "smin", "smax", "umin", "umax"]),
            Lane::Float(_) => self.pick(&["fadd", "fmul"]),
        };
        let mut args = vec![(vector, lanes)];
        if matches!(name, "fadd" | "fmul") {
            args.insert(0, (ty, self.any(ty, 0)));
        }
        self.call(&format!("vector.reduce.{name}"), ty, &args)
    }

    /// Mostly with the regular masks that have instructions of their own.
    fn shuffle(&mut self, ty: Ty, depth: u32) -> String {
        let from = if self.rng.bool() { ty } else { Ty { count: Some(self.any_count(ty.lane)), ..ty } };
        let [first, second] = [(); 2].map(|()| self.any(from, depth));
        let count = from.lanes();
        let limit = self.pick(&[count, 2 * count]);
        let group = self.pick(&[1, 2, 4, 8, 16]);
        let start = self.rng.u32(..limit);
        let pattern: Vec<_> = (0..16).map(|_| self.rng.u32(..64)).collect();
        let style = self.rng.u8(..11);
        let mut index = 0;
        let mask = ty.with(Lane::Int(32)).constant(|| {
            let within = index % group;
            let base = index - within;
            let lane = match style {
                0 => start + index,
                1 => start,
                2 => base + within / 2 + start % 2 * group / 2 + index % 2 * count,
                3 => index + self.rng.u32(..2) * count,
                4 => index * group + start % group,
                5 => {
                    base + pattern[within as usize] % group
                        + u32::from(start.is_multiple_of(2) && within >= group / 2) * count
                }
                6 => pattern[(index / group % 16) as usize] * group + within,
                7 => index ^ (group - 1),
                8 => {
                    if within == 0 {
                        index / group
                    } else {
                        count
                    }
                }
                _ => self.rng.u32(..limit),
            };
            index += 1;
            (lane % if matches!(style, 2 | 3 | 5 | 8) { 2 * count } else { limit }).to_string()
        });
        let second = if self.rng.u8(..6) == 0 { "zeroinitializer".to_owned() } else { second };
        self.define(format!("shufflevector {from} {first}, {from} {second}, {} {mask}", ty.with(Lane::Int(32))))
    }
}
