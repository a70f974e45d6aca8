//! Keeping debug information true while the code changes.

use inbounds_analysis::pointer::Gep;
use inbounds_ir::{
    DebugRecord, Field, Function, GlobalId, Inst, Md, Module, NodeKind, Opcode, RecordId, RecordKind, Sym, Value,
};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

mod op {
    pub const DEREF: u64 = 0x06;
    pub const CONSTU: u64 = 0x10;
    pub const AND: u64 = 0x1a;
    pub const MINUS: u64 = 0x1c;
    pub const MUL: u64 = 0x1e;
    pub const OR: u64 = 0x21;
    pub const PLUS_UCONST: u64 = 0x23;
    pub const SHL: u64 = 0x24;
    pub const XOR: u64 = 0x27;
    pub const STACK_VALUE: u64 = 0x9f;
    pub const FRAGMENT: u64 = 0x1000;
    pub const CONVERT: u64 = 0x1001;
    pub const SIGNED: u64 = 5;
    pub const UNSIGNED: u64 = 7;
}

/// The longest expression that salvaging builds.
const EXPRESSION_LIMIT: usize = 64;
/// How many typedefs and qualifiers are followed to find a size.
const TYPE_DEPTH_LIMIT: usize = 64;
pub const INLINED_AT: usize = NodeKind::DILocation.slot("inlinedAt");

/// A location in the same scope, on no line in particular.
pub fn without_line(m: &Module, location: Md) -> Md {
    let mut fields = m.node(location).fields.clone();
    fields[const { NodeKind::DILocation.slot("line") }] = Field::Int(0);
    fields[const { NodeKind::DILocation.slot("column") }] = Field::Int(0);
    m.unique_node(NodeKind::DILocation, &fields)
}

/// A location for code that the source does not have, on the line where the function is declared.
pub fn start_location(m: &Module, function: GlobalId) -> Option<Md> {
    let subprogram = m.global(function).attachment(Sym::DBG)?;
    let mut fields = NodeKind::DILocation.default_fields();
    fields[const { NodeKind::DILocation.slot("line") }] =
        m.node(subprogram).fields[const { NodeKind::DISubprogram.slot("line") }];
    fields[const { NodeKind::DILocation.slot("scope") }] = Field::Node(subprogram);
    Some(m.unique_node(NodeKind::DILocation, &fields))
}

/// A place in the source.
pub struct SourcePlace {
    pub file: String,
    pub line: u64,
    pub column: u64,
}

impl std::fmt::Display for SourcePlace {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(out, "{}:{}:{}", self.file, self.line, self.column)
    }
}

pub fn describe_location(m: &Module, location: Md) -> Option<SourcePlace> {
    let field = |node: Md, name| Some(m.node(node).fields[m.node(node).kind.find_slot(name)?]);
    let file = field(field(location, "scope")?.as_node()?, "file")?.as_node()?;
    Some(SourcePlace {
        file: String::from_utf8_lossy(m.text(field(file, "filename")?.as_str()?)).into_owned(),
        line: m.field_u64(field(location, "line")?)?,
        column: m.field_u64(field(location, "column")?)?,
    })
}

/// A `DIExpression`, split into its parts.
#[derive(Default)]
struct Expression {
    steps: Vec<u64>,
    is_stack_value: bool,
    /// Offset and size in bits.
    fragment: Option<(u64, u64)>,
}

impl Expression {
    /// `None` for one with operations that are not understood here.
    fn read(m: &Module, node: Option<Md>) -> Option<Expression> {
        let numbers: Vec<u64> = m.node(node?).fields.iter().map(|&field| m.field_u64(field)).collect::<Option<_>>()?;
        let mut expression = Expression::default();
        let mut rest = &numbers[..];
        while let Some(&operator) = rest.first() {
            let len = match operator {
                op::DEREF | op::AND | op::MINUS | op::MUL | op::OR | op::SHL | op::XOR | op::STACK_VALUE => 1,
                op::CONSTU | op::PLUS_UCONST => 2,
                op::FRAGMENT | op::CONVERT => 3,
                _ => return None,
            };
            match *rest.split_off(..len)? {
                [op::STACK_VALUE] => expression.is_stack_value = true,
                [op::FRAGMENT, offset, size] => expression.fragment = Some((offset, size)),
                ref step => expression.steps.extend(step),
            }
        }
        Some(expression)
    }

    fn intern(&self, m: &Module) -> Md {
        let fragment = self.fragment.into_iter().flat_map(|(offset, size)| [op::FRAGMENT, offset, size]);
        let numbers = self.steps.iter().copied().chain(self.is_stack_value.then_some(op::STACK_VALUE)).chain(fragment);
        m.unique_node(NodeKind::DIExpression, &numbers.map(|number| m.int_field(number)).collect::<Vec<_>>())
    }
}

