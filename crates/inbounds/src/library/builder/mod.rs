//! Adding instructions, whose types are checked at once.

mod calls;
mod debug;
mod exceptions;
mod memory;

pub use calls::Callee;
pub use exceptions::Clause;
use inbounds_ir::typing::{self, Typed};
use inbounds_ir::{self as ir, Opcode, Operation};

use super::error::require;
use super::{Block, Error, Keyword, Module, Predicate, Result, Type, Value};

/// Adds instructions at one place, from [`Module::at_end`] or [`Module::before`]. It folds nothing.
///
/// Types are checked here. Dominance, the edges of phis and missing terminators are left to [`Module::verify`].
#[derive(Debug)]
pub struct Builder<'a> {
    module: &'a mut Module,
    function: ir::GlobalId,
    block: ir::Block,
    before: Option<ir::Inst>,
    location: Option<ir::Md>,
}

/// # Building
impl Module {
    /// A builder that appends to a block.
    pub fn at_end(&mut self, block: Block) -> Result<Builder<'_>> {
        let function = self.check_block(block)?.id();
        let location = self.notes.locations.get(&function).copied();
        Ok(Builder { module: self, function, block: block.id, before: None, location })
    }

    /// A builder that inserts above an instruction, with the debug location of that.
    pub fn before(&mut self, instruction: Value) -> Result<Builder<'_>> {
        let (f, inst) = self.check_instruction(instruction)?;
        let (function, block, location) = (f.id(), f.block_of(inst), f.location(inst));
        Ok(Builder { module: self, function, block, before: Some(inst), location })
    }

    /// A builder that inserts at the top of a block, below its phis and its pad. Stack slots go there, in the entry.
    pub fn at_start(&mut self, block: Block) -> Result<Builder<'_>> {
        let f = self.check_block(block)?;
        let is_header = |opcode: Opcode| opcode == Opcode::Phi || opcode.is_eh_pad();
        let (function, before) = (f.id(), f.insts(block.id).find(|&inst| !is_header(f.opcode(inst))));
        Ok(Builder { module: self, function, block: block.id, before, location: None })
    }
}

fn unknown(what: &str, keyword: &str) -> Error {
    Error::new(format_args!("'{keyword}' is not {what}"))
}

