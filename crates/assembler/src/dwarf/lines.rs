//! `.debug_line`

use gimli::constants::*;
use inbounds_ir::{Module, Sym};
use rustc_hash::FxHashMap;

use super::fields::Node;
use super::{Function, Line, Writer};
use crate::leb128::Leb128;
use crate::listing::Label;
use crate::object::{Address, Section, SectionId};

const LINE_BASE: i64 = -5;
const LINE_RANGE: u8 = 14;
/// How many operands each standard opcode has.
const OPERAND_COUNTS: [u8; 12] = [0, 1, 1, 1, 1, 0, 0, 0, 1, 0, 0, 1];
const OPCODE_BASE: u8 = OPERAND_COUNTS.len() as u8 + 1;

/// The files of one unit. Its own comes first.
pub struct Files<'a> {
    primary: Option<Node<'a>>,
    first_number: u64,
    /// The directory and the name.
    paths: Vec<[Sym; 2]>,
    numbers: FxHashMap<[Sym; 2], u64>,
}

fn path_of(file: Option<Node>) -> [Sym; 2] {
    [slot!("directory"), slot!("filename")].map(|slot| file.map_or(Sym::EMPTY, |file| file.text(slot)))
}

impl<'a> Files<'a> {
    pub fn new(primary: Option<Node<'a>>, is_version_5: bool) -> Files<'a> {
        let mut files =
            Files { primary, first_number: (!is_version_5).into(), paths: Vec::new(), numbers: FxHashMap::default() };
        files.number(primary);
        files
    }

    pub fn number(&mut self, file: Option<Node>) -> u64 {
        let path = path_of(file.or(self.primary));
        *self.numbers.entry(path).or_insert_with(|| {
            self.paths.push(path);
            self.first_number + self.paths.len() as u64 - 1
        })
    }

    fn write(&self, m: &Module, section: &mut Section, is_version_5: bool) {
        let mut directories = vec![self.paths[0][0]];
        let mut numbers = FxHashMap::from_iter([(Sym::EMPTY, 0), (directories[0], 0)]);
        for &[directory, _] in &self.paths {
            numbers.entry(directory).or_insert_with(|| {
                directories.push(directory);
                directories.len() as u64 - 1
            });
        }
        // Version 5 lists the unit's own directory as number 0, which version 4 implies.
        let path = [DW_LNCT_path.0 as u8, DW_FORM_string.0 as u8];
        if is_version_5 {
            section.bytes.extend([1].iter().chain(&path));
            section.bytes.push_uleb(directories.len() as u64);
        }
        directories[usize::from(!is_version_5)..].iter().for_each(|&directory| section.push_string(m.text(directory)));
        if is_version_5 {
            section
                .bytes
                .extend([2].iter().chain(&path).chain(&[DW_LNCT_directory_index.0 as u8, DW_FORM_udata.0 as u8]));
            section.bytes.push_uleb(self.paths.len() as u64);
        } else {
            section.bytes.push(0);
        }
        for &[directory, name] in &self.paths {
            section.push_string(if name.is_empty() { b"<stdin>" } else { m.text(name) });
            section.bytes.push_uleb(numbers[&directory]);
            // Neither its time nor its size is known.
            section.push_zeros(if is_version_5 { 0 } else { 2 });
        }
        section.push_zeros((!is_version_5).into());
    }
}

#[derive(Clone, Copy)]
struct Row {
    label: Label,
    file: u64,
    line: u64,
    column: u64,
    discriminator: u64,
    ends_prologue: bool,
}

impl Function {
    /// Each location with the code that has it. Code without one counts to the location before it.
    pub(super) fn spans<'a>(&self, m: &'a Module) -> Vec<(Node<'a>, [Label; 2])> {
        let mut spans: Vec<(Node, [Label; 2])> = Vec::with_capacity(self.lines.len());
        for &(label, line) in &self.lines {
            let Line::Location(Some(location)) = line else { continue };
            spans.pop_if(|last| self.code.distance(last.1[0], label) == Some(0));
            if let Some(last) = spans.last_mut() {
                last.1[1] = label;
            }
            spans.push((Node::new(m, location), [label, self.end]));
        }
        spans.pop_if(|last| self.code.distance(last.1[0], self.end) == Some(0));
        spans
    }
}

