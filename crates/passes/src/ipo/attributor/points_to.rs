//! Where each pointer may point: into which objects and at which offsets, across calls and through memory.
//!
//! The order of instructions is ignored. A pointer that is `unknown` may point anywhere, but not into an object that
//! has not escaped: every flow that is not followed makes its objects escape.

use std::collections::VecDeque;

use inbounds_analysis::allocation::{Allocation, freed_pointer};
use inbounds_analysis::call_graph::globals_in_constant;
use inbounds_analysis::effects::{MemoryTransfer, is_hint, is_unordered};
use inbounds_analysis::pointer::Gep;
use inbounds_ir::{
    Access, AttrKind, Call, Captures, Function, GlobalId, HandleMap, HandleSet, Inst, MemoryKind, Module, Opcode,
    ThreadLocal, Type, Value,
};
use rustc_hash::{FxHashMap, FxHashSet};

use super::targets::{TARGET_LIMIT, Target, TargetTable, Targets, UNKNOWN};
use crate::ipo::program::{Program, Site, body, is_transparent};

/// Longer accesses count as being at an unknown offset.
pub const ACCESS_LIMIT: u64 = 64;

#[derive(Clone, Copy, PartialEq)]
pub enum Origin {
    Variable(GlobalId),
    Slot(Site),
    Heap(Site),
    /// Whatever a parameter of a function with unknown callers points to. Others can reach it too.
    Parameter(GlobalId, usize),
}

pub struct Object {
    pub origin: Origin,
    pub escapes: bool,
    pub address_observed: bool,
    pub may_be_freed: bool,
    /// How it is accessed at unknown offsets, or by code that is not followed.
    pub anywhere: Access,
    pub cells: Vec<usize>,
}

/// One pointer-sized part of an object, and the pointers that may be stored there.
#[derive(Default)]
pub struct Cell {
    pub contents: Targets,
    pub loads: Vec<Site>,
    /// Whether its bytes are read as something else than a pointer.
    leaks: bool,
}

pub struct PointsTo {
    pub objects: Vec<Object>,
    pub cells: Vec<Cell>,
    cell_index: FxHashMap<(usize, i64), usize>,
    values: TargetTable,
    variables: FxHashMap<GlobalId, usize>,
    null_is_valid: bool,
}

fn cell_size(m: &Module) -> i64 {
    m.layout.pointer_bits(0).div_ceil(8).into()
}

impl PointsTo {
    pub fn solve(m: &Module, program: &Program) -> PointsTo {
        let null_is_valid =
            m.definitions().any(|id| m.function_attrs(m.function_info(id).attrs).has(AttrKind::NullPointerIsValid));
        let found = PointsTo {
            objects: Vec::new(),
            cells: Vec::new(),
            cell_index: FxHashMap::default(),
            values: TargetTable::new(m),
            variables: FxHashMap::default(),
            null_is_valid,
        };
        let mut solver = Solver {
            m,
            program,
            found,
            pending: Worklist::new(m),
            escaping: Vec::new(),
            registered: FxHashSet::default(),
        };
        solver.add_objects();
        // Callers come first, so a parameter has most of its targets before anything depends on them.
        for f in program.functions().rev().map(|id| body(m, id)) {
            for inst in f.all_insts() {
                solver.pending.open(f, inst);
                solver.visit(f, inst);
            }
        }
        solver.drain();
        solver.found
    }

    /// For the result of a function, `value` is [`Value::NONE`].
    pub fn targets(&self, m: &Module, f: &Function, value: Value) -> Targets {
        if !value.is_constant() {
            return self.values.get(f, value).clone();
        }
        if value.is_undef_or_poison() || (value.is_zero() && m.constant_type(value) == Type::PTR && !self.null_is_valid)
        {
            return Targets::default();
        }
        self.variable_target(m, value).unwrap_or(UNKNOWN)
    }

    /// The cell that holds a whole pointer at this offset.
    pub fn pointer_cell(&self, m: &Module, object: usize, offset: i64) -> Option<usize> {
        if offset % cell_size(m) != 0 {
            return None;
        }
        self.cell_index.get(&(object, offset / cell_size(m))).copied()
    }

