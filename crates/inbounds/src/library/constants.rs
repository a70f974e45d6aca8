//! Making constants, and reading them.

use inbounds_ir::typing::{self, GepWalk, Typed};
use inbounds_ir::{self as ir, Operation};

use super::error::require;
use super::{Block, Error, Keyword, Module, Opcode, Result, Type, Value};

/// Inline assembly, in the notation of the IR: `$0` is the first operand.
#[derive(Clone, PartialEq, Eq, Debug, Default)]
pub struct InlineAssembly {
    /// The instructions.
    pub text: String,
    /// The results, the arguments and what it clobbers, such as `"=r,r,~{memory}"`.
    pub constraints: String,
    /// Whether it stays even if its results are unused.
    pub has_side_effects: bool,
    /// Whether it needs the stack aligned as for a call.
    pub aligns_stack: bool,
    /// Whether it is in Intel's syntax, and not AT&T's.
    pub is_intel: bool,
    /// Whether it may throw.
    pub may_unwind: bool,
}

/// # Constants
impl Module {
    /// An integer constant: `value`, sign-extended or truncated to the type.
    pub fn const_int(&self, ty: Type, value: i64) -> Result<Value> {
        let ty = self.check_type(ty)?;
        require(ty.is_int(), "an integer constant needs an integer type")?;
        Ok(self.constant_handle(self.ir.int(ty, value)))
    }

    /// The constant of a float type that is nearest to `value`.
    pub fn const_float(&self, ty: Type, value: f64) -> Result<Value> {
        let kind =
            self.check_type(ty)?.float_kind().ok_or_else(|| Error::new("a float constant needs a float type"))?;
        Ok(self.constant_handle(self.ir.const_float(ir::Float::from_f64(kind, value))))
    }

    /// The constant whose bits are all zero, such as `null` or `zeroinitializer`.
    pub fn const_zero(&self, ty: Type) -> Result<Value> {
        Ok(self.constant_handle(self.ir.zero(self.check_sized(ty)?)))
    }

    /// An array of `i8`. No zero is added at its end.
    pub fn const_bytes(&self, bytes: &[u8]) -> Value {
        self.constant_handle(self.ir.bytes(bytes))
    }

    /// The poison of a type, which is what a struct or a vector is built up from.
    pub fn const_poison(&self, ty: Type) -> Result<Value> {
        Ok(self.constant_handle(self.ir.poison(self.check_sized(ty)?)))
    }

    /// A constant struct, array or vector, from all of its members.
    pub fn const_aggregate(&self, ty: Type, members: &[Value]) -> Result<Value> {
        let ty = self.check_sized(ty)?;
        let member = |(index, &member): (u64, &Value)| {
            let fits = Some(self.check_type(self.type_of(member)?)?) == self.ir.member_type(ty, index);
            require(
                fits && member.id.is_constant() && !self.is_assembly(member.id),
                "each member must be a constant of its place's type",
            )
            .map(|()| member.id)
        };
        let members = (0..).zip(members).map(member).collect::<Result<Vec<_>>>()?;
        require(self.ir.member_count(ty) == Some(members.len() as u64), "the type has another number of members")?;
        Ok(self.constant_handle(self.ir.aggregate(ty, &members)))
    }

    /// `true` or `false`.
    pub fn const_bool(&self, value: bool) -> Value {
        self.constant_handle(ir::Value::bool(value))
    }

    /// An integer constant of any width from its bytes, the least significant first, zero-extended or truncated.
    pub fn const_int_from_bytes(&self, ty: Type, bytes: &[u8]) -> Result<Value> {
        let width = ty.int_width().ok_or_else(|| Error::new("an integer constant needs an integer type"))?;
        let mut bytes = bytes.to_vec();
        bytes.resize(width.div_ceil(8) as usize, 0);
        Ok(self.constant_handle(self.ir.const_int(ir::Int::from_le_bytes(width, &bytes))))
    }

