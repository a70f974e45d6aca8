//! Adds encoded units to the object, and finds the symbols for what they refer to.

use inbounds_ir::{Constant, GlobalId, Sym};
use object::elf::*;

use super::Builder;
use super::function::Encoded;
use crate::listing::{Label, Modifier, Reference, Target};
use crate::names::{Names, block_name, global_behind};
use crate::object::{Address, Code, Definition, Field, Object, SectionId, Sum, SymbolId};
use crate::unit::{Statement, Unit};
use crate::{Refusal, dwarf};

/// A unit with the places of its parts.
pub struct Placed<'a> {
    pub unit: &'a Unit,
    /// The section and the offset of each piece. Empty if the unit is printed, so that its labels go by name.
    starts: Vec<(SectionId, u64)>,
    names: Option<Names<'a>>,
    constants: Vec<Address>,
    tables: Vec<Address>,
}

impl Placed<'_> {
    pub fn address(&self, object: &mut Object, label: Label) -> Address {
        let spot = self.unit.spot(label);
        match (self.starts.get(spot.piece as usize), self.names) {
            (Some(&(section, start)), _) => Address(object[section].start, start as i64 + i64::from(spot.offset)),
            (None, Some(names)) => Address(object.named(object.m.sym(names.label(label))), 0),
            (None, None) => unreachable!("the module's assembly binds each label that it makes"),
        }
    }
}