fn variable_bits(m: &Module, variable: Md) -> Option<u64> {
    use NodeKind::*;
    let mut ty = m.node(variable).fields.get(const { DILocalVariable.slot("type") })?.as_node()?;
    for _ in 0..TYPE_DEPTH_LIMIT {
        let node = m.node(ty);
        let (size, base) = match node.kind {
            DIBasicType => (const { DIBasicType.slot("size") }, None),
            DIDerivedType => (const { DIDerivedType.slot("size") }, Some(const { DIDerivedType.slot("baseType") })),
            DICompositeType => (const { DICompositeType.slot("size") }, None),
            _ => return None,
        };
        match m.field_u64(node.fields[size]) {
            Some(bits @ 1..) => return Some(bits),
            _ => ty = node.fields[base?].as_node()?,
        }
    }
    None
}

/// The `#dbg_declare`s of each `alloca`.
#[derive(Default)]
pub struct Declares(FxHashMap<Inst, SmallVec<[RecordId; 1]>>);

impl Declares {
    pub fn new(f: &Function) -> Declares {
        let mut declares = Declares::default();
        for (id, record) in f.insts_by_id().take_while(|_| f.has_debug_records()).flat_map(|inst| f.records(inst)) {
            if record.kind == RecordKind::Declare
                && let &[address] = &record.values[..]
                && let Some(alloca) = f.debug_stand_in(address).as_inst()
            {
                declares.0.entry(alloca).or_default().push(id);
            }
        }
        declares
    }

    /// Removes the declares of an `alloca` from the function.
    pub fn take(&mut self, f: &mut Function, alloca: Inst) -> Vec<DebugRecord> {
        self.0.remove(&alloca).into_iter().flatten().filter_map(|id| f.remove_record(id)).collect()
    }

    /// Declares that `part` holds the bytes `start..end` of the slot that `whole` describes.
    pub fn add_part(
        &mut self,
        m: &Module,
        f: &mut Function,
        whole: &DebugRecord,
        part: Inst,
        (start, end): (u64, u64),
    ) -> Option<()> {
        let mut expression = Expression::read(m, whole.expression).filter(|expression| expression.steps.is_empty())?;
        let bits = variable_bits(m, whole.variable)?;
        let (base, size) = expression.fragment.unwrap_or((0, bits));
        let start = start.checked_mul(8)?;
        let end = end.checked_mul(8)?.min(size);
        expression.fragment = Some((base + start, end.checked_sub(start).filter(|&size| size > 0)?))
            .filter(|&fragment| fragment != (0, bits));
        let record = DebugRecord {
            values: smallvec::smallvec![part.into()],
            expression: Some(expression.intern(m)),
            ..whole.clone()
        };
        self.0.entry(part).or_default().push(f.push_record_front(f.next_inst(part)?, record));
        Some(())
    }
}

/// The record which says that the slot of `declare` now holds `value`.
pub fn value_record(m: &Module, f: &Function, declare: &DebugRecord, value: Value) -> Option<DebugRecord> {
    let expression = Expression::read(m, declare.expression)?;
    let ty = f.type_of(m, value);
    let is_whole = match expression.steps[..] {
        [] => {
            let wanted = expression.fragment.map(|fragment| fragment.1).or_else(|| variable_bits(m, declare.variable));
            wanted.zip(m.alloc_size(ty)).is_none_or(|(wanted, size)| wanted <= 8 * size)
        }
        // The slot holds the variable's address.
        [op::DEREF] => true,
        _ => return None,
    };
    let values = smallvec::smallvec![if is_whole { value } else { m.poison(ty) }];
    Some(DebugRecord {
        kind: RecordKind::Value,
        values,
        location: without_line(m, declare.location),
        ..declare.clone()
    })
}

/// For records of code that no longer runs on a path of its own: above `to`, their variables become unknown.
pub fn move_records_as_unknown(m: &Module, f: &mut Function, from: Inst, to: Inst) {
    for id in f.records(from).map(|entry| entry.0).collect::<Vec<_>>() {
        let Some(mut record) = f.remove_record(id).filter(|record| record.kind != RecordKind::Label) else { continue };
        if record.kind != RecordKind::Declare {
            record
                .values
                .iter_mut()
                .filter(|value| value.as_node().is_none())
                .for_each(|value| *value = m.poison(f.type_of(m, *value)));
        }
        f.push_record_front(to, record);
    }
}