    /// The `undef` of a type. Poison serves better nearly everywhere.
    pub fn const_undef(&self, ty: Type) -> Result<Value> {
        Ok(self.constant_handle(self.ir.undef(self.check_sized(ty)?)))
    }

    /// The token `none`.
    pub fn const_none(&self) -> Value {
        self.constant_handle(self.ir.zero(ir::Type::TOKEN))
    }

    /// A vector, scalable or not, with one constant in every lane.
    pub fn const_splat(&self, ty: Type, lane: Value) -> Result<Value> {
        let (ty, (lane_type, lane)) = (self.check_type(ty)?, self.check_constant(lane)?);
        require(ty.is_vector() && self.ir.scalar_type(ty) == lane_type, "the type is not a vector of such lanes")?;
        Ok(self.constant_handle(self.ir.splat(ty, lane)))
    }

    /// A `getelementptr` of constants, such as the address of a field of a global.
    pub fn const_gep(&mut self, source: Type, base: Value, indices: &[Value]) -> Result<Value> {
        let operands = [&[base], indices].concat().into_iter().map(|it| self.check_constant(it));
        let (operation, operands) = self.address_operation(source, &operands.collect::<Result<Vec<_>>>()?)?;
        self.expression(operation, &operands)
    }

    /// A `trunc`, `ptrtoint`, `ptrtoaddr`, `inttoptr`, `bitcast` or `addrspacecast` of a constant.
    pub fn const_cast(&mut self, opcode: impl Keyword<Opcode>, value: Value, to: Type) -> Result<Value> {
        use ir::Opcode::*;
        let opcode = expression_opcode(opcode, &[Trunc, PtrToInt, PtrToAddr, IntToPtr, BitCast, AddrSpaceCast])?;
        let ((from, value), to) = (self.check_constant(value)?, self.check_sized(to)?);
        require(typing::is_valid_cast(&self.ir, opcode, from, to), "the cast does not apply to these types")?;
        self.expression(Operation::new(opcode, to), &[value])
    }

    /// An `add`, a `sub` or an `xor` of constants, such as the distance between two globals.
    pub fn const_binary(&mut self, opcode: impl Keyword<Opcode>, left: Value, right: Value) -> Result<Value> {
        let opcode = expression_opcode(opcode, &[ir::Opcode::Add, ir::Opcode::Sub, ir::Opcode::Xor])?;
        let ((ty, left), (other, right)) = (self.check_constant(left)?, self.check_constant(right)?);
        require(ty == other && self.ir.scalar_type(ty).is_int(), "the two operands must have one integer type")?;
        self.expression(Operation::new(opcode, ty), &[left, right])
    }

    fn expression(&mut self, operation: Operation, operands: &[ir::Value]) -> Result<Value> {
        // Aggregates nest no deeper than their types, and at most a vector is within an expression.
        let depths = &self.notes.constant_depths;
        let mut depth = 0;
        for &operand in operands {
            depth = depth.max(depths.get(&operand).copied().unwrap_or(0));
            self.ir.for_each_part(operand, |lane| depth = depth.max(depths.get(&lane).map_or(0, |depth| depth + 1)));
        }
        require(depth + 1 < inbounds_text::MAX_NESTING, "the constant is nested too deeply")?;
        let value = self.ir.const_expr(ir::ConstExpr { operation, operands: operands.into(), in_range: None });
        self.notes.constant_depths.insert(value, depth + 1);
        Ok(self.constant_handle(value))
    }

    /// `operands` are the base and the indices.
    pub(super) fn address_operation(&self, source: Type, operands: &[Typed]) -> Result<(Operation, Vec<ir::Value>)> {
        let (source, m) = (self.check_sized(source)?, &self.ir);
        let mut walk = GepWalk::new(m, source, operands[0].0).map_err(Error::new)?;
        operands[1..].iter().try_for_each(|&index| walk.step(m, index)).map_err(Error::new)?;
        Ok((Operation::gep(source, walk.finish(m)), operands.iter().map(|operand| operand.1).collect()))
    }

