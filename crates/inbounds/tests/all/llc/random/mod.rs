//! Random programs without undefined behaviour, which print one checksum for each of their cases.
//!
//! A case is a function of a row number, by which it finds its inputs in tables of boundary values.

mod flow;
mod operations;
mod types;

use std::collections::HashMap;
use std::fmt::Write;

use fastrand::Rng;
use inbounds_ir::FloatKind;

use self::operations::Operation;
use self::types::{KINDS, Lane, Range, Ty, WIDTHS};

const ROWS: u32 = 24;
/// Enough for the last row's vector at the greatest stride and offset.
const TABLE_LENGTH: u32 = 160;

const DRIVER: &str = r#"
@sum = internal global i64 0
@format = private constant [12 x i8] c"case%d %lx\0A\00"
declare i32 @printf(ptr, ...)
declare i32 @fflush(ptr)

define internal void @mix(ptr %bytes, i64 %count) {
entry:
  br label %loop
loop:
  %index = phi i64 [0, %entry], [%next, %loop]
  %place = getelementptr i8, ptr %bytes, i64 %index
  %byte = load i8, ptr %place
  %wide = zext i8 %byte to i64
  %old = load i64, ptr @sum
  %scaled = mul i64 %old, 1099511628211
  %new = add i64 %scaled, %wide
  store i64 %new, ptr @sum
  %next = add i64 %index, 1
  %more = icmp ult i64 %next, %count
  br i1 %more, label %loop, label %end
end:
  ret void
}

define internal void @try(i32 %number, ptr %case, i64 %rows) {
entry:
  store i64 0, ptr @sum
  br label %loop
loop:
  %row = phi i64 [0, %entry], [%next, %loop]
  call void %case(i64 %row)
  %next = add i64 %row, 1
  %more = icmp ult i64 %next, %rows
  br i1 %more, label %loop, label %end
end:
  %sum = load i64, ptr @sum
  call i32 (ptr, ...) @printf(ptr @format, i32 %number, i64 %sum)
  call i32 @fflush(ptr null)
  ret void
}
"#;

pub struct Program {
    rng: Rng,
    /// The tables and the finished functions.
    text: String,
    tables: HashMap<(Lane, Range), String>,
    calls: String,
    case_count: usize,
    /// The case that is being written, the label of its last block, and the values that may be used there.
    body: String,
    label: String,
    values: Vec<(String, Ty)>,
    name_count: usize,
}

impl Program {
    pub fn new(seed: u64) -> Program {
        Program {
            rng: Rng::with_seed(seed),
            text: String::new(),
            tables: HashMap::new(),
            calls: String::new(),
            case_count: 0,
            body: String::new(),
            label: String::new(),
            values: Vec::new(),
            name_count: 0,
        }
    }

    /// Each operation on each scalar type. Of that list, `share` picks one of `shares` equal parts.
    pub fn add_scalars(&mut self, share: usize, shares: usize) {
        let lanes = WIDTHS.map(Lane::Int).into_iter().chain(KINDS.map(Lane::Float));
        let pairs = lanes.flat_map(|lane| Operation::all_for(lane.scalar()).into_iter().map(move |op| (op, lane)));
        for (operation, lane) in pairs.skip(share).step_by(shares) {
            self.add_case(ROWS, |this| {
                let result = this.apply(operation, lane.scalar(), 0);
                this.observe(&result, lane.scalar());
            });
        }
    }

    /// Trees of a few operations on scalars or vectors.
    pub fn add_expressions(&mut self, count: usize) {
        for _ in 0..count {
            self.add_case(ROWS, |this| {
                let ty = this.any_type();
                let depth = this.pick(&[0, 0, 1, 2]);
                let result = this.expression(ty, depth);
                this.observe(&result, ty);
            });
        }
    }

    /// Loops, branches and calls, with more values alive than there are registers.
    pub fn add_flows(&mut self, count: usize) {
        for _ in 0..count {
            self.add_case(4, Program::flow);
        }
    }

    pub fn finish(self) -> String {
        let triple = "target triple = \"x86_64-unknown-linux-gnu\"";
        let layout = "target datalayout = \"e-m:e-i64:64-i128:128-f80:128-n8:16:32:64-S128\"";
        format!("{layout}\n{triple}\n{}{DRIVER}\ndefine i32 @main() {{\n{}  ret i32 0\n}}\n", self.text, self.calls)
    }

