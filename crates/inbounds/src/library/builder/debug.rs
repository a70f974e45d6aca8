//! Debug locations and debug records.

use inbounds_ir::{self as ir, NodeKind, RecordKind};

use super::Builder;
use crate::library::error::require;
use crate::library::{Metadata, Result, Value};

impl Builder<'_> {
    /// Gives the instructions that it adds from now on a [place in the source](crate::Module::debug_location), or none.
    /// If it appends, so do later builders that append to the same function.
    pub fn set_location(&mut self, location: Option<Metadata>) -> Result<()> {
        let location = location.map(|node| self.module.check_metadata(node)).transpose()?;
        location.map_or(Ok(()), |node| self.module.check_kind(node, NodeKind::DILocation))?;
        self.location = location;
        let locations = &mut self.module.notes.locations;
        match location {
            _ if self.before.is_some() => None,
            Some(location) => locations.insert(self.function, location),
            None => locations.remove(&self.function),
        };
        Ok(())
    }

    /// The place in the source of the instructions that it adds.
    pub fn location(&self) -> Option<Metadata> {
        self.location.map(|location| self.module.metadata_handle(location))
    }

    /// Says that a variable of the source lives at an address, such as a stack slot.
    pub fn declare(&mut self, variable: Metadata, address: Value, expression: Option<Metadata>) -> Result<()> {
        self.add_record(RecordKind::Declare, variable, self.pointer(address)?, expression)
    }

    /// Says that a variable of the source has a value from here on.
    pub fn bind(&mut self, variable: Metadata, value: Value, expression: Option<Metadata>) -> Result<()> {
        self.add_record(RecordKind::Value, variable, self.operand(value)?.1, expression)
    }

    fn add_record(
        &mut self,
        kind: RecordKind,
        variable: Metadata,
        value: ir::Value,
        expression: Option<Metadata>,
    ) -> Result<()> {
        self.check_place(ir::Opcode::Call)?;
        let module = &*self.module;
        module.check_kind(module.check_metadata(variable)?, NodeKind::DILocalVariable)?;
        let expression = module.check_metadata(expression.map_or_else(|| module.debug_expression(&[]), Ok)?)?;
        module.check_kind(expression, NodeKind::DIExpression)?;
        let place =
            [("scope", module.metadata_field(variable, "scope")?), ("line", module.metadata_field(variable, "line")?)];
        let record = ir::DebugRecord {
            kind,
            values: [value].into_iter().collect(),
            is_list: false,
            variable: module.check_metadata(variable)?,
            expression: Some(expression),
            location: module.check_metadata(module.debug_node("DILocation", &place)?)?,
        };
        require(self.nowhere().is_some(), "the function is not described")?;
        let f = self.module.body_mut(self.function)?;
        // A record hangs above an instruction. One that loses its instruction waits for the next that is appended.
        let holder =
            self.before.unwrap_or_else(|| f.append(self.block, ir::Operation::void(ir::Opcode::Unreachable), &[]));
        f.push_record(holder, record);
        if self.before.is_none() {
            f.erase(holder);
        }
        Ok(())
    }
}