    /// The address of a block other than the entry, for [`Builder::jump_indirect`](super::Builder::jump_indirect).
    pub fn block_address(&mut self, block: Block) -> Result<Value> {
        let f = self.check_block(block)?;
        require(f.entry() != block.id, "the entry block has no address")?;
        let function = f.id();
        // No label that was read has a zero byte, and no other block has had this handle.
        let label = f.address_label(block.id).unwrap_or_else(|| self.ir.sym(format!("\0{block:?}")));
        self.body_mut(function)?.set_address_label(block.id, Some(label));
        let ty = self.ir.constant_type(function.into());
        Ok(self.constant_handle(self.ir.block_address(ty, function, label)))
    }

    /// A value that can only be called, as a [`Callee::Indirect`](super::Callee::Indirect).
    pub fn inline_assembly(&self, assembly: &InlineAssembly) -> Value {
        self.constant_handle(self.ir.inline_asm(ir::InlineAsm {
            text: self.ir.sym(&assembly.text),
            constraints: self.ir.sym(&assembly.constraints),
            side_effects: assembly.has_side_effects,
            align_stack: assembly.aligns_stack,
            intel_dialect: assembly.is_intel,
            can_unwind: assembly.may_unwind,
        }))
    }

    /// The inline assembly that a value is, if it is any.
    pub fn as_inline_assembly(&self, value: Value) -> Result<Option<InlineAssembly>> {
        self.check_value(value)?;
        let Some(ir::Constant::InlineAsm(assembly)) = self.ir.constant(value.id) else { return Ok(None) };
        Ok(Some(InlineAssembly {
            text: self.string(assembly.text),
            constraints: self.string(assembly.constraints),
            has_side_effects: assembly.side_effects,
            aligns_stack: assembly.align_stack,
            is_intel: assembly.intel_dialect,
            may_unwind: assembly.can_unwind,
        }))
    }

    /// Whether a value is a constant. The address of a global is one.
    pub fn is_constant(&self, value: Value) -> Result<bool> {
        self.check_value(value).map(|_| value.id.is_constant())
    }

    /// The value of an integer constant, read as unsigned, if it is one and fits.
    pub fn as_unsigned(&self, value: Value) -> Result<Option<u128>> {
        self.check_value(value).map(|_| self.ir.as_int(value.id)?.to_u128())
    }

    /// The `f64` that is nearest to a float constant.
    pub fn as_float(&self, value: Value) -> Result<Option<f64>> {
        self.check_value(value).map(|_| self.ir.as_float(value.id).map(ir::Float::to_f64))
    }

    /// A member of a constant struct, array or vector, if it is known.
    pub fn member(&self, constant: Value, index: u64) -> Result<Option<Value>> {
        let (_, constant) = self.check_constant(constant)?;
        Ok(self.ir.member(constant, index).map(|member| self.constant_handle(member)))
    }

    /// The opcode and the operands of a constant expression.
    pub fn as_expression(&self, value: Value) -> Result<Option<(Opcode, Vec<Value>)>> {
        self.check_value(value)?;
        let Some(expression) = self.ir.as_expr(value.id) else { return Ok(None) };
        let operands = expression.operands.iter().map(|&operand| self.constant_handle(operand)).collect();
        Ok(Some((expression.operation.opcode.name().parse()?, operands)))
    }
}

fn expression_opcode(keyword: impl Keyword<Opcode>, allowed: &[ir::Opcode]) -> Result<ir::Opcode> {
    let keyword = keyword.keyword();
    let opcode = allowed.iter().copied().find(|opcode| opcode.name() == keyword);
    opcode.ok_or_else(|| Error::new(format_args!("'{keyword}' makes no such constant")))
}
