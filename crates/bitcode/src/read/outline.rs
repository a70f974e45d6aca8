//! Where the parts of a module are.

use super::stream::{Entry, Ops, Record, Span, Stream};
use crate::error::Result;

/// The records and the blocks directly inside the module.
#[derive(Default)]
pub struct Outline {
    pub records: Vec<Record>,
    pub blocks: Vec<Span>,
}

impl Outline {
    pub fn new(stream: &Stream, span: Span) -> Result<Outline> {
        let (mut outline, mut reader, mut ops) = (Outline::default(), stream.open(span), Vec::new());
        loop {
            match reader.next(&mut ops)? {
                Entry::End => return Ok(outline),
                Entry::Block(span) => outline.blocks.push(span),
                Entry::Record(code) => outline.records.push(Record { code, ops: (*ops).into(), start: reader.start }),
            }
        }
    }

    pub fn blocks(&self, id: u32) -> impl Iterator<Item = Span> {
        self.blocks.iter().copied().filter(move |span| span.id == id)
    }

    pub fn last(&self, code: u32) -> Option<&Record> {
        self.records.iter().rfind(|record| record.code == code)
    }

    pub fn text(&self, code: u32) -> Option<Vec<u8>> {
        self.last(code).map(|record| Ops(&record.ops).bytes())
    }
}
