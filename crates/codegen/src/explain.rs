//! Machine code as text, with the instruction of the IR that each line comes from.

use inbounds_assembler::names::Names;
use inbounds_assembler::x86::print;
use inbounds_ir::{Field, Function, GlobalId, Module, NodeKind};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::listing::{Item, Listing};
use crate::{DEFAULT_TRIPLE, Refusal, Relocation, Settings, Watch, prepare, x86};

const LINE: usize = NodeKind::DILocation.slot("line");

pub struct CodeLine {
    pub text: String,
    pub is_label: bool,
    /// Counts the function's instructions in their order, from 0. `None` in the prologue.
    pub origin: Option<usize>,
}

/// The code of some functions of a valid module, as `llc -O2 -relocation-model=pic` makes it.
pub fn explain(
    m: &Module,
    wanted: &[GlobalId],
) -> Result<FxHashMap<GlobalId, Result<Vec<CodeLine>, Refusal>>, Refusal> {
    let mut copy = m.without_bodies();
    if copy.triple.is_empty() {
        copy.triple = DEFAULT_TRIPLE.to_owned();
    }
    inbounds_assembler::check_target(&copy)?;
    if m.layout.is_unknown {
        return Err(Refusal::new("a module whose data layout is unknown"));
    }
    m.definitions().for_each(|id| copy.function_info_mut(id).is_defined = false);
    for f in wanted.iter().filter_map(|&id| m.body(id)) {
        copy.set_body(Box::new(numbered(m, f)));
    }
    let settings = Settings { optimizes: true, relocation: Relocation::Pic, ..Settings::default() };
    let watch = Watch::default();
    prepare::run(&mut copy, &settings, &watch)?;
    let compile = |f: &Function| {
        let listing = x86::compile_function(&copy, f, &settings, &watch)?;
        Ok(lines(&copy, Names::new(&copy, f.id(), &settings), &listing))
    };
    Ok(wanted.iter().filter_map(|&id| Some((id, compile(copy.body(id)?)))).collect())
}

/// Every step keeps debug locations and none looks at them, so they can carry the number of each instruction.
fn numbered(m: &Module, original: &Function) -> Function {
    let mut f = original.clone();
    let mut fields = NodeKind::DILocation.default_fields();
    for (number, inst) in original.all_insts().enumerate() {
        fields[LINE] = Field::Int(number as u32);
        f.set_location(inst, Some(m.unique_node(NodeKind::DILocation, &fields)));
        f.drop_records(inst);
    }
    f
}

fn lines(m: &Module, names: Names, listing: &Listing) -> Vec<CodeLine> {
    let mut lines: Vec<CodeLine> = Vec::new();
    let mut origin = None;
    // What the allocator puts at the top of a block is for the instruction after it, and elsewhere for that before it.
    let mut block_start = None;
    for item in &listing.items {
        let mut text = String::new();
        match *item {
            Item::Instruction(ref instruction) => print::instruction(&mut text, names, instruction),
            Item::Assembly(index) => {
                text = String::from_utf8_lossy(&listing.assembly[index as usize].text).into_owned()
            }
            Item::Label(label) => {
                block_start = origin.and(block_start.or(Some(lines.len())));
                text = names.label(label);
            }
            Item::Location(location) => {
                origin = location.and_then(|node| m.field_u64(m.node(node).fields[LINE])).map(|number| number as usize);
                let start = block_start.take().unwrap_or(lines.len());
                let last_label = lines[start..].iter().rposition(|line| line.is_label).unwrap_or(0);
                lines[start + last_label..].iter_mut().for_each(|line| line.origin = origin);
                continue;
            }
            _ => continue,
        }
        lines.push(CodeLine { text, is_label: matches!(item, Item::Label(_)), origin });
    }
    let is_in_name = |c: char| c.is_ascii_alphanumeric() || "._".contains(c);
    let operands = lines.iter().filter(|line| !line.is_label).flat_map(|line| line.text.split(|c| !is_in_name(c)));
    let entered = (listing.tables.iter().flatten().copied())
        .chain(listing.block_addresses.iter().map(|entry| entry.1))
        .chain(listing.call_sites.iter().filter_map(|site| Some(site.pad?.0)));
    let used: FxHashSet<String> = operands.map(str::to_owned).chain(entered.map(|label| names.label(label))).collect();
    lines.retain(|line| !line.is_label || used.contains(&line.text));
    lines
}