    fn add_case(&mut self, rows: u32, write: impl FnOnce(&mut Program)) {
        self.label = "entry".to_owned();
        self.values.clear();
        write(self);
        let number = self.case_count;
        self.case_count += 1;
        let body = std::mem::take(&mut self.body);
        let start = "entry:\n  %out = alloca [1024 x i8], align 16\n  %spare = alloca [1024 x i8], align 32";
        writeln!(self.text, "define void @case{number}(i64 %row) {{\n{start}\n{body}  ret void\n}}").unwrap();
        writeln!(self.calls, "  call void @try(i32 {number}, ptr @case{number}, i64 {rows})").unwrap();
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())]
    }

    fn name(&mut self, stem: &str) -> String {
        self.name_count += 1;
        format!("{stem}{}", self.name_count)
    }

    fn line(&mut self, code: String) {
        writeln!(self.body, "  {code}").unwrap();
    }

    fn define(&mut self, code: String) -> String {
        let name = self.name("%v");
        self.line(format!("{name} = {code}"));
        name
    }

    fn any_lane(&mut self) -> Lane {
        match self.rng.u8(..16) {
            0..9 => Lane::Int(self.pick(&[8, 16, 32, 32, 64, 64])),
            9..11 => Lane::Int(1),
            11 => Lane::Int(self.pick(&WIDTHS)),
            12..15 => Lane::Float(self.pick(&[FloatKind::Single, FloatKind::Double])),
            _ => Lane::Float(self.pick(&KINDS)),
        }
    }

    fn any_count(&mut self, lane: Lane) -> u32 {
        let is_common =
            matches!(lane, Lane::Int(1 | 8 | 16 | 32 | 64) | Lane::Float(FloatKind::Single | FloatKind::Double));
        let count = self.pick(&[1, 2, 2, 3, 4, 4, 4, 5, 6, 8, 8, 8, 12, 16, 16, 24, 32]);
        if is_common { count.min(1024 / lane.bits()) } else { count.min(4) }
    }

    fn any_type(&mut self) -> Ty {
        let lane = self.any_lane();
        Ty { lane, count: (self.rng.u8(..5) > 1).then(|| self.any_count(lane)) }
    }

    fn table(&mut self, lane: Lane, range: Range) -> String {
        if let Some(name) = self.tables.get(&(lane, range)) {
            return name.clone();
        }
        let name = self.name("@table");
        let entries: Vec<_> =
            (0..TABLE_LENGTH).map(|_| format!("{lane} {}", lane.sample(&mut self.rng, range))).collect();
        writeln!(self.text, "{name} = global [{TABLE_LENGTH} x {lane}] [{}], align 32", entries.join(", ")).unwrap();
        self.tables.insert((lane, range), name.clone());
        name
    }

    /// From a table.
    fn input(&mut self, ty: Ty, range: Range) -> String {
        let lane = ty.lane;
        // A vector of other lanes does not lie in memory as an array does.
        if ty.count.is_some() && !matches!(lane.bits(), 8 | 16 | 32 | 64 | 128) {
            return self.assemble(ty, |this| this.input(lane.scalar(), range));
        }
        let table = self.table(lane, range);
        let is_aligned = ty.count.is_some() && lane.bits() >= 32 && self.rng.bool();
        let stride = if is_aligned { 4 } else { self.rng.u32(1..4) };
        let offset = if is_aligned { 4 * self.rng.u32(..8) } else { self.rng.u32(..32) };
        let scaled = self.define(format!("mul i64 %row, {stride}"));
        let index = self.define(format!("add i64 {scaled}, {offset}"));
        let place = self.define(format!("getelementptr {lane}, ptr {table}, i64 {index}"));
        self.define(format!("load {ty}, ptr {place}, align {}", if is_aligned { 16 } else { 1 }))
    }

    fn assemble(&mut self, ty: Ty, mut make: impl FnMut(&mut Program) -> String) -> String {
        (0..ty.lanes()).fold("poison".to_owned(), |vector, index| {
            let lane = make(self);
            self.define(format!("insertelement {ty} {vector}, {} {lane}, i32 {index}", ty.lane))
        })
    }

    fn broadcast(&mut self, ty: Ty, lane: &str) -> String {
        let first = self.define(format!("insertelement {ty} poison, {} {lane}, i64 0", ty.lane));
        self.define(format!("shufflevector {ty} {first}, {ty} poison, {} zeroinitializer", ty.with(Lane::Int(32))))
    }

    /// A constant, an input or an earlier value, or the result of up to `depth` operations.
    fn operand(&mut self, ty: Ty, range: Range, depth: u32) -> String {
        let known: Vec<_> = self.values.iter().filter(|value| value.1 == ty).map(|value| value.0.clone()).collect();
        match (self.rng.u8(..16), ty.lane) {
            (0..2, lane) => ty.splat(lane.sample(&mut self.rng, range)),
            (2, lane) => ty.constant(|| lane.sample(&mut self.rng, range)),
            (3, lane) if ty.count.is_some() => {
                let lane = self.operand(lane.scalar(), range, 0);
                self.broadcast(ty, &lane)
            }
            (4..7, Lane::Int(bits)) => self.with_garbage(ty, bits, range),
            (7..12, _) if range == Range::Any && !known.is_empty() => known[self.rng.usize(..known.len())].clone(),
            (7..15, _) if range == Range::Any && depth > 0 => self.expression(ty, depth - 1),
            (7..10, Lane::Int(bits))
                if let Range::Below(limit) = range
                    && limit.ilog2() < bits =>
            {
                let any = self.operand(ty, Range::Any, depth);
                self.define(format!("and {ty} {any}, {}", ty.splat((1 << limit.ilog2()) - 1)))
            }
            _ => self.input(ty, range),
        }
    }

    /// A value whose register has other bits above its own.
    fn with_garbage(&mut self, ty: Ty, bits: u32, range: Range) -> String {
        let wide = match ty.count {
            None => ty.with(Lane::Int((bits + 1).next_multiple_of(64))),
            Some(_) if bits >= 64 => return self.input(ty, range),
            Some(_) => ty.with(Lane::Int((bits + 1).next_power_of_two().max(8))),
        };
        let mut whole = self.input(wide, Range::Any);
        if range != Range::Any {
            let value = self.input(ty, range);
            let low = self.define(format!("zext {ty} {value} to {wide}"));
            let high = self.define(format!("shl {wide} {whole}, {}", wide.splat(bits)));
            whole = self.define(format!("or {wide} {high}, {low}"));
        }
        self.define(format!("trunc {wide} {whole} to {ty}"))
    }

    fn expression(&mut self, ty: Ty, depth: u32) -> String {
        let operation = self.pick(&Operation::all_for(ty));
        let result = self.apply(operation, ty, depth);
        self.values.push((result.clone(), ty));
        result
    }

    /// The bits of a NaN are not defined.
    fn without_nan(&mut self, value: &str, ty: Ty) -> String {
        let Lane::Float(kind) = ty.lane else { return value.to_owned() };
        let is_nan = self.define(format!("fcmp uno {ty} {value}, {value}"));
        let other = ty.splat(Lane::Float(kind).sample(&mut self.rng, Range::FitsSigned(12)));
        self.define(format!("select {} {is_nan}, {ty} {other}, {ty} {value}", ty.mask()))
    }

    /// Adds a value to the checksum. An integer is often extended first, which relies on what is known of its register.
    fn observe(&mut self, value: &str, mut ty: Ty) {
        let mut value = self.without_nan(value, ty);
        if let Lane::Int(bits) = ty.lane
            && (bits % 8 != 0 || (ty.count.is_none() && self.rng.bool()))
        {
            let least = (bits + 1).next_power_of_two().max(8);
            let wide = ty.with(Lane::Int(least.max(self.pick(&[8, 32, 64]))));
            let extension = self.pick(&["zext", "zext", "sext"]);
            value = self.define(format!("{extension} {ty} {value} to {wide}"));
            ty = wide;
        }
        self.line(format!("store {ty} {value}, ptr %out, align 16"));
        self.line(format!("call void @mix(ptr %out, i64 {})", ty.bits() / 8));
    }
}
