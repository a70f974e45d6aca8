//! The module's metadata: its strings, then its constants, then its nodes.

use inbounds_ir::{Md, Sym};

use super::nodes::encode;
use super::plan::Plan;
use super::stream::Writer;
use crate::codes::{block, metadata::*};

pub fn push_attachments(plan: &Plan, entries: &[(Sym, Md)], ops: &mut Vec<u64>) {
    ops.extend(entries.iter().flat_map(|&(kind, node)| [plan.metadata_kinds.id(kind), plan.metadata.id(node)]));
}

pub fn write(plan: &Plan, out: &mut Writer) {
    let (m, graph, mut ops) = (plan.m, &plan.metadata, Vec::new());
    out.block(block::METADATA_KINDS, |out| {
        (0..).zip(&plan.metadata_kinds.items).for_each(|(id, &kind)| out.text(KIND, &[id], m.text(kind)));
    });
    out.block(block::METADATA, |out| {
        if graph.strings.count() > 0 {
            let (texts, mut lengths) = (graph.strings.items.iter().map(|&text| m.text(text)), Writer::default());
            texts.clone().for_each(|text| lengths.variable(text.len() as u64, 6));
            let mut blob = lengths.into_bytes();
            let offset = blob.len() as u64;
            texts.for_each(|text| blob.extend_from_slice(text));
            out.blob(&[graph.strings.count(), offset], &blob);
        }
        for &value in &graph.values.items {
            out.record(VALUE, &[plan.types.id(m.constant_type(value)), plan.constants.id(plan, value)]);
        }
        for &node in &graph.nodes {
            out.record(encode(m, m.node(node), &mut ops, |field| graph.reference(field)), &ops);
        }
        for (name, nodes) in &m.named_metadata {
            out.text(NAME, &[], m.text(*name));
            out.record(NAMED_NODE, &nodes.iter().map(|&node| graph.id(node)).collect::<Vec<_>>());
        }
        // A function with a body has its attachments there.
        for &id in m.globals().iter().filter(|&&id| !m.global(id).metadata.is_empty() && m.body(id).is_none()) {
            ops = vec![plan.constants.id(plan, id.into())];
            push_attachments(plan, &m.global(id).metadata, &mut ops);
            out.record(GLOBAL_ATTACHMENT, &ops);
        }
    });
}
