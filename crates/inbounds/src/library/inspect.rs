//! Questions about a module. Lists are copies, so the module may change while one is walked.

use inbounds_ir as ir;
use inbounds_text::Printer;

use super::module::in_pool;
use super::{Block, Error, Function, Module, Opcode, Predicate, Result, Type, Value};

/// # Inspecting
impl Module {
    /// All functions in order, declarations included.
    pub fn functions(&self) -> Vec<Function> {
        self.ir.globals().iter().filter_map(|&id| self.as_function(id)).collect()
    }

    /// The function of this name, which is given without its `@`.
    pub fn function(&self, name: &str) -> Option<Function> {
        self.as_function(self.ir.lookup(self.ir.sym(name))?)
    }

    fn as_function(&self, id: ir::GlobalId) -> Option<Function> {
        self.ir.global(id).as_function().map(|_| self.function_handle(id))
    }

    /// The parameters of a function that has blocks.
    pub fn parameters(&self, function: Function) -> Result<Vec<Value>> {
        let f = self.body(self.check_function(function)?)?;
        Ok((0..f.arg_count()).map(|index| self.value_handle(f, ir::Value::arg(index))).collect())
    }

    /// The blocks in order, from the entry on. A declaration has none.
    pub fn blocks(&self, function: Function) -> Result<Vec<Block>> {
        let body = self.ir.body(self.check_function(function)?);
        Ok(body.into_iter().flat_map(|f| f.blocks()).map(|id| self.block_handle(function.id, id)).collect())
    }

    /// The blocks that the terminator of a block leads to, one for each edge.
    pub fn successors(&self, block: Block) -> Result<Vec<Block>> {
        let f = self.check_block(block)?;
        let terminator = f.last_inst(block.id).filter(|&last| f.opcode(last).is_terminator());
        let operands = terminator.map_or(&[][..], |last| f.operands(last));
        Ok(operands.iter().filter_map(|operand| operand.as_block()).map(|id| self.block_handle(f.id(), id)).collect())
    }

    /// The blocks that lead to a block, one for each edge.
    pub fn predecessors(&self, block: Block) -> Result<Vec<Block>> {
        let f = self.check_block(block)?;
        Ok(f.predecessors(block.id).map(|id| self.block_handle(f.id(), id)).collect())
    }

    /// The last instruction of a block, if that ends it.
    pub fn terminator(&self, block: Block) -> Result<Option<Value>> {
        let f = self.check_block(block)?;
        Ok(f.last_inst(block.id).filter(|&last| f.opcode(last).is_terminator()).map(|last| self.value_handle(f, last)))
    }

    /// The block that an instruction is in.
    pub fn block_of(&self, instruction: Value) -> Result<Block> {
        let (f, inst) = self.check_instruction(instruction)?;
        Ok(self.block_handle(f.id(), f.block_of(inst)))
    }

    /// The name of a block, which is empty if it is only numbered.
    pub fn block_name(&self, block: Block) -> Result<String> {
        Ok(String::from_utf8_lossy(self.check_block(block)?.name(block.id.into())).into_owned())
    }

    /// The same as [`Module::opcode`], as an enum.
    pub fn opcode_of(&self, value: Value) -> Result<Option<Opcode>> {
        self.opcode(value)?.map(str::parse).transpose()
    }

    /// The same as [`Module::predicate`], as an enum.
    pub fn predicate_of(&self, instruction: Value) -> Result<Option<Predicate>> {
        self.predicate(instruction)?.map(str::parse).transpose()
    }

    /// The type that is stated beside a pointer: that of a global, function or variable, the allocated type of an
    /// `alloca`, the source type of a `getelementptr`, or the function type of a call.
    pub fn stated_type(&self, value: impl Into<Value>) -> Result<Type> {
        let value = value.into();
        if value.id.as_global().is_some() {
            return Ok(self.type_handle(self.ir.global(self.check_global(value)?).value_type));
        }
        let (f, inst) = self.check_instruction(value)?;
        let operation = f.operation(inst);
        Ok(self.type_handle(match operation.opcode {
            ir::Opcode::Alloca | ir::Opcode::Gep => operation.element_type(),
            opcode if opcode.is_call_like() => self.ir.call_sig(operation.sig()).function_type,
            _ => return Err(Error::new("the instruction states no such type")),
        }))
    }

    pub(super) fn string(&self, text: ir::Sym) -> String {
        String::from_utf8_lossy(self.ir.text(text)).into_owned()
    }

    /// The instructions of a block, in order.
    pub fn instructions(&self, block: Block) -> Result<Vec<Value>> {
        let f = self.check_block(block)?;
        Ok(f.insts(block.id).map(|inst| self.value_handle(f, inst)).collect())
    }