impl Builder<'_> {
    /// The module, to make constants and to ask questions.
    pub fn module(&self) -> &Module {
        self.module
    }

    /// The block that it adds to.
    pub fn block(&self) -> Block {
        self.module.block_handle(self.function, self.block)
    }

    /// An operation such as `"add"`, `"lshr"` or `"fmul"`. [`Module::add_flag`] gives it flags.
    pub fn binary(&mut self, opcode: impl Keyword<super::Opcode>, left: Value, right: Value) -> Result<Value> {
        let opcode = opcode.keyword();
        let known = Opcode::from_name(opcode.as_bytes()).filter(|known| known.is_binary());
        let opcode = known.ok_or_else(|| unknown("a binary operation", opcode))?;
        let (ty, operands) = self.pair(left, right)?;
        let scalar = self.module.ir.scalar_type(ty);
        let applies = if opcode.is_int_binary() { scalar.is_int() } else { scalar.is_float() };
        require(applies, "the operation does not apply to this type")?;
        self.add(Operation::new(opcode, ty), &operands)
    }

    /// An `"fneg"` or a `"freeze"`.
    pub fn unary(&mut self, opcode: impl Keyword<super::Opcode>, value: Value) -> Result<Value> {
        let opcode = opcode.keyword();
        let known = Opcode::from_name(opcode.as_bytes()).filter(|known| matches!(known, Opcode::FNeg | Opcode::Freeze));
        let (opcode, (ty, value)) = (known.ok_or_else(|| unknown("a unary operation", opcode))?, self.operand(value)?);
        require(opcode == Opcode::Freeze || self.module.ir.scalar_type(ty).is_float(), "only a float can be negated")?;
        self.add(Operation::new(opcode, ty), &[value])
    }

    /// An `fcmp` of floats with a predicate such as `"olt"`, or else an `icmp` with one such as `"slt"`.
    pub fn compare(&mut self, predicate: impl Keyword<Predicate>, left: Value, right: Value) -> Result<Value> {
        let predicate = predicate.keyword();
        let ((ty, operands), m) = (self.pair(left, right)?, &self.module.ir);
        let (scalar, result) = (m.scalar_type(ty), m.with_scalar_type(ty, ir::Type::I1));
        require(scalar.is_int() || scalar.is_ptr() || scalar.is_float(), "this type cannot be compared")?;
        let operation = match scalar.is_float() {
            true => ir::FloatPredicate::from_name(predicate.as_bytes()).map(|known| Operation::fcmp(known, result)),
            false => ir::IntPredicate::from_name(predicate.as_bytes()).map(|known| Operation::icmp(known, result)),
        };
        self.add(operation.ok_or_else(|| unknown("a predicate for this type", predicate))?, &operands)
    }

    /// A conversion such as `"zext"` or `"sitofp"`.
    pub fn cast(&mut self, opcode: impl Keyword<super::Opcode>, value: Value, to: Type) -> Result<Value> {
        let opcode = opcode.keyword();
        let known = Opcode::from_name(opcode.as_bytes()).filter(|known| known.is_cast());
        let opcode = known.ok_or_else(|| unknown("a cast", opcode))?;
        let ((from, value), to) = (self.operand(value)?, self.module.check_sized(to)?);
        require(typing::is_valid_cast(&self.module.ir, opcode, from, to), "the cast does not apply to these types")?;
        self.add(Operation::new(opcode, to), &[value])
    }

    /// A `select` by an `i1`, or by a vector of them.
    pub fn select(&mut self, condition: Value, if_true: Value, if_false: Value) -> Result<Value> {
        let ((tested, condition), (ty, [a, b])) = (self.operand(condition)?, self.pair(if_true, if_false)?);
        let fits = tested == ir::Type::I1 || tested == self.module.ir.with_scalar_type(ty, ir::Type::I1);
        require(fits, "the condition must be i1, or a vector of that")?;
        self.add(Operation::new(Opcode::Select, ty), &[condition, a, b])
    }

    /// A member of a struct or an array, or a lane of a vector.
    pub fn extract(&mut self, whole: Value, index: u32) -> Result<Value> {
        let (ty, whole) = self.operand(whole)?;
        let (part, index) = self.part(ty, index)?;
        let opcode = if ty.is_vector() { Opcode::ExtractElement } else { Opcode::ExtractValue };
        self.add(Operation::new(opcode, part), &[whole, index])
    }

    /// A struct, an array or a vector with one part replaced.
    pub fn insert(&mut self, whole: Value, index: u32, part: Value) -> Result<Value> {
        let ((ty, whole), (given, part)) = (self.operand(whole)?, self.operand(part)?);
        let (wanted, index) = self.part(ty, index)?;
        require(given == wanted, "the part at this index has another type")?;
        let opcode = if ty.is_vector() { Opcode::InsertElement } else { Opcode::InsertValue };
        self.add(Operation::new(opcode, ty), &[whole, part, index])
    }

    /// A lane of a vector, by an index that need not be constant.
    pub fn extract_element(&mut self, vector: Value, index: Value) -> Result<Value> {
        self.add_vector_operation(Opcode::ExtractElement, &[self.operand(vector)?, self.operand(index)?])
    }

    /// A vector with one lane replaced, by an index that need not be constant.
    pub fn insert_element(&mut self, vector: Value, index: Value, lane: Value) -> Result<Value> {
        let operands = [self.operand(vector)?, self.operand(lane)?, self.operand(index)?];
        self.add_vector_operation(Opcode::InsertElement, &operands)
    }

    /// A `shufflevector`. The mask counts the lanes of `first` and then those of `second`, and `None` gives poison.
    pub fn shuffle(&mut self, first: Value, second: Value, mask: &[Option<u32>]) -> Result<Value> {
        let (first, second) = (self.operand(first)?, self.operand(second)?);
        require(!mask.is_empty(), "a mask needs a lane")?;
        let m = &self.module.ir;
        let lane = |lane: &Option<u32>| lane.map_or(m.poison(ir::Type::I32), |lane| m.int(ir::Type::I32, lane.into()));
        let lanes: Vec<_> = mask.iter().map(lane).collect();
        let is_scalable = first.0.is_scalable_vector();
        let ty = m.vector_type(ir::Type::I32, lanes.len() as u32, is_scalable);
        require(!is_scalable || lanes.iter().all(|&lane| lane == lanes[0]), "a scalable vector can only be splat")?;
        let mask = if is_scalable { m.splat(ty, lanes[0]) } else { m.aggregate(ty, &lanes) };
        self.add_vector_operation(Opcode::ShuffleVector, &[first, second, (ty, mask)])
    }

    fn add_vector_operation(&mut self, opcode: Opcode, operands: &[Typed]) -> Result<Value> {
        let ty = typing::vector_operation(&self.module.ir, opcode, operands).map_err(Error::new)?;
        self.add(Operation::new(opcode, ty), &operands.iter().map(|operand| operand.1).collect::<Vec<_>>())
    }

    /// A copy of an instruction of this function, with its operands, flags and metadata.
    pub fn copy(&mut self, instruction: Value) -> Result<Value> {
        let (f, inst) = self.module.check_instruction(instruction)?;
        require(f.id() == self.function, "the value belongs to another function")?;
        let (operation, operands) = (*f.operation(inst), f.operands(inst).to_vec());
        let (location, attachments) = (f.location(inst), f.attachments(inst));
        let copy = self.insert_here(operation, &operands)?;
        let f = self.module.body_mut(self.function)?;
        f.set_location(copy, location);
        f.set_attachments(copy, attachments);
        self.handle(copy)
    }

    /// Moves an instruction of this function here.
    pub fn take(&mut self, instruction: Value) -> Result<()> {
        let (f, inst) = self.module.check_instruction(instruction)?;
        require(f.id() == self.function, "the value belongs to another function")?;
        if self.before == Some(inst) || self.above()? == Some(inst) {
            return Ok(());
        }
        self.check_place(f.opcode(inst))?;
        let f = self.module.body_mut(self.function)?;
        match self.before {
            Some(before) => f.move_before(inst, before),
            None => f.move_to_end(inst, self.block),
        }
        Ok(())
    }

    /// A phi, which gets its values from [`Module::add_incoming`]. Phis come first in their block.
    pub fn phi(&mut self, ty: Type) -> Result<Value> {
        self.add(Operation::new(Opcode::Phi, self.module.check_sized(ty)?), &[])
    }

    /// An unconditional `br`.
    pub fn jump(&mut self, target: Block) -> Result<Value> {
        self.add(Operation::void(Opcode::Br), &[self.target(target)?])
    }

    /// A `br` by an `i1`.
    pub fn branch(&mut self, condition: Value, if_true: Block, if_false: Block) -> Result<Value> {
        let (ty, condition) = self.operand(condition)?;
        require(ty == ir::Type::I1, "the condition must be i1")?;
        self.add(Operation::void(Opcode::CondBr), &[condition, self.target(if_true)?, self.target(if_false)?])
    }

    /// A `switch` on an integer. Each case is a constant of its type.
    pub fn switch(&mut self, value: Value, default: Block, cases: &[(Value, Block)]) -> Result<Value> {
        let (ty, value) = self.operand(value)?;
        require(ty.is_int(), "a switch needs an integer")?;
        let (mut operands, mut seen) = (vec![value, self.target(default)?], std::collections::HashSet::new());
        for &(case, target) in cases {
            let (case_type, case) = self.operand(case)?;
            require(
                case_type == ty && self.module.ir.as_int(case).is_some(),
                "a case must be a constant of the value's type",
            )?;
            require(seen.insert(case), "two cases are equal")?;
            operands.extend([case, self.target(target)?]);
        }
        self.add(Operation::void(Opcode::Switch), &operands)
    }

    /// An `indirectbr` to a [block's address](Module::block_address), which is that of one of the targets.
    pub fn jump_indirect(&mut self, address: Value, targets: &[Block]) -> Result<Value> {
        self.add(Operation::void(Opcode::IndirectBr), &[vec![self.pointer(address)?], self.targets(targets)?].concat())
    }

    /// A `ret`, with `None` in a function whose result is `void`.
    pub fn ret(&mut self, value: Option<Value>) -> Result<Value> {
        let (value, m) = (value.map(|value| self.operand(value)).transpose()?, &self.module.ir);
        let result = m.signature(m.global(self.function).value_type).result;
        require(value.map_or(ir::Type::VOID, |value| value.0) == result, "the function returns another type")?;
        self.add(Operation::void(Opcode::Ret), value.map(|value| value.1).as_slice())
    }

    /// An `unreachable`.
    pub fn unreachable(&mut self) -> Result<Value> {
        self.add(Operation::void(Opcode::Unreachable), &[])
    }

    fn operand(&self, value: Value) -> Result<Typed> {
        self.module.check_operand(self.function, value)
    }

    fn argument(&self, value: Value) -> Result<Typed> {
        self.module.check_argument(self.function, value)
    }

    fn pair(&self, left: Value, right: Value) -> Result<(ir::Type, [ir::Value; 2])> {
        let (left, right) = (self.operand(left)?, self.operand(right)?);
        require(left.0 == right.0, "the two operands must have one type")?;
        Ok((left.0, [left.1, right.1]))
    }

    /// The type of a part, and its index as an operand.
    fn part(&self, whole: ir::Type, index: u32) -> Result<Typed> {
        let m = &self.module.ir;
        let part = m.member_type(whole, index.into()).filter(|_| Some(index.into()) < m.member_count(whole));
        let part = part.ok_or_else(|| Error::new("the value has no part at this index"))?;
        Ok((part, m.int(ir::Type::I32, index.into())))
    }

    fn pointer(&self, address: Value) -> Result<ir::Value> {
        let (ty, address) = self.operand(address)?;
        require(ty.is_ptr(), "the address must be a pointer").map(|()| address)
    }

    fn target(&self, block: Block) -> Result<ir::Value> {
        require(self.module.check_block(block)?.id() == self.function, "the block belongs to another function")?;
        Ok(block.id.into())
    }

    fn targets(&self, blocks: &[Block]) -> Result<Vec<ir::Value>> {
        blocks.iter().map(|&block| self.target(block)).collect()
    }

    fn above(&self) -> Result<Option<ir::Inst>> {
        let f = self.module.body(self.function)?;
        Ok(self.before.map_or(f.last_inst(self.block), |before| f.previous_inst(before)))
    }

    fn check_place(&self, opcode: Opcode) -> Result<()> {
        let (f, above) = (self.module.body(self.function)?, self.above()?);
        let is_phi = |inst| f.opcode(inst) == Opcode::Phi;
        require(above.is_none_or(|above| !f.opcode(above).is_terminator()), "the block has its terminator already")?;
        require(self.before.is_none() || !opcode.is_terminator(), "a terminator must end its block")?;
        let keeps_phis_first = match opcode {
            Opcode::Phi => above.is_none_or(is_phi),
            _ => !self.before.is_some_and(is_phi),
        };
        require(keeps_phis_first, "phis must come first in their block")
    }

    fn insert_here(&mut self, operation: Operation, operands: &[ir::Value]) -> Result<ir::Inst> {
        self.check_place(operation.opcode)?;
        let f = self.module.body_mut(self.function)?;
        Ok(match self.before {
            Some(before) => f.insert(before, operation, operands),
            None => f.append(self.block, operation, operands),
        })
    }

    fn add(&mut self, operation: Operation, operands: &[ir::Value]) -> Result<Value> {
        let inst = self.insert_here(operation, operands)?;
        let location =
            if operation.opcode.is_call_like() { self.location.or_else(|| self.nowhere()) } else { self.location };
        self.module.body_mut(self.function)?.set_location(inst, location);
        self.handle(inst)
    }

    fn handle(&self, inst: ir::Inst) -> Result<Value> {
        Ok(self.module.value_handle(self.module.body(self.function)?, inst))
    }

    /// Line 0 of a function with debug information, in which a call must have some location.
    fn nowhere(&self) -> Option<ir::Md> {
        let (m, kind) = (&self.module.ir, ir::NodeKind::DILocation);
        let scope = m.global(self.function).attachment(ir::Sym::DBG)?;
        let absent = |is_null| if is_null { ir::Field::Null } else { ir::Field::Int(0) };
        let mut fields: Vec<_> = kind.fields().iter().map(|field| absent(field.absent_is_null())).collect();
        fields[kind.slot("scope")] = ir::Field::Node(scope);
        Some(m.unique_node(kind, &fields))
    }
}