    fn variable_target(&self, m: &Module, constant: Value) -> Option<Targets> {
        match Gep::of_constant(m, constant) {
            Some(gep) if m.constant_type(constant).is_ptr() => Some(
                self.variable_target(m, gep.base)?
                    .moved(Some(gep.constant_offset(m, m.index_width(m.constant_type(constant)))?)),
            ),
            _ => Some(Targets::only(*self.variables.get(&constant.as_global()?)?)),
        }
    }
}

/// Instructions to look at again, each listed once.
struct Worklist {
    sites: VecDeque<Site>,
    /// For each function's instructions. One that the first sweep has not reached counts as listed.
    listed: HandleMap<GlobalId, HandleSet<Inst>>,
}

impl Worklist {
    fn new(m: &Module) -> Worklist {
        let mut listed = m.global_map(HandleSet::default());
        for id in m.definitions() {
            listed[id] = HandleSet::full(body(m, id).inst_capacity());
        }
        Worklist { sites: VecDeque::new(), listed }
    }

    fn open(&mut self, f: &Function, inst: Inst) {
        self.listed[f.id()].remove(inst);
    }

    fn extend(&mut self, sites: impl Iterator<Item = Site>) {
        self.sites.extend(sites.filter(|&(id, inst)| self.listed[id].insert(inst)));
    }

    fn pop(&mut self) -> Option<Site> {
        let (id, inst) = self.sites.pop_front()?;
        self.listed[id].remove(inst);
        Some((id, inst))
    }
}

struct Solver<'a> {
    m: &'a Module,
    program: &'a Program,
    found: PointsTo,
    pending: Worklist,
    escaping: Vec<usize>,
    /// The loads that are listed in the cell of a target.
    registered: FxHashSet<(Target, Site)>,
}

