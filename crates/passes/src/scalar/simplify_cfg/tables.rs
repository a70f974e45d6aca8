//! Switches that only choose values: those become `select`s, arithmetic, bit masks or tables.

use inbounds_analysis::call_graph::globals_in_constant;
use inbounds_analysis::interval::Interval;
use inbounds_ir::{
    Block, Flags, Function, Global, GlobalKind, Inst, Int, IntPredicate, Linkage, Module, Opcode, Operation, Type,
    UnnamedAddr, Value, Variable,
};
use inbounds_target::addresses::fits_constant_table;
use smallvec::SmallVec;

use super::Simplifier;
use super::unreachable::is_dead_end;
use crate::edit::Build;
use crate::edit::Builder;
use crate::edit::branches::set_weights;

const MIN_CASES: usize = 3;
const MAX_ENTRIES: u64 = 4096;
/// At least this many entries in a hundred must be cases.
const MIN_DENSITY: u64 = 40;
const MAX_TABLES: usize = 8;

type Results = SmallVec<[Value; 2]>;

/// What each edge of a switch brings to the phis of the block where they meet.
struct Choice {
    join: Block,
    /// The cases in signed order.
    cases: Vec<(Int, Results)>,
    default: Option<Results>,
}

impl Choice {
    fn of(m: &Module, f: &Function, switch: Inst) -> Option<Choice> {
        let block = f.block_of(switch);
        let arrival = |arm: Block| match f.jump_target(arm) {
            Some(join) if f.first_inst(arm) == f.last_inst(arm) => (join, arm),
            _ => (arm, block),
        };
        let join = arrival(f.cases(switch).next()?.1).0;
        if !f.has_phis(join) || f.phis(join).nth(MAX_TABLES).is_some() || join == block {
            return None;
        }
        let results = |arm: Block| {
            let (target, source) = if arm == join { (join, block) } else { arrival(arm) };
            (target == join).then(|| f.phis(join).map(|phi| f.incoming_value(phi, source)).collect::<Results>())
        };
        let cases =
            f.cases(switch).map(|(case, arm)| Some((m.as_int(case).filter(|case| case.width() <= 64)?, results(arm)?)));
        let mut cases: Vec<_> = cases.collect::<Option<_>>()?;
        cases.sort_by(|a, b| a.0.scmp(&b.0));
        Some(Choice { join, cases, default: results(f.default_target(switch)) })
    }
}

/// A way to compute the entry at an index without a table.
enum Formula {
    Same,
    /// The first entry, and this step for each further one.
    Linear(Int),
    /// Entries of `width` bits, side by side in one register.
    Packed {
        word: Type,
        width: u32,
    },
}

impl Formula {
    fn of(m: &Module, entries: &[Value], ty: Type) -> Option<Formula> {
        let is_all = |wanted: &dyn Fn(usize) -> Value| {
            entries.iter().enumerate().all(|(at, &entry)| entry.is_poison() || entry == wanted(at))
        };
        if is_all(&|_| entries[0]) {
            return Some(Formula::Same);
        }
        if let Some((start, next)) = m.as_int(entries[0]).zip(m.as_int(entries[1])) {
            let step = next.sub(&start);
            if is_all(&|at| m.const_int(step.mul(&Int::new(step.width(), at as u64)).add(&start))) {
                return Some(Formula::Linear(step));
            }
        }
        let width = ty.int_width()?;
        let bits = u64::from(width) * entries.len() as u64;
        let fitting = m.layout.native_int_widths.iter().filter(|&&native| (bits.max(32)..=64).contains(&native.into()));
        Some(Formula::Packed { word: Type::int(*fitting.min()?), width })
    }
}

/// Whether a constant can be part of a table that every thread reads.
fn fits_table(m: &Module, value: Value) -> bool {
    let ty = value.is_constant().then(|| m.constant_type(value));
    let mut is_fixed = ty.is_some_and(|ty| ty.is_int() || ty.is_float() || ty.is_ptr())
        && m.as_expr(value).is_none_or(|expr| expr.operation.opcode == Opcode::Gep);
    globals_in_constant(m, value, &mut Default::default(), &mut |id| is_fixed &= fits_constant_table(m, id));
    is_fixed
}

