//! Adding instructions, whose types are checked at once.

use inbounds_ir::typing::{self, GepWalk, Typed};
use inbounds_ir::{self as ir, Opcode, Operation};

use super::error::require;
use super::{Block, Error, Function, Module, Result, Type, Value};

/// Adds instructions at one place, from [`Module::at_end`] or [`Module::before`]. It folds nothing.
///
/// Types are checked here. Dominance, the edges of phis and missing terminators are left to [`Module::verify`].
#[derive(Debug)]
pub struct Builder<'a> {
    module: &'a mut Module,
    function: ir::GlobalId,
    block: ir::Block,
    before: Option<ir::Inst>,
}

/// # Building
impl Module {
    /// A builder that appends to a block.
    pub fn at_end(&mut self, block: Block) -> Result<Builder<'_>> {
        let function = self.check_block(block)?.id();
        Ok(Builder { module: self, function, block: block.id, before: None })
    }

    /// A builder that inserts above an instruction, with the debug location of that.
    pub fn before(&mut self, instruction: Value) -> Result<Builder<'_>> {
        let (f, inst) = self.check_instruction(instruction)?;
        let (function, block) = (f.id(), f.block_of(inst));
        Ok(Builder { module: self, function, block, before: Some(inst) })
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

    /// An operation such as `"add"`, `"lshr"` or `"fmul"`. [`Module::set_flags`] gives it flags.
    pub fn binary(&mut self, opcode: &str, left: Value, right: Value) -> Result<Value> {
        let known = Opcode::from_name(opcode.as_bytes()).filter(|known| known.is_binary());
        let opcode = known.ok_or_else(|| unknown("a binary operation", opcode))?;
        let (ty, operands) = self.pair(left, right)?;
        let scalar = self.module.ir.scalar_type(ty);
        let applies = if opcode.is_int_binary() { scalar.is_int() } else { scalar.is_float() };
        require(applies, "the operation does not apply to this type")?;
        self.add(Operation::new(opcode, ty), &operands)
    }

    /// An `"fneg"` or a `"freeze"`.
    pub fn unary(&mut self, opcode: &str, value: Value) -> Result<Value> {
        let known = Opcode::from_name(opcode.as_bytes()).filter(|known| matches!(known, Opcode::FNeg | Opcode::Freeze));
        let (opcode, (ty, value)) = (known.ok_or_else(|| unknown("a unary operation", opcode))?, self.operand(value)?);
        require(opcode == Opcode::Freeze || self.module.ir.scalar_type(ty).is_float(), "only a float can be negated")?;
        self.add(Operation::new(opcode, ty), &[value])
    }

    /// An `fcmp` of floats with a predicate such as `"olt"`, or else an `icmp` with one such as `"slt"`.
    pub fn compare(&mut self, predicate: &str, left: Value, right: Value) -> Result<Value> {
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
    pub fn cast(&mut self, opcode: &str, value: Value, to: Type) -> Result<Value> {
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

    /// A stack slot. Passes turn those of the entry block into values.
    pub fn alloca(&mut self, ty: Type) -> Result<Value> {
        let (ty, m) = (self.module.check_sized(ty)?, &self.module.ir);
        let operation = Operation::alloca(ty, self.align(ty)?, ir::Type::ptr(m.layout.alloca_address_space));
        self.add(operation, &[m.int(ir::Type::I32, 1)])
    }

    /// A `load` from an address that is aligned for the type.
    pub fn load(&mut self, ty: Type, address: Value) -> Result<Value> {
        let ty = self.module.check_sized(ty)?;
        self.add(Operation::load(ty, self.align(ty)?), &[self.pointer(address)?])
    }

    /// A `store` to an address that is aligned for the value's type.
    pub fn store(&mut self, value: Value, address: Value) -> Result<Value> {
        let (ty, value) = self.operand(value)?;
        self.add(Operation::store(self.align(ty)?), &[value, self.pointer(address)?])
    }

    /// A `getelementptr`. The index of a struct's field is an `i32` constant.
    pub fn gep(&mut self, source: Type, base: Value, indices: &[Value]) -> Result<Value> {
        let (source, (ty, base), m) = (self.module.check_sized(source)?, self.operand(base)?, &self.module.ir);
        let (mut walk, mut operands) = (GepWalk::new(m, source, ty).map_err(Error::new)?, vec![base]);
        for &index in indices {
            let index = self.operand(index)?;
            walk.step(m, index).map_err(Error::new)?;
            operands.push(index.1);
        }
        self.add(Operation::gep(source, walk.finish(m)), &operands)
    }

    /// A direct call, with the callee's convention and the attributes of its parameters and result.
    pub fn call(&mut self, callee: Function, arguments: &[Value]) -> Result<Value> {
        let (id, m) = (self.module.check_function(callee)?, &self.module.ir);
        let (function_type, info) = (m.global(id).value_type, m.function_info(id));
        let signature = m.signature(function_type);
        let arguments = arguments.iter().map(|&argument| self.operand(argument)).collect::<Result<Vec<_>>>()?;
        let named = if signature.variadic { signature.params.len() } else { usize::MAX };
        let fits = arguments.iter().take(named).map(|argument| &argument.0).eq(&*signature.params);
        require(fits, "the arguments do not match the parameters")?;
        let attrs = m.edit_attr_list(info.attrs, |sets| sets.function = ir::AttrSet::EMPTY);
        let sig = ir::CallSig { attrs, convention: info.convention, ..ir::CallSig::plain(function_type) };
        let operation = Operation::call(Opcode::Call, m.intern_call_sig(sig), arguments.len(), signature.result);
        let operands: Vec<_> = std::iter::once(id.into()).chain(arguments.iter().map(|argument| argument.1)).collect();
        self.add(operation, &operands)
    }

    /// A call through a pointer, to a function of the C convention that takes just these arguments.
    pub fn call_indirect(&mut self, result: Type, address: Value, arguments: &[Value]) -> Result<Value> {
        let (result, m) = (self.module.check_result(result)?, &self.module.ir);
        let arguments = arguments.iter().map(|&argument| self.operand(argument)).collect::<Result<Vec<_>>>()?;
        let (params, values): (Vec<_>, Vec<_>) = arguments.into_iter().unzip();
        let sig = m.intern_call_sig(ir::CallSig::plain(m.function_type(result, &params, false)));
        self.add(
            Operation::call(Opcode::Call, sig, values.len(), result),
            &[vec![self.pointer(address)?], values].concat(),
        )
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

    fn align(&self, ty: ir::Type) -> Result<ir::Align> {
        self.module.ir.abi_align(ty).ok_or_else(|| Error::new("the type has no alignment"))
    }

    fn add(&mut self, operation: Operation, operands: &[ir::Value]) -> Result<Value> {
        let f = self.module.body_mut(self.function)?;
        let above = self.before.map_or(f.last_inst(self.block), |before| f.previous_inst(before));
        let is_phi = |inst| f.opcode(inst) == Opcode::Phi;
        require(above.is_none_or(|above| !f.opcode(above).is_terminator()), "the block has its terminator already")?;
        require(self.before.is_none() || !operation.opcode.is_terminator(), "a terminator must end its block")?;
        let keeps_phis_first = match operation.opcode {
            Opcode::Phi => above.is_none_or(is_phi),
            _ => !self.before.is_some_and(is_phi),
        };
        require(keeps_phis_first, "phis must come first in their block")?;
        let inst = match self.before {
            Some(before) => f.insert(before, operation, operands),
            None => f.append(self.block, operation, operands),
        };
        if operation.opcode == Opcode::Call && f.location(inst).is_none() {
            let location = self.nowhere();
            self.module.body_mut(self.function)?.set_location(inst, location);
        }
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