impl Solver<'_> {
    fn add_object(&mut self, origin: Origin) -> usize {
        let anywhere = Access::empty();
        self.found.objects.push(Object {
            origin,
            escapes: false,
            address_observed: false,
            may_be_freed: false,
            anywhere,
            cells: Vec::new(),
        });
        self.found.objects.len() - 1
    }

    fn add_objects(&mut self) {
        let m = self.m;
        for &id in m.globals().iter().filter(|&&id| {
            m.global(id).linkage.is_local()
                && m.global(id).section.is_empty()
                && m.global(id).thread_local == ThreadLocal::No
                && m.definitive_initializer(id).is_some()
        }) {
            let object = self.add_object(Origin::Variable(id));
            self.found.variables.insert(id, object);
        }
        m.globals().iter().flat_map(|&id| m.global(id).operands()).for_each(|constant| self.lose_constant(constant));
        for f in self.program.functions().map(|id| body(m, id)) {
            for index in (0..f.arg_count()).filter(|&index| f.type_of(m, Value::arg(index)).is_ptr()) {
                let attrs = m.param_attrs(m.function_info(f.id()).attrs, index);
                let targets = match is_transparent(m, f.id()) {
                    _ if attrs.passes_copy() => UNKNOWN,
                    true if self.program.is_closed(f.id()) => continue,
                    true => Targets::only(self.add_object(Origin::Parameter(f.id(), index))),
                    false => UNKNOWN,
                };
                self.found.values.add(f, Value::arg(index), &targets, &mut self.escaping);
            }
            for inst in f.insts_by_id() {
                let origin = if f.opcode(inst) == Opcode::Alloca {
                    Some(Origin::Slot((f.id(), inst)))
                } else {
                    Allocation::of(m, f, inst).map(|_| Origin::Heap((f.id(), inst)))
                };
                if let Some(object) = origin.map(|origin| self.add_object(origin)) {
                    self.found.values.add(f, inst.into(), &Targets::only(object), &mut self.escaping);
                }
            }
        }
    }

    fn drain(&mut self) {
        loop {
            if let Some(object) = self.escaping.pop() {
                if !std::mem::replace(&mut self.found.objects[object].escapes, true) {
                    self.touch_anywhere(object, Access::READ_WRITE);
                }
            } else if let Some((id, inst)) = self.pending.pop() {
                self.visit(body(self.m, id), inst);
            } else {
                return;
            }
        }
    }

    fn lose_constant(&mut self, constant: Value) {
        globals_in_constant(self.m, constant, &mut Default::default(), &mut |id| {
            self.escaping.extend(self.found.variables.get(&id))
        });
    }

    fn targets(&mut self, f: &Function, value: Value) -> Targets {
        let targets = self.found.targets(self.m, f, value);
        if value.may_have_parts() && targets.unknown {
            self.lose_constant(value);
        }
        targets
    }

    fn lose(&mut self, f: &Function, value: Value) {
        if value.is_constant() {
            self.lose_constant(value);
        } else if f.type_of(self.m, value).is_ptr() {
            self.escaping.extend(self.found.values.get(f, value).known.iter().map(|target| target.0));
        }
    }

    fn flow(&mut self, f: &Function, value: Value, targets: &Targets) {
        if !self.found.values.add(f, value, targets, &mut self.escaping) {
            return;
        }
        if value.is_none() {
            self.pending.extend(self.program.callers(f.id()).iter().copied());
        }
        self.pending.extend(f.users(value).map(|user| (f.id(), user)));
    }

    fn touch_anywhere(&mut self, object: usize, access: Access) {
        let new = access - self.found.objects[object].anywhere;
        self.found.objects[object].anywhere |= access;
        for index in 0..if new.is_empty() { 0 } else { self.found.objects[object].cells.len() } {
            self.touch_cell(self.found.objects[object].cells[index], new);
        }
    }

    /// An access that does not move one whole pointer.
    fn touch_cell(&mut self, cell: usize, access: Access) {
        if access.contains(Access::READ) && !std::mem::replace(&mut self.found.cells[cell].leaks, true) {
            self.escaping.extend(self.found.cells[cell].contents.known.iter().map(|target| target.0));
        }
        if access.contains(Access::WRITE) {
            self.store(cell, &UNKNOWN);
        }
    }

    fn store(&mut self, cell: usize, targets: &Targets) {
        let cell = &mut self.found.cells[cell];
        if cell.leaks {
            self.escaping.extend(targets.known.iter().map(|target| target.0));
        }
        if cell.contents.absorb(targets, &mut self.escaping) {
            self.pending.extend(cell.loads.iter().copied());
        }
    }

    fn cell(&mut self, object: usize, number: i64) -> usize {
        if let Some(&cell) = self.found.cell_index.get(&(object, number)) {
            return cell;
        }
        let cell = self.found.cells.len();
        self.found.cells.push(Cell::default());
        self.found.cell_index.insert((object, number), cell);
        self.found.objects[object].cells.push(cell);
        let from_outside = match self.found.objects[object].origin {
            Origin::Parameter(..) => Access::READ_WRITE,
            Origin::Variable(id)
                if !self
                    .m
                    .definitive_initializer(id)
                    .is_some_and(|value| value.is_zero() || value.is_undef_or_poison()) =>
            {
                Access::WRITE
            }
            _ if self.found.null_is_valid => Access::WRITE,
            _ => Access::empty(),
        };
        self.touch_cell(cell, from_outside | self.found.objects[object].anywhere);
        cell
    }

    /// Notes an access, and returns the cell if it is one of a whole pointer.
    fn touch(&mut self, (object, offset): Target, ty: Type, access: Access) -> Option<usize> {
        let unit = cell_size(self.m);
        let Some((offset, size)) = offset.zip(self.m.store_size(ty).filter(|&size| size <= ACCESS_LIMIT)) else {
            self.touch_anywhere(object, access);
            return None;
        };
        if ty == Type::PTR && offset % unit == 0 {
            return Some(self.cell(object, offset / unit));
        }
        for number in offset.div_euclid(unit)..=(offset + size as i64 - 1).div_euclid(unit) {
            let cell = self.cell(object, number);
            self.touch_cell(cell, access);
        }
        None
    }

    fn visit(&mut self, f: &Function, inst: Inst) {
        let m = self.m;
        let operation = f.operation(inst);
        let operands = f.operands(inst);
        let mut result = Targets::default();
        match operation.opcode {
            Opcode::Alloca => return self.lose(f, operands[0]),
            Opcode::Gep if operation.ty.is_ptr() => {
                operands[1..].iter().for_each(|&index| self.lose(f, index));
                result = self
                    .targets(f, operands[0])
                    .moved(Gep::new(operation, operands).constant_offset(m, m.index_width(operation.ty)));
            }
            Opcode::Phi | Opcode::Select if operation.ty.is_ptr() && operands.len() <= 4 * TARGET_LIMIT => {
                for &operand in operands {
                    if f.type_of(m, operand).is_ptr() {
                        _ = result.absorb(&self.targets(f, operand), &mut self.escaping)
                    } else {
                        self.lose(f, operand)
                    }
                }
            }
            Opcode::ICmp if operation.ty.is_int() && f.type_of(m, operands[0]).is_ptr() => {
                for &operand in operands {
                    self.targets(f, operand)
                        .known
                        .iter()
                        .for_each(|target| self.found.objects[target.0].address_observed = true);
                }
            }
            Opcode::Load if is_unordered(operation) => result = self.visit_load(f, inst),
            Opcode::Store if is_unordered(operation) => self.visit_store(f, operands[0], operands[1]),
            Opcode::Ret
                if self.program.is_closed(f.id())
                    && operands.first().is_some_and(|&value| f.type_of(m, value).is_ptr()) =>
            {
                let targets = self.targets(f, operands[0]);
                self.flow(f, Value::NONE, &targets);
            }
            _ => match f.as_call(m, inst) {
                Some(call) => result = self.visit_call(f, inst, &call),
                None => {
                    operands.iter().for_each(|&operand| self.lose(f, operand));
                    result = UNKNOWN;
                }
            },
        }
        if operation.ty.is_ptr() {
            self.flow(f, inst.into(), &result);
        }
    }

    fn visit_load(&mut self, f: &Function, load: Inst) -> Targets {
        let places = self.targets(f, f.address(load));
        let mut result = if places.unknown { UNKNOWN } else { Targets::default() };
        for &place in &places.known {
            match self.touch(place, f.result_type(load), Access::READ).map(|cell| &mut self.found.cells[cell]) {
                Some(cell) => {
                    if self.registered.insert((place, (f.id(), load))) {
                        cell.loads.push((f.id(), load));
                    }
                    result.absorb(&cell.contents, &mut self.escaping);
                }
                None => result.unknown = true,
            }
        }
        result
    }

    fn visit_store(&mut self, f: &Function, value: Value, pointer: Value) {
        let ty = f.type_of(self.m, value);
        let places = self.targets(f, pointer);
        let mut is_followed = !places.unknown && ty == Type::PTR;
        for &place in &places.known {
            match self.touch(place, ty, Access::WRITE) {
                Some(cell) => {
                    let targets = self.targets(f, value);
                    self.store(cell, &targets);
                }
                None => is_followed = false,
            }
        }
        if !is_followed {
            self.lose(f, value);
        }
    }

    fn visit_call(&mut self, f: &Function, inst: Inst, call: &Call) -> Targets {
        let m = self.m;
        if is_hint(m, f, inst) || freed_pointer(m, f, inst).is_some_and(|pointer| pointer.is_local()) {
            return Targets::default();
        }
        self.lose(f, call.callee);
        call.bundles().flat_map(|bundle| bundle.1).for_each(|&operand| self.lose(f, operand));
        let callee = call.target.filter(|&id| self.program.is_closed(id)).map(|id| body(m, id));
        let is_volatile = MemoryTransfer::of(m, f, inst).is_some_and(|transfer| transfer.is_volatile);
        for (index, &arg) in call.args.iter().enumerate() {
            let is_copied = call.param_attrs(index).iter().any(|set| set.passes_copy());
            let targets = if f.type_of(m, arg).is_ptr() { self.targets(f, arg) } else { Targets::default() };
            match callee.filter(|callee| index < callee.arg_count() && !is_copied && f.type_of(m, arg).is_ptr()) {
                Some(callee) => self.flow(callee, Value::arg(index), &targets),
                None if call.param_captures(index) == Captures::NONE
                    && f.type_of(m, arg).is_ptr()
                    && !is_volatile
                    && !call.param_has(index, AttrKind::Returned) =>
                {
                    let access = call.param_access(index) & call.memory().get(MemoryKind::Argument);
                    let may_free = access.contains(Access::WRITE)
                        && !call.has(AttrKind::NoFree)
                        && !call.param_has(index, AttrKind::NoFree);
                    for &(object, _) in &targets.known {
                        self.found.objects[object].may_be_freed |= may_free;
                        self.touch_anywhere(object, access);
                    }
                }
                None => self.lose(f, arg),
            }
        }
        match callee {
            Some(callee) => self.found.targets(m, callee, Value::NONE),
            None if Allocation::of(m, f, inst).is_some() => Targets::default(),
            None => UNKNOWN,
        }
    }
}