impl Simplifier<'_> {
    pub(super) fn replace_switch(&mut self, f: &mut Function, switch: Inst) -> bool {
        let is_computing_allowed = self.options.builds_tables || self.options.computes_switches;
        let by_values = Choice::of(self.m, f, switch).and_then(|choice| {
            self.choose_by_selects(f, switch, &choice)
                .or_else(|| is_computing_allowed.then(|| self.choose_by_tables(f, switch, &choice))?)
        });
        by_values.is_some()
            || (self.options.tests_ranges && self.branch_on_range(f, switch).is_some())
            || (self.options.forwards_switch_value && self.forward_tested_value(f, switch))
    }

    /// Where the empty arms of two or more cases hand a phi their own constants, they hand it the tested value. Those arms
    /// are then equal.
    fn forward_tested_value(&mut self, f: &mut Function, switch: Inst) -> bool {
        let mut repeats: Vec<(Inst, usize)> = Vec::new();
        for (case, arm) in f.cases(switch) {
            if f.has_one_use(arm) && f.jump_target(arm).is_some() && f.first_inst(arm) == f.last_inst(arm) {
                let entries = f.phi_uses(arm).map(|entry| (entry.user, f.operand_index(entry) - 1));
                repeats.extend(entries.filter(|&(phi, index)| f.operand(phi, index) == case));
            }
        }
        let Some(&(phi, _)) = repeats.first() else { return false };
        repeats.retain(|&(other, _)| other == phi);
        if repeats.len() < 2 || f.tested_value(switch).is_constant() {
            return false;
        }
        for (phi, index) in repeats {
            f.set_operand(phi, index, f.tested_value(switch));
        }
        true
    }

    /// Ends the switch's block with a branch or a jump, and gives the edge from `source` to `join` these values.
    fn reroute(
        &mut self,
        f: &mut Function,
        switch: Inst,
        operands: &[Value],
        (source, join): (Block, Block),
        values: &[Value],
    ) {
        let block = f.block_of(switch);
        let old: Vec<Block> = f.successors(block).collect();
        self.lose_edges(f, block);
        if let Some(default) = operands.get(2).and_then(|default| default.as_block()) {
            f.copy_incoming(default, block, block);
        }
        let kept: Vec<(Inst, Value)> = f.phis(join).zip(values.iter().copied()).collect();
        old.into_iter().for_each(|target| f.remove_incoming(target, block));
        kept.into_iter().for_each(|(phi, value)| f.add_incoming(phi, value, source));
        f.rewrite(switch, Operation::void(if operands.len() == 1 { Opcode::Br } else { Opcode::CondBr }), operands);
        set_weights(self.m, f, switch, None);
        self.touch(f, join);
    }

    /// For two cases and one phi.
    fn choose_by_selects(&mut self, f: &mut Function, switch: Inst, choice: &Choice) -> Option<()> {
        let m = self.m;
        let block = f.block_of(switch);
        let subject = f.tested_value(switch);
        let [(first, a), (second, b)] = &choice.cases[..] else { return None };
        let otherwise = choice.default.as_ref().filter(|default| default.len() == 1 && self.options.speculates)?[0];
        if ![a[0], b[0], otherwise].iter().all(|value| value.is_constant()) {
            return None;
        }
        let builder = &mut Builder::before(m, f, switch);
        let [is_first, is_second] =
            [first, second].map(|case| builder.compare(IntPredicate::Eq, subject, m.const_int(case.clone())));
        let value = if a == b {
            let is_either = builder.binary(Opcode::Or, is_first, is_second);
            builder.select(is_either, a[0], otherwise)
        } else {
            let rest = builder.select(is_second, b[0], otherwise);
            builder.select(is_first, a[0], rest)
        };
        self.reroute(f, switch, &[choice.join.into()], (block, choice.join), &[value]);
        Some(())
    }

    fn choose_by_tables(&mut self, f: &mut Function, switch: Inst, choice: &Choice) -> Option<()> {
        let m = self.m;
        let block = f.block_of(switch);
        let default = f.default_target(switch);
        let low = &choice.cases.first()?.0;
        let high = &choice.cases.last()?.0;
        let len = high.sub(low).to_u64()?.checked_add(1).filter(|&len| len <= MAX_ENTRIES)?;
        let count = choice.cases.len();
        let is_exhaustive =
            is_dead_end(f, default) || (len == choice.cases.len() as u64 && high.sub(low).is_all_ones());
        let attrs = m.function_attrs(m.function_info(f.id()).attrs);
        let is_allowed = attrs.string(m.sym("no-jump-tables")).is_none_or(|value| m.text(value) != b"true")
            && !m.name(f.id()).is_empty();
        if !is_allowed || count < MIN_CASES || 100 * (count as u64) < MIN_DENSITY * len {
            return None;
        }
        let phis: SmallVec<[Inst; 2]> = f.phis(choice.join).collect();
        let mut columns: Vec<Vec<Value>> = Vec::new();
        for (column, &phi) in phis.iter().enumerate() {
            let filler = if is_exhaustive {
                Some(m.poison(f.result_type(phi)))
            } else {
                choice.default.as_ref().map(|results| results[column])
            };
            let mut entries = vec![filler.unwrap_or(Value::NONE); len as usize];
            choice
                .cases
                .iter()
                .for_each(|(case, results)| entries[case.sub(low).low_word() as usize] = results[column]);
            if !(entries.iter().all(|&entry| entry == entries[0] && !entry.is_none())
                || entries.iter().all(|&entry| fits_table(m, entry)))
            {
                return None;
            }
            if !self.options.builds_tables && Formula::of(m, &entries, f.result_type(phi)).is_none() {
                return None;
            }
            columns.push(entries);
        }
        let builder = &mut Builder::before(m, f, switch);
        let index = builder.binary(Opcode::Sub, builder.f.tested_value(switch), m.const_int(low.clone()));
        let is_inside = builder.compare(IntPredicate::Ule, index, m.const_int(high.sub(low)));
        let lookup = self.new_block(f, f.next_block(block));
        f.set_name(lookup.into(), b"switch.lookup");
        let jump = f.append_jump(lookup, choice.join);
        f.set_location(jump, f.location(switch));
        let values: Vec<Value> =
            columns.iter().map(|entries| self.look_up(&mut Builder::before(m, f, jump), index, entries)).collect();
        let operands = [is_inside, lookup.into(), default.into()];
        self.reroute(
            f,
            switch,
            if is_exhaustive { &operands[1..2] } else { &operands },
            (lookup, choice.join),
            &values,
        );
        crate::edit::cleanup::erase_if_dead(m, f, is_inside);
        Some(())
    }

    fn look_up(&mut self, builder: &mut Builder, index: Value, entries: &[Value]) -> Value {
        let m = self.m;
        let ty = builder.ty(entries[0]);
        match Formula::of(m, entries, ty) {
            Some(Formula::Same) => return entries[0],
            Some(Formula::Linear(step)) => {
                let index = builder.resize(index, ty);
                let scaled = builder.binary(Opcode::Mul, index, m.const_int(step));
                return builder.binary(Opcode::Add, scaled, entries[0]);
            }
            Some(Formula::Packed { word, width }) => {
                let place = |(&entry, at): (&Value, u32)| m.as_u64(entry).unwrap_or(0) << (at * width);
                let packed = entries.iter().zip(0..).map(place).fold(0, |packed, bits| packed | bits);
                let index = builder.resize(index, word);
                let amount = builder.binary(Opcode::Mul, index, m.int(word, width.into()));
                let shifted = builder.binary(Opcode::LShr, m.int(word, packed as i64), amount);
                return builder.resize(shifted, ty);
            }
            None => {}
        }
        let array = m.array_type(ty, entries.len() as u64);
        let align = m.abi_align(ty).unwrap_or_default();
        // The function's name and a count of its own make the name the same on any number of threads.
        let names = std::iter::repeat_with(|| {
            *self.tables_made += 1;
            m.sym([b"switch.table.", m.name(builder.f.id()), format!(".{}", self.tables_made).as_bytes()].concat())
        });
        let name = { names }.find(|&name| m.lookup(name).is_none()).expect("an endless list of names");
        let variable =
            Variable { initializer: Some(m.aggregate(array, entries)), is_constant: true, ..Variable::default() };
        let table = m.request_global(name, || Global {
            linkage: Linkage::Private,
            unnamed_addr: UnnamedAddr::Global,
            dso_local: true,
            align: Some(align),
            address_space: m.layout.globals_address_space,
            ..Global::new(name, array, GlobalKind::Variable(variable))
        });
        let pointer = m.constant_type(table.into());
        let index = builder.resize(index, Type::int(m.index_width(pointer)));
        let entry = builder.insert(
            Operation::gep(array, pointer).with_flags(Flags::INBOUNDS),
            &[table.into(), m.zero(builder.ty(index)), index],
        );
        builder.load(ty, entry.into(), align).into()
    }

    /// A switch whose cases are one run of values with one target is a comparison.
    fn branch_on_range(&mut self, f: &mut Function, switch: Inst) -> Option<()> {
        let m = self.m;
        let block = f.block_of(switch);
        let target = f.cases(switch).next()?.1;
        if f.cases(switch).any(|(_, arm)| arm != target) {
            return None;
        }
        let cases = f.cases(switch).map(|(value, _)| m.as_int(value)?.to_i128());
        let cases: Vec<i128> = cases.collect::<Option<_>>()?;
        let low = *cases.iter().min()?;
        let high = *cases.iter().max()?;
        let subject = f.tested_value(switch);
        let width = f.type_of(m, subject).int_width()?;
        let span = Some(Interval::new(low as u128, high as u128, width).span())
            .filter(|&span| span == cases.len() as u128 - 1)?;
        let builder = &mut Builder::before(m, f, switch);
        let offset = builder.binary(Opcode::Add, subject, m.const_int(Int::from_i128(width, low).neg()));
        let is_inside = builder.compare(IntPredicate::Ule, offset, m.const_int(Int::from_u128(width, span)));
        let values: Vec<Value> = f.phis(target).map(|phi| f.incoming_value(phi, block)).collect();
        self.reroute(f, switch, &[is_inside, target.into(), f.default_target(switch).into()], (block, target), &values);
        Some(())
    }
}
