//! The state of one printing task.

use std::hash::Hash;
use std::ops::Range;

use inbounds_ir::{Attachments, AttrSet, Module, Release, Type};

use super::local_names::LocalNames;
use super::output::Output;
use super::survey::{Map, Survey};

/// Something that is printed often, and always in the same way.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Phrase {
    Type(Type),
    Attrs(AttrSet),
    Attachments(Attachments),
}

pub struct Writer<'a> {
    pub module: &'a Module,
    pub survey: &'a Survey,
    pub release: Release,
    pub out: Output,
    pub locals: LocalNames,
    phrases: Map<Phrase, Range<usize>>,
    phrase_text: Vec<u8>,
}

impl<'a> Writer<'a> {
    pub fn new(module: &'a Module, survey: &'a Survey) -> Writer<'a> {
        let (out, locals) = (Output::default(), LocalNames::default());
        Writer {
            module,
            survey,
            release: module.form.release,
            out,
            locals,
            phrases: Map::default(),
            phrase_text: Vec::new(),
        }
    }

    /// Writes what `spell` wrote the first time.
    #[inline]
    pub fn phrase(&mut self, phrase: Phrase, spell: impl FnOnce(&mut Self)) {
        /// A longer text is not kept, or nested types would be kept once for each level.
        const LONGEST: usize = 1024;
        if let Some(range) = self.phrases.get(&phrase) {
            return self.out.prefix_of(&self.phrase_text[range.start..], range.len());
        }
        let start = self.out.len();
        spell(self);
        let text = &self.out.as_bytes()[start..];
        if text.len() <= LONGEST {
            self.phrases.insert(phrase, self.phrase_text.len()..self.phrase_text.len() + text.len());
            self.phrase_text.extend_from_slice(text);
        }
    }

    /// Writes items with `, ` between them.
    #[inline]
    pub fn list<T>(&mut self, items: impl IntoIterator<Item = T>, mut write: impl FnMut(&mut Self, T)) {
        for (index, item) in items.into_iter().enumerate() {
            self.out.text_if(index > 0, ", ");
            write(self, item);
        }
    }

    /// Writes `before`, a number and `after`.
    #[inline(always)]
    pub fn enclosed(&mut self, before: &str, number: impl Into<u64>, after: &str) {
        self.out.text(before);
        self.out.number(number);
        self.out.text(after);
    }
}