impl Builder<'_> {
    pub(super) fn add_module_assembly(&mut self, unit: &Unit) -> Result<(), Refusal> {
        if let Some(text) = &mut self.text {
            if !self.m.inline_asm.is_empty() {
                // To LLVM, and so to rustc, the bare directive means what GNU as calls `noprefix`.
                let own =
                    String::from_utf8_lossy(&self.m.inline_asm).replace(".intel_syntax\n", ".intel_syntax noprefix\n");
                *text += &format!("\t.text\n{own}\n\t.att_syntax\n");
            }
            for fixup in unit.pieces.iter().flat_map(|piece| &piece.fixups) {
                if let Target::Named(name) = fixup.target {
                    let symbol = self.object.named(name);
                    self.object[symbol].is_used_in_text = true;
                }
            }
            return Ok(());
        }
        let starts = self.copy_pieces(unit)?;
        let placed = Placed { unit, starts, names: None, constants: Vec::new(), tables: Vec::new() };
        self.connect(&placed)?;
        unit.frames.iter().for_each(|frame| self.add_frame(&placed, frame, None));
        Ok(())
    }

    pub(super) fn add_function(&mut self, encoded: Encoded) -> Result<(), Refusal> {
        let id = encoded.id;
        let code = self.place_function(&encoded).map_err(|refusal| refusal.within(self.m.name(id)))?;
        if let Some(subprogram) = self.m.global(id).attachment(Sym::DBG) {
            let Encoded { start, end, lines, listing, .. } = encoded;
            self.described.push(dwarf::Function { subprogram, code, start, end, lines, variables: listing.variables });
        }
        Ok(())
    }

    fn place_function(&mut self, encoded: &Encoded) -> Result<Code, Refusal> {
        let Encoded { id, ref unit, ref listing, .. } = *encoded;
        let names = Names::new(self.m, id, self.shared.settings);
        let symbol = self.object.global(id);
        let mut placed =
            Placed { unit, starts: Vec::new(), names: Some(names), constants: Vec::new(), tables: Vec::new() };
        if let Some(text) = &mut self.text {
            text.push_str(&encoded.text);
            self.object.define(symbol, Definition::InText)?;
        } else {
            placed.starts = self.copy_pieces(unit)?;
            self.object.define(symbol, Definition::At(placed.starts[0].0, placed.starts[0].1))?;
            self.object[symbol].size = unit.spot(encoded.end).offset.into();
        }
        for (index, bytes) in listing.constants.iter().enumerate() {
            let address = self.pooled(bytes);
            placed.constants.push(self.name_in_text(address, names, Target::Constant(index as u32))?);
        }
        for (index, table) in listing.tables.iter().enumerate() {
            let address = self.add_jump_table(&placed, id, table);
            placed.tables.push(self.name_in_text(address, names, Target::Table(index as u32))?);
        }
        for &(name, label) in &listing.block_addresses {
            let symbol = self.block_symbol(id, name);
            self.object[symbol].definition = Definition::Equal(placed.address(&mut self.object, label).into());
        }
        self.connect(&placed)?;
        let code = match placed.starts.first() {
            Some(_) => Code::Encoded(
                placed.address(&mut self.object, encoded.start),
                unit.labels.iter().map(|spot| spot.offset).collect(),
            ),
            None => Code::Printed(id),
        };
        let handler = self.add_exception_table(&code, encoded)?;
        if self.text.is_none() {
            for (index, frame) in unit.frames.iter().enumerate() {
                self.add_frame(&placed, frame, handler.filter(|_| index == 0));
            }
        }
        Ok(code)
    }

    fn copy_pieces(&mut self, unit: &Unit) -> Result<Vec<(SectionId, u64)>, Refusal> {
        let mut starts = Vec::with_capacity(unit.pieces.len());
        for piece in &unit.pieces {
            let id = self.object.section(piece.section);
            let section = &mut self.object[id];
            starts.push((id, section.align_to(piece.align)));
            if section.spec.kind != SHT_NOBITS {
                section.bytes.extend_from_slice(&piece.bytes);
            } else if piece.fixups.is_empty() && piece.bytes.iter().all(|&byte| byte == 0) {
                section.push_zeros(piece.bytes.len() as u64);
            } else {
                return Err(Refusal::new("contents in a section that has none in the file"));
            }
        }
        Ok(starts)
    }

    /// Adds the unit's fixups and symbols. Of a printed unit, only the names that it uses must exist.
    fn connect(&mut self, placed: &Placed) -> Result<(), Refusal> {
        for (index, piece) in placed.unit.pieces.iter().enumerate() {
            for fixup in &piece.fixups {
                let Address(symbol, offset) =
                    self.locate(placed, Reference { target: fixup.target, modifier: fixup.modifier })?;
                if let Some(&(section, start)) = placed.starts.get(index) {
                    let mut fixup = fixup.moved(start as usize, symbol);
                    fixup.addend = fixup.addend.wrapping_add(offset);
                    self.object[section].fixups.push(fixup);
                } else {
                    self.object[symbol].is_used_in_text = true;
                }
            }
        }
        if self.text.is_none() {
            placed.unit.statements.iter().try_for_each(|&(name, statement)| self.apply(placed, name, statement))?;
        }
        Ok(())
    }

    fn locate(&mut self, placed: &Placed, reference: Reference) -> Result<Address, Refusal> {
        let symbol = match reference.target {
            Target::Named(name) => self.object.named(name),
            Target::Label(label) if placed.unit.is_bound(label) => return Ok(placed.address(&mut self.object, label)),
            Target::Label(_) => return Err(Refusal::new("a reference to a label that is not defined")),
            Target::Constant(index) => return Ok(placed.constants[index as usize]),
            Target::Table(index) => return Ok(placed.tables[index as usize]),
            Target::Value(value) => match (global_behind(self.m, value), placed.names, self.m.constant(value)) {
                (Some(id), Some(names), _) if names.bypasses_symbol(id, reference.modifier) => {
                    self.local_alias(id, names, reference)?
                }
                (Some(id), ..) => self.object.global(id),
                (.., Some(Constant::BlockAddress { function, label })) => self.block_symbol(function, label),
                _ => return Err(Refusal::new("this constant as an operand")),
            },
        };
        Ok(Address(symbol, 0))
    }

    fn local_alias(&mut self, id: GlobalId, names: Names, reference: Reference) -> Result<SymbolId, Refusal> {
        if let Some(&alias) = self.local_aliases.get(&id) {
            return Ok(alias);
        }
        let global = self.object.global(id);
        self.name_in_text(Address(global, 0), names, reference.target)?;
        let alias = self.object.anonymous(Definition::Equal(Sum::of(global)));
        self.local_aliases.insert(id, alias);
        Ok(alias)
    }

    /// Until its function says better, the address of a block that is gone is the function's.
    pub(super) fn block_symbol(&mut self, function: GlobalId, label: Sym) -> SymbolId {
        let symbol = self.object.named(self.m.sym(block_name(self.m, function, label)));
        if !self.object[symbol].is_defined() {
            self.object[symbol].definition = Definition::Equal(Sum::of(self.object.global(function)));
        }
        symbol
    }

    /// Defines the name by which printed code knows an address.
    fn name_in_text(&mut self, address: Address, names: Names, target: Target) -> Result<Address, Refusal> {
        if self.text.is_some() {
            let symbol = self.object.named(self.m.sym(names.target(Reference { target, modifier: Modifier::None })));
            self.object.define(symbol, Definition::Equal(address.into()))?;
        }
        Ok(address)
    }

    fn pooled(&mut self, bytes: &[u8]) -> Address {
        if let Some(&address) = self.pool.get(bytes) {
            return address;
        }
        let size = bytes.len().next_power_of_two().max(4);
        let section = self.object.section(self.shared.constant_section(size as u32));
        let offset = self.object[section].align_to(size as u64);
        self.object[section].bytes.extend_from_slice(bytes);
        self.object[section].push_zeros((size - bytes.len()) as u64);
        let address = Address(self.object.anonymous(Definition::At(section, offset)), 0);
        self.pool.insert(bytes.to_vec(), address);
        address
    }

    fn add_jump_table(&mut self, placed: &Placed, function: GlobalId, table: &[Label]) -> Address {
        let section = self.object.section(self.shared.companion_section(function, ".rodata"));
        self.object[section].align_to(4);
        let start = self.object[section].here();
        for (index, &label) in table.iter().enumerate() {
            let Address(symbol, offset) = placed.address(&mut self.object, label);
            self.object[section].push_address(Field::Relative(4), Address(symbol, offset + 4 * index as i64));
        }
        start
    }

    fn symbols_of(&mut self, placed: &Placed, sum: Sum<Target>) -> Result<Sum<SymbolId>, Refusal> {
        let mut term = |target: Option<Target>| match target {
            Some(target) => self.locate(placed, Reference { target, modifier: Modifier::None }).map(Sum::from),
            None => Ok(Sum::number(0)),
        };
        let total = term(sum.plus)?.add(term(sum.minus)?.negated());
        Ok(total.expect("one term of each sign").offset(sum.addend))
    }

    fn apply(&mut self, placed: &Placed, name: Sym, statement: Statement) -> Result<(), Refusal> {
        let symbol = self.object.named(name);
        match statement {
            Statement::Label(label) => {
                let spot = placed.unit.spot(label);
                let (section, start) = placed.starts[spot.piece as usize];
                self.object.define(symbol, Definition::At(section, start + u64::from(spot.offset)))?;
                if self.object[section].spec.flags & SHF_TLS != 0 {
                    self.object[symbol].kind = STT_TLS;
                }
            }
            Statement::Equal(sum) => {
                let definition = Definition::Equal(self.symbols_of(placed, sum)?);
                if !matches!(self.object[symbol].definition, Definition::Equal(_)) {
                    self.object.define(symbol, definition)?;
                }
                self.object[symbol].definition = definition;
            }
            Statement::Size(sum) => {
                let sum = self.symbols_of(placed, sum)?;
                let size = self.object.evaluate(sum)?.as_number();
                self.object[symbol].size =
                    size.ok_or_else(|| Refusal::new("a .size that is not known where it stands"))? as u64;
            }
            Statement::Binding(binding) => self.object[symbol].binding = Some(binding),
            Statement::Kind(_) if self.object[symbol].kind == STT_TLS => {}
            Statement::Kind(kind) => self.object[symbol].kind = kind,
            Statement::Visibility(visibility) => self.object[symbol].visibility = visibility,
            Statement::Common { size, align } => {
                self.object[symbol].size = size;
                self.object[symbol].kind = STT_OBJECT;
                if self.object[symbol].binding == Some(STB_LOCAL) {
                    let section = self.object.section_named(".bss");
                    let offset = self.object[section].align_to(align);
                    self.object[section].push_zeros(size);
                    return self.object.define(symbol, Definition::At(section, offset));
                }
                self.object[symbol].binding = Some(STB_GLOBAL);
                self.object.define(symbol, Definition::Common { align })?;
            }
            Statement::Version(versioned) => self.object.versions.push((symbol, versioned)),
        }
        Ok(())
    }
}
