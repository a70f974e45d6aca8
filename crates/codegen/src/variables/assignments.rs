//! Which value of the IR each variable of the source has, at each instruction.

use std::collections::BTreeSet;
use std::ops::Range;

use inbounds_assembler::fragment_of;
use inbounds_ir::{
    Block, DebugRecord, DomTree, Function, HandleMap, Inst, Md, Module, NodeKind, Opcode, RecordKind, Sym, Value,
};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::{SmallVec, smallvec};

use super::{Selected, SelectedValues};

/// The most variables and fragments that are followed at once.
const ACTIVE_LIMIT: usize = 512;
const INLINED_AT: usize = NodeKind::DILocation.slot("inlinedAt");

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Assignment {
    pub variable: Md,
    pub inlined_at: Option<Md>,
    pub expression: Option<Md>,
    pub values: SmallVec<[Value; 2]>,
    pub is_address: bool,
}

struct Numbered {
    assignment: Assignment,
    /// Counts the pairs of a variable and its call in the order in which they are met.
    variable: u32,
    bits: Range<u64>,
}

pub struct Assignments {
    /// Of the variables that stay in one place in the frame.
    pub lasting: Vec<Assignment>,
    /// The others, each only once. They go by their indices here.
    all: Vec<Numbered>,
    /// In the order of the code.
    sequence: Vec<u32>,
    /// How much of the sequence has happened at the start of a block, and when an instruction runs.
    starts: HandleMap<Block, u32>,
    positions: HandleMap<Inst, u32>,
    /// Those in force at the start of each block, sorted by their keys.
    entries: HandleMap<Block, Option<Vec<u32>>>,
}

fn inlined_at(m: &Module, location: Md) -> Option<Md> {
    m.node(location).fields[INLINED_AT].as_node()
}

fn assignment_of(m: &Module, f: &Function, record: &DebugRecord) -> Assignment {
    Assignment {
        variable: record.variable,
        inlined_at: inlined_at(m, record.location),
        expression: record.expression,
        values: record.values.iter().map(|&value| f.debug_stand_in(value)).collect(),
        is_address: record.kind == RecordKind::Declare,
    }
}

impl Assignments {
    pub fn new(m: &Module, f: &Function, values: &SelectedValues) -> Assignments {
        let dom = DomTree::new(f);
        let mut found = Assignments {
            lasting: Vec::new(),
            all: Vec::new(),
            sequence: Vec::new(),
            starts: f.block_map(0),
            positions: f.inst_map(0),
            entries: f.block_map(None),
        };
        let in_memory = found.find_lasting(m, f, values);
        let mut numbers = FxHashMap::default();
        let mut variables = FxHashMap::default();
        // For each inlined call, the rank of the last block that has code of it.
        let mut last_ranks = FxHashMap::default();
        for (rank, &block) in dom.reverse_postorder().iter().enumerate() {
            found.starts[block] = found.sequence.len() as u32;
            for inst in f.insts(block) {
                let mut location = f.location(inst);
                while let Some(call) = location.and_then(|location| inlined_at(m, location)) {
                    location = (last_ranks.insert(call, rank) != Some(rank)).then_some(call);
                }
                for (_, record) in f.records(inst).filter(|(_, record)| record.kind != RecordKind::Label) {
                    let assignment = assignment_of(m, f, record);
                    let key = (assignment.variable, assignment.inlined_at);
                    if in_memory.contains(&key) {
                        continue;
                    }
                    found.sequence.push(*numbers.entry(assignment).or_insert_with_key(|assignment| {
                        let count = variables.len() as u32;
                        let variable = *variables.entry(key).or_insert(count);
                        let bits = fragment_of(m, assignment.expression).unwrap_or(0..u64::MAX);
                        found.all.push(Numbered { assignment: assignment.clone(), variable, bits });
                        found.all.len() as u32 - 1
                    }));
                }
                found.positions[inst] = found.sequence.len() as u32;
            }
        }
        if !found.sequence.is_empty() {
            found.propagate(f, &dom, &last_ranks);
        }
        found
    }