    /// The keyword of an instruction, such as `"add"`. `None` for any other value.
    pub fn opcode(&self, value: Value) -> Result<Option<&'static str>> {
        Ok(self.check_value(value)?.zip(value.id.as_inst()).map(|(f, inst)| f.opcode(inst).name()))
    }

    /// The predicate of an `icmp` or an `fcmp`, such as `"slt"`. `None` for any other instruction.
    pub fn predicate(&self, instruction: Value) -> Result<Option<&'static str>> {
        let (f, inst) = self.check_instruction(instruction)?;
        Ok(match f.opcode(inst) {
            ir::Opcode::ICmp => Some(f.operation(inst).predicate().name()),
            ir::Opcode::FCmp => Some(f.operation(inst).float_predicate().name()),
            _ => None,
        })
    }

    /// The operands of an instruction in the order of the text, without blocks. A call's callee is the first, and
    /// the operands of its bundles are the last. An `alloca` always has its count.
    pub fn operands(&self, instruction: Value) -> Result<Vec<Value>> {
        let (f, inst) = self.check_instruction(instruction)?;
        let values = f.operands(inst).iter().filter(|operand| operand.as_block().is_none());
        Ok(values.map(|&operand| self.value_handle(f, operand)).collect())
    }

    /// The arguments of a `call`, an `invoke` or a `callbr`.
    pub fn arguments(&self, call: Value) -> Result<Vec<Value>> {
        let (f, inst) = self.check_instruction(call)?;
        let call = f.as_call(&self.ir, inst).ok_or_else(|| Error::new("the instruction is not a call"))?;
        Ok(call.args.iter().map(|&argument| self.value_handle(f, argument)).collect())
    }

    /// The values of a phi, each with the block that it comes from.
    pub fn incoming(&self, phi: Value) -> Result<Vec<(Value, Block)>> {
        let (f, inst) = self.check_phi(phi)?;
        Ok(f.incoming(inst).map(|(value, id)| (self.value_handle(f, value), self.block_handle(f.id(), id))).collect())
    }

    pub(super) fn check_phi(&self, phi: Value) -> Result<(&ir::Function, ir::Inst)> {
        let found = Some(self.check_instruction(phi)?).filter(|&(f, inst)| f.opcode(inst) == ir::Opcode::Phi);
        found.ok_or_else(|| Error::new("the instruction is not a phi"))
    }

    /// The function that an instruction calls directly, if it does.
    pub fn callee(&self, instruction: Value) -> Result<Option<Function>> {
        let (f, inst) = self.check_instruction(instruction)?;
        Ok(f.as_call(&self.ir, inst).and_then(|call| self.as_function(call.callee.as_global()?)))
    }

    /// The instructions that use a value directly, one for each use. For a constant or a global, it walks the module.
    pub fn users(&self, value: Value) -> Result<Vec<Value>> {
        let Some(f) = self.check_value(value)? else {
            let mut users = Vec::new();
            for f in self.ir.definitions().filter_map(|id| self.ir.body(id)) {
                for inst in f.all_insts() {
                    let uses = f.operands(inst).iter().filter(|&&operand| operand == value.id);
                    users.extend(uses.map(|_| self.value_handle(f, inst)));
                }
            }
            return Ok(users);
        };
        Ok(f.users(value.id).map(|user| self.value_handle(f, user)).collect())
    }

    /// The type of a value. An instruction without a result has `void`.
    pub fn type_of(&self, value: Value) -> Result<Type> {
        Ok(self.type_handle(match self.check_value(value)? {
            Some(f) => f.type_of(&self.ir, value.id),
            None => self.ir.constant_type(value.id),
        }))
    }

    /// The value of an integer constant, read as signed, if it is one and fits. `true` is thus -1.
    pub fn as_int(&self, value: Value) -> Result<Option<i64>> {
        self.check_value(value).map(|_| self.ir.as_i64(value.id))
    }

    /// The name without its `%` or `@`. It is empty for a constant, and for a value that is only numbered.
    pub fn name(&self, value: impl Into<Value>) -> Result<String> {
        let value = value.into();
        let name = match self.check_value(value)? {
            Some(f) => f.name(value.id),
            None => value.id.as_global().map_or(&[][..], |id| self.ir.name(id)),
        };
        Ok(String::from_utf8_lossy(name).into_owned())
    }

    /// An instruction as its line of text, or any other value as an operand. It is meant for messages: each call
    /// costs a walk of the module's declarations and of the value's function.
    pub fn describe(&self, value: Value) -> Result<String> {
        let f = self.check_value(value)?;
        in_pool(|| {
            let mut printer = Printer::new(&self.ir, f);
            Ok(match value.id.as_inst() {
                Some(inst) => printer.instruction(inst),
                None => printer.value(value.id),
            })
        })
    }

    /// A type as text.
    pub fn describe_type(&self, ty: Type) -> Result<String> {
        let ty = self.check_type(ty)?;
        in_pool(|| Ok(inbounds_text::type_to_string(&self.ir, ty)))
    }
}