/// The operand of an erased instruction, and the steps that compute its result from that.
fn recomputation(m: &Module, f: &Function, inst: Inst) -> Option<(Value, SmallVec<[u64; 6]>)> {
    let operation = f.operation(inst);
    let operands = f.operands(inst);
    let add = |amount: i64| match amount {
        0.. => smallvec::smallvec![op::PLUS_UCONST, amount as u64],
        _ => smallvec::smallvec![op::CONSTU, amount.unsigned_abs(), op::MINUS],
    };
    let apply = |operator| Some(smallvec::smallvec![op::CONSTU, m.as_i64(operands[1])? as u64, operator]);
    let source = *operands.first()?;
    if !operation.ty.is_int() && !operation.ty.is_ptr() {
        return None;
    }
    let steps = match operation.opcode {
        Opcode::Gep => add(Gep::new(operation, operands).constant_offset(m, m.index_width(operation.ty))?),
        Opcode::Add => add(m.as_i64(operands[1])?),
        Opcode::Sub => add(m.as_i64(operands[1])?.checked_neg()?),
        Opcode::Mul => apply(op::MUL)?,
        Opcode::Shl => apply(op::SHL)?,
        Opcode::And => apply(op::AND)?,
        Opcode::Or => apply(op::OR)?,
        Opcode::Xor => apply(op::XOR)?,
        Opcode::ZExt | Opcode::SExt | Opcode::Trunc | Opcode::PtrToInt | Opcode::IntToPtr => {
            let from = m.bit_size(f.type_of(m, source))?;
            let to = m.bit_size(operation.ty)?;
            let sign = if operation.opcode == Opcode::SExt { op::SIGNED } else { op::UNSIGNED };
            if from == to {
                SmallVec::new()
            } else {
                smallvec::smallvec![op::CONVERT, from, sign, op::CONVERT, to, sign]
            }
        }
        _ => return None,
    };
    Some((source, steps))
}

/// Rewrites the records of erased values in terms of values that are left, where an expression can do that.
pub fn salvage(m: &Module, f: &mut Function) {
    if !f.has_debug_records() {
        return;
    }
    let erased = |f: &Function, value: Value| f.debug_stand_in(value).as_inst().filter(|&inst| !f.is_live(inst));
    let rewrite = |f: &Function, record: &DebugRecord| {
        if record.is_list {
            return None;
        }
        let &[mut value] = &record.values[..] else { return None };
        erased(f, value)?;
        let mut expression = Expression::read(m, record.expression)?;
        // Without `DW_OP_stack_value`, steps compute where the variable is.
        let is_location =
            record.kind == RecordKind::Declare || (!expression.steps.is_empty() && !expression.is_stack_value);
        for _ in 0..EXPRESSION_LIMIT {
            let Some(inst) = erased(f, value) else {
                expression.is_stack_value |= !is_location && !expression.steps.is_empty();
                return (expression.steps.len() <= EXPRESSION_LIMIT).then(|| (value, expression.intern(m)));
            };
            let steps;
            (value, steps) = recomputation(m, f, inst)?;
            expression.steps.splice(..0, steps);
        }
        None
    };
    let records = f.insts_by_id().flat_map(|inst| f.records(inst));
    for (id, (value, expression)) in
        records.filter_map(|(id, record)| Some((id, rewrite(f, record)?))).collect::<Vec<_>>()
    {
        if let Some(record) = f.record_mut(id) {
            record.values[0] = value;
            record.expression = Some(expression);
        }
    }
    (0..f.inst_capacity()).for_each(|index| drop_overridden(f, Inst::from_index(index)));
}

/// Of the values that one part of a variable gets with no code in between, only the last is ever seen.
fn drop_overridden(f: &mut Function, inst: Inst) {
    if !f.is_live(inst) || f.records(inst).nth(1).is_none() {
        return;
    }
    let mut last = FxHashMap::default();
    let values = f.records(inst).filter(|entry| entry.1.kind == RecordKind::Value);
    let overridden: Vec<RecordId> = values
        .filter_map(|(id, record)| last.insert((record.variable, record.expression, record.location), id))
        .collect();
    overridden.into_iter().for_each(|id| drop(f.remove_record(id)));
}

/// Makes the variables unknown that an instruction's result describes, before that result changes its meaning.
pub fn forget_value(m: &Module, f: &mut Function, inst: Inst) {
    salvage_or_forget(m, f, |_, value| value == inst);
}

/// Makes the variables unknown that only an erased instruction describes.
pub fn release_erased(m: &Module, f: &mut Function) {
    salvage_or_forget(m, f, |f, value| f.debug_stand_in(value).as_inst().is_some_and(|inst| !f.is_live(inst)));
}

/// Salvages what it can, and then puts poison in place of the records' operands that are lost.
fn salvage_or_forget(m: &Module, f: &mut Function, is_lost: impl Fn(&Function, Value) -> bool) {
    if !f.has_debug_records() {
        return;
    }
    salvage(m, f);
    let ids: Vec<_> = f.insts_by_id().flat_map(|inst| f.records(inst)).map(|(id, _)| id).collect();
    for id in ids {
        let Some(mut record) = f.record_mut(id).cloned() else { continue };
        for value in record.operands_mut().filter(|value| is_lost(f, **value)) {
            *value = m.poison(f.type_of(m, *value));
        }
        if let Some(place) = f.record_mut(id) {
            *place = record;
        }
    }
}