    /// Returns the variables that live in the frame, whose values no record can be trusted to tell.
    fn find_lasting(&mut self, m: &Module, f: &Function, values: &SelectedValues) -> FxHashSet<(Md, Option<Md>)> {
        let is_in_frame = |value: Value| matches!(values.get(&f.debug_stand_in(value)), Some(Selected::Address(_)));
        let linked: FxHashMap<Md, Opcode> = f
            .insts_by_id()
            .filter_map(|inst| Some((f.attachment(m, inst, Sym::DI_ASSIGN_ID)?, f.opcode(inst))))
            .collect();
        let mut in_memory = FxHashSet::default();
        // Where a store has been removed, memory lags behind the variable.
        let mut lagging = FxHashSet::default();
        for (_, record) in f.blocks().flat_map(|block| f.insts(block)).flat_map(|inst| f.records(inst)) {
            let key = (record.variable, inlined_at(m, record.location));
            match record.kind {
                RecordKind::Declare if record.values.first().is_some_and(|&value| is_in_frame(value)) => {
                    in_memory.insert(key);
                    self.lasting.push(assignment_of(m, f, record));
                }
                RecordKind::Assign(assignment) if is_in_frame(assignment.address) => {
                    in_memory.insert(key);
                    let is_plain = m.node(assignment.address_expression).fields.is_empty();
                    match linked.get(&assignment.id) {
                        Some(Opcode::Alloca) if is_plain => {
                            let values = smallvec![f.debug_stand_in(assignment.address)];
                            self.lasting.push(Assignment { values, is_address: true, ..assignment_of(m, f, record) });
                        }
                        Some(_) => {}
                        None => _ = lagging.insert(key),
                    }
                }
                RecordKind::Assign(_) | RecordKind::Value => _ = lagging.insert(key),
                _ => {}
            }
        }
        self.lasting.retain(|assignment| !lagging.contains(&(assignment.variable, assignment.inlined_at)));
        in_memory
    }

    fn propagate(&mut self, f: &Function, dom: &DomTree, last_ranks: &FxHashMap<Md, usize>) {
        let order = dom.reverse_postorder();
        let last_rank = |numbered: &Numbered| match numbered.assignment.inlined_at {
            Some(call) => last_ranks.get(&call).copied().unwrap_or(0),
            None => usize::MAX,
        };
        let last_ranks: Vec<usize> = self.all.iter().map(last_rank).collect();
        let mut ranks = f.block_map(0);
        order.iter().enumerate().for_each(|(rank, &block)| ranks[block] = rank);
        self.entries[order[0]] = Some(Vec::new());
        let mut pending = BTreeSet::from([0]);
        while let Some(rank) = pending.pop_first() {
            let block = order[rank];
            let mut state = self.at_start(block).to_vec();
            self.between(self.starts[block], self.positions[f.terminator(block)])
                .iter()
                .for_each(|&id| self.apply(&mut state, id));
            for successor in f.successors(block) {
                let known = self.entries[successor].take();
                let mut common = known.clone().unwrap_or_else(|| state.clone());
                let arrives = |id: u32| {
                    state
                        .binary_search_by_key(&self.key(id), |&other| self.key(other))
                        .is_ok_and(|index| state[index] == id)
                };
                common.retain(|&id| last_ranks[id as usize] >= ranks[successor] && arrives(id));
                if known.is_none_or(|known| common.len() < known.len()) {
                    pending.insert(ranks[successor]);
                }
                self.entries[successor] = Some(common);
            }
        }
    }

    pub fn get(&self, id: u32) -> &Assignment {
        &self.all[id as usize].assignment
    }

    pub fn key(&self, id: u32) -> (u32, u64) {
        let numbered = &self.all[id as usize];
        (numbered.variable, numbered.bits.start)
    }

    pub fn at_start(&self, block: Block) -> &[u32] {
        self.entries[block].as_deref().unwrap_or_default()
    }

    /// The places in the sequence of the start of an instruction's block, and of the instruction.
    pub fn way_to(&self, f: &Function, inst: Inst) -> Range<u32> {
        self.starts[f.block_of(inst)]..self.positions[inst]
    }

    pub fn between(&self, from: u32, to: u32) -> &[u32] {
        &self.sequence[from as usize..to as usize]
    }

    /// Ends the assignments that `id` overlaps, and puts it in their place.
    pub fn apply(&self, state: &mut Vec<u32>, id: u32) {
        let Numbered { variable, ref bits, ref assignment } = self.all[id as usize];
        let start = state.partition_point(|&other| {
            (self.all[other as usize].variable, self.all[other as usize].bits.end) <= (variable, bits.start)
        });
        let end = state.partition_point(|&other| self.key(other) < (variable, bits.end)).max(start);
        let has_value = !assignment.values.iter().any(|value| value.is_undef_or_poison());
        let has_room = state.len() - (end - start) < ACTIVE_LIMIT;
        state.splice(start..end, (has_value && has_room && !bits.is_empty()).then_some(id));
    }
}
