//! The entries of global variables, with their addresses.

use gimli::constants::*;
use inbounds_ir::metadata_schema::dwarf::{OP_CONSTS, OP_CONSTU, OP_STACK_VALUE};
use inbounds_ir::{GlobalId, Linkage, Md, Sym, ThreadLocal};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::Writer;
use super::entries::{EntryId, Value};
use super::expression::{Expression, Operation, fragment_of, operations};
use super::fields::Node;
use crate::listing::Modifier;
use crate::object::{Field, Fixup};

/// An expression, and the global whose address it starts from.
type Piece = (Option<Md>, Option<GlobalId>);

impl Writer<'_, '_> {
    pub(super) fn add_globals(&mut self) {
        let m = self.m;
        let mut pieces: FxHashMap<Md, SmallVec<[Piece; 1]>> = FxHashMap::default();
        let mut add = |pair: Node, global: Option<GlobalId>| {
            let Some(variable) = pair.node(slot!("var")) else { return };
            let expression = pair.field(slot!("expr")).as_node();
            let is_constant =
                operations(m, expression).first().is_some_and(|first| matches!(first.code, OP_CONSTU | OP_CONSTS));
            let own = pieces.entry(variable.id).or_default();
            if global.is_some() || is_constant {
                own.push((expression, global.filter(|_| !is_constant)));
            }
        };
        for &id in m.globals() {
            let global = m.global(id);
            if global.as_variable().is_some()
                && !global.is_declaration()
                && global.linkage != Linkage::AvailableExternally
            {
                global
                    .metadata
                    .iter()
                    .filter(|entry| entry.0 == Sym::DBG)
                    .for_each(|entry| add(Node::new(m, entry.1), Some(id)));
            }
        }
        self.units.iter().flat_map(|unit| unit.node.nodes(slot!("globals"))).for_each(|pair| add(pair, None));
        for unit in 0..self.units.len() {
            for variable in self.units[unit].node.nodes(slot!("globals")).filter_map(|pair| pair.node(slot!("var"))) {
                let entry = self.entry(unit, variable);
                self.locate_global(entry, &pieces.remove(&variable.id).unwrap_or_default());
            }
        }
    }

    fn locate_global(&mut self, entry: EntryId, pieces: &[Piece]) {
        let m = self.m;
        if let &[(expression, None), ..] = pieces
            && fragment_of(m, expression).is_none()
            && let [Operation { code, arguments: [number, _] }, Operation { code: OP_STACK_VALUE, .. }] =
                operations(m, expression)[..]
        {
            let value = if code == OP_CONSTS { Value::Signed(number as i64) } else { Value::Unsigned(number) };
            return self.entries.set(entry, DW_AT_const_value, value);
        }
        let lowered: Vec<_> =
            pieces.iter().filter_map(|&piece| Some((fragment_of(m, piece.0), self.lower_piece(piece)?))).collect();
        if !lowered.is_empty() {
            let whole = Expression::of_pieces(lowered.iter().map(|(bits, piece)| (bits.clone(), piece)).collect());
            self.entries.set_expression(entry, DW_AT_location, whole);
        }
    }

    fn lower_piece(&self, (expression, global): Piece) -> Option<Expression> {
        let mut out = Expression::default();
        if let Some(id) = global {
            let is_thread_local = self.m.global(id).thread_local != ThreadLocal::No;
            let modifier = if is_thread_local { Modifier::DtpOff } else { Modifier::None };
            out.push(if is_thread_local { DW_OP_const8u } else { DW_OP_addr });
            out.fixups.push(Fixup {
                offset: 1,
                field: Field::Absolute(8),
                modifier,
                target: self.object.global(id),
                addend: 0,
            });
            out.bytes.extend([0; 8]);
            if is_thread_local {
                out.push(DW_OP_GNU_push_tls_address);
            }
        }
        out.push_operations(self.m, &operations(self.m, expression), &[])?;
        Some(out)
    }
}
