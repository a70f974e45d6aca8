//! Random control flow.

use std::fmt::Write;

use inbounds_ir::FloatKind;

use super::Program;
use super::types::{Lane, Range, Ty};

impl Program {
    pub(super) fn flow(&mut self) {
        // With few types, values feed each other.
        let mut types: Vec<_> = (0..3).map(|_| self.any_type()).collect();
        types.extend([Lane::Int(32), Lane::Int(64), Lane::Float(FloatKind::Double)].map(Lane::scalar));
        for _ in 0..self.rng.u8(4..32) {
            let ty = self.pick(&types);
            let input = self.input(ty, Range::Any);
            self.values.push((input, ty));
        }
        self.statements(&types, 2);
        for (value, ty) in self.values.clone() {
            self.observe(&value, ty);
        }
    }

    fn start_block(&mut self, label: &str) {
        writeln!(self.body, "{label}:").unwrap();
        self.label = label.to_owned();
    }

    fn statements(&mut self, types: &[Ty], depth: u32) {
        for _ in 0..self.rng.u32(1..3 + 2 * depth) {
            match self.rng.u8(..8) {
                0..2 if depth > 0 => self.branches(types, depth - 1),
                2..4 if depth > 0 => self.counted_loop(types, depth - 1),
                4 => self.pass_values(),
                _ => {
                    let ty = self.pick(types);
                    self.expression(ty, 1);
                }
            }
        }
    }

    fn some_value(&mut self, ty: Ty) -> String {
        let known: Vec<_> = self.values.iter().filter(|value| value.1 == ty).collect();
        if known.is_empty() || self.rng.u8(..8) == 0 {
            return self.operand(ty, Range::Any, 0);
        }
        known[self.rng.usize(..known.len())].0.clone()
    }

    fn branches(&mut self, types: &[Ty], depth: u32) {
        let arms: Vec<_> = (0..self.pick(&[2, 2, 2, 5])).map(|_| self.name("arm")).collect();
        let join = self.name("join");
        if let [first, second] = &arms[..] {
            let condition = self.expression(Lane::Int(1).scalar(), 1);
            self.line(format!("br i1 {condition}, label %{first}, label %{second}"));
        } else {
            let ty = Lane::Int(self.pick(&[7, 8, 32, 64, 128])).scalar();
            let spread = self.pick(&[1, 1, 3, 5]);
            let value = self.operand(ty, Range::Below(12 * spread), 0);
            let cases: String =
                (0..12).map(|key| format!("{ty} {}, label %{} ", key * spread, arms[self.rng.usize(..5)])).collect();
            self.line(format!("switch {ty} {value}, label %{} [{cases}]", arms[0]));
        }
        let mut phis: Vec<_> = (0..self.rng.u8(..6)).map(|_| (self.pick(types), Vec::new())).collect();
        let outer = self.values.len();
        for arm in &arms {
            self.start_block(arm);
            if self.rng.u8(..4) > 0 {
                self.statements(types, depth);
            }
            for (ty, entries) in &mut phis {
                let value = self.some_value(*ty);
                entries.push(format!("[{value}, %{}]", self.label));
            }
            self.line(format!("br label %{join}"));
            self.values.truncate(outer);
        }
        self.start_block(&join);
        for (ty, entries) in phis {
            let phi = self.define(format!("phi {ty} {}", entries.join(", ")));
            self.values.push((phi, ty));
        }
    }

    fn counted_loop(&mut self, types: &[Ty], depth: u32) {
        let [header, latch, exit] = ["header", "latch", "exit"].map(|stem| self.name(stem));
        let carried: Vec<_> = (0..self.rng.u8(1..12)).map(|_| self.pick(types)).collect();
        let starts: Vec<_> = carried.iter().map(|&ty| self.some_value(ty)).collect();
        let before = self.label.clone();
        self.line(format!("br label %{header}"));
        self.start_block(&header);
        let phi_place = self.body.len();
        let phis: Vec<_> = carried.iter().map(|&ty| (self.name("%carried"), ty)).collect();
        self.values.extend(phis.clone());
        self.statements(types, depth);
        let mut text = format!("  %{header}.count = phi i32 [0, %{before}], [%{header}.next, %{latch}]\n");
        for ((phi, ty), start) in phis.iter().zip(starts) {
            let next = self.some_value(*ty);
            writeln!(text, "  {phi} = phi {ty} [{start}, %{before}], [{next}, %{latch}]").unwrap();
        }
        self.body.insert_str(phi_place, &text);
        self.line(format!("br label %{latch}"));
        self.start_block(&latch);
        self.line(format!("%{header}.next = add i32 %{header}.count, 1"));
        let is_last = self.define(format!("icmp eq i32 %{header}.next, 3"));
        self.line(format!("br i1 {is_last}, label %{exit}, label %{header}"));
        self.start_block(&exit);
    }

    /// Calls a function that returns some of its arguments, perhaps by way of a call in tail position.
    fn pass_values(&mut self) {
        let args: Vec<_> =
            (0..self.rng.u8(1..14)).map(|_| self.values[self.rng.usize(..self.values.len())].clone()).collect();
        let mut returned: Vec<_> = (0..self.rng.u8(1..5)).map(|_| self.rng.usize(..args.len())).collect();
        // A large result goes through memory, where vectors of odd lanes are refused.
        returned.retain(|&index| args[index].1.count.is_none() || args[index].1.lane.bits().is_multiple_of(8));
        let result =
            format!("{{{}}}", returned.iter().map(|&index| args[index].1.to_string()).collect::<Vec<_>>().join(", "));
        let convention = self.pick(&["ccc", "ccc", "fastcc", "coldcc", "preserve_mostcc"]);
        // Vectors of unusual shapes can be passed only where LLVM's code cannot be the other side.
        let is_unusual = args.iter().any(|(_, ty)| {
            ty.count.is_some_and(|count| !count.is_power_of_two() || !matches!(ty.lane.bits(), 8 | 16 | 32 | 64))
        });
        let convention = if is_unusual { "fastcc" } else { convention };
        let params: Vec<_> = args.iter().enumerate().map(|(index, arg)| format!("{} %a{index}", arg.1)).collect();
        let params = params.join(", ");
        let mut callee = self.name("@helper");
        writeln!(self.text, "define internal {convention} {result} {callee}({params}) {{").unwrap();
        let mut whole = "poison".to_owned();
        for (place, &index) in returned.iter().enumerate() {
            writeln!(self.text, "  %r{place} = insertvalue {result} {whole}, {} %a{index}, {place}", args[index].1)
                .unwrap();
            whole = format!("%r{place}");
        }
        writeln!(self.text, "  ret {result} {whole}\n}}").unwrap();
        if self.rng.bool() {
            let outer = self.name("@helper");
            let tail = if matches!(convention, "ccc" | "fastcc") { self.pick(&["tail", "musttail"]) } else { "tail" };
            let call = format!("%r = {tail} call {convention} {result} {callee}({params})");
            writeln!(
                self.text,
                "define internal {convention} {result} {outer}({params}) {{\n  {call}\n  ret {result} %r\n}}"
            )
            .unwrap();
            callee = outer;
        }
        let passed: Vec<_> = args.iter().map(|(value, ty)| format!("{ty} {value}")).collect();
        let whole = self.define(format!("call {convention} {result} {callee}({})", passed.join(", ")));
        for (place, index) in returned.into_iter().enumerate() {
            let member = self.define(format!("extractvalue {result} {whole}, {place}"));
            self.values.push((member, args[index].1));
        }
    }
}