impl Writer<'_, '_> {
    pub(super) fn write_line_table(&mut self, unit: usize) -> Address {
        let functions = self.units[unit].functions.clone();
        let rows: Vec<_> = functions.iter().map(|function| self.rows(unit, function)).collect();
        let id = self.object.section_named(".debug_line");
        let section = &mut self.object[id];
        let address = section.here();
        let start = section.bytes.len();
        section.push_u32(0);
        section.bytes.extend_from_slice(if self.is_version_5 { &[5, 0, 8, 0] } else { &[4, 0] });
        let header = section.bytes.len();
        section.push_u32(0);
        section.bytes.extend([1, 1, 1, LINE_BASE as u8, LINE_RANGE, OPCODE_BASE].iter().chain(&OPERAND_COUNTS));
        self.units[unit].files.write(self.m, section, self.is_version_5);
        section.set_length(header);
        for (function, rows) in functions.into_iter().zip(rows) {
            self.write_sequence(id, function, &rows);
        }
        self.object[id].set_length(start);
        address
    }

    fn rows(&mut self, unit: usize, function: &Function) -> Vec<Row> {
        let files = &mut self.units[unit].files;
        let subprogram = Node::new(self.m, function.subprogram);
        let line =
            [slot!("scopeLine"), slot!("line")].map(|slot| subprogram.number(slot)).into_iter().find(|&line| line != 0);
        let file = files.number(subprogram.node(slot!("file")));
        let mut rows = vec![Row {
            label: function.start,
            file,
            line: line.unwrap_or(0),
            column: 0,
            discriminator: 0,
            ends_prologue: false,
        }];
        // A breakpoint on the function goes to the first line after the frame is set up and the arguments are stored.
        let mut prologue_end =
            function.lines.iter().find(|line| matches!(line.1, Line::PrologueEnd)).map(|line| line.0);
        for (location, [label, _]) in function.spans(self.m) {
            let Some(scope) = location.node(slot!("scope")) else { continue };
            let line = location.number(slot!("line"));
            let ends_prologue = prologue_end.take_if(|end| end.0 < label.0 && line != 0).is_some();
            let file = files.number(scope.node(slot!("file")));
            rows.push(Row {
                label,
                file,
                line,
                column: location.number(slot!("column")),
                discriminator: scope.number(slot!("discriminator")),
                ends_prologue,
            });
        }
        rows
    }

    /// Moves to a label, except for a distance that it returns.
    fn advance(&mut self, section: SectionId, function: &Function, from: Option<Label>, to: Label) -> u64 {
        from.and_then(|from| function.code.distance(from, to)).map_or_else(
            || {
                self.object[section].bytes.extend_from_slice(&[0, 9, DW_LNE_set_address.0]);
                function.code.push_address(self.object, section, to);
                0
            },
            u64::from,
        )
    }

    fn write_sequence(&mut self, section: SectionId, function: &Function, rows: &[Row]) {
        let mut state =
            Row { label: function.start, file: 1, line: 1, column: 0, discriminator: 0, ends_prologue: false };
        let mut is_statement = true;
        let mut statement = None;
        for (index, &row) in rows.iter().enumerate() {
            let mut distance = self.advance(section, function, (index > 0).then_some(state.label), row.label);
            let out = &mut self.object[section].bytes;
            for (opcode, old, new) in
                [(DW_LNS_set_file, state.file, row.file), (DW_LNS_set_column, state.column, row.column)]
            {
                if old != new {
                    out.push(opcode.0);
                    out.push_uleb(new);
                }
            }
            if row.discriminator != 0 {
                out.extend_from_slice(&[0, 2 + row.discriminator.ilog2() as u8 / 7, DW_LNE_set_discriminator.0]);
                out.push_uleb(row.discriminator);
            }
            let is_new_line = row.line != 0 && statement.replace((row.file, row.line)) != Some((row.file, row.line));
            if is_statement != (is_new_line || row.ends_prologue) {
                is_statement = !is_statement;
                out.push(DW_LNS_negate_stmt.0);
            }
            if row.ends_prologue {
                out.push(DW_LNS_set_prologue_end.0);
            }
            let mut step = row.line as i64 - state.line as i64;
            if !(LINE_BASE..LINE_BASE + i64::from(LINE_RANGE)).contains(&step) {
                out.push(DW_LNS_advance_line.0);
                out.push_sleb(std::mem::take(&mut step));
            }
            let special = (step - LINE_BASE) as u64 + u64::from(OPCODE_BASE);
            if special + distance * u64::from(LINE_RANGE) > 255 {
                out.push(DW_LNS_advance_pc.0);
                out.push_uleb(std::mem::take(&mut distance));
            }
            out.push((special + distance * u64::from(LINE_RANGE)) as u8);
            state = row;
        }
        let distance = self.advance(section, function, Some(state.label), function.end);
        let out = &mut self.object[section].bytes;
        out.push(DW_LNS_advance_pc.0);
        out.push_uleb(distance);
        out.extend_from_slice(&[0, 1, DW_LNE_end_sequence.0]);
    }
}
