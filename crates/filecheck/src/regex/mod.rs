//! POSIX extended regular expressions over bytes: leftmost-longest, line-aware, with back references.

mod parse;
mod program;
mod search;

pub use parse::parse;
pub use program::Program;
pub use search::{Match, TooCostly};

#[derive(Clone, Copy, Default, Debug)]
pub struct ByteSet([u64; 4]);

impl ByteSet {
    const ALL_BUT_NEWLINE: Self = Self([!(1 << b'\n'), !0, !0, !0]);

    fn insert(&mut self, byte: u8) {
        self.0[usize::from(byte >> 6)] |= 1 << (byte & 63);
    }

    fn contains(&self, byte: u8) -> bool {
        self.0[usize::from(byte >> 6)] >> (byte & 63) & 1 != 0
    }
}

#[derive(Clone, Copy, Debug)]
pub enum Anchor {
    LineStart,
    LineEnd,
    WordStart,
    WordEnd,
}

#[derive(Clone, Debug)]
pub enum Node {
    Byte(u8),
    Set(ByteSet),
    Anchor(Anchor),
    BackReference(usize),
    Group(usize, Vec<Node>),
    Alternatives(Vec<Vec<Node>>),
    Repeat { body: Box<Node>, min: u32, max: Option<u32> },
}

#[cfg(test)]
mod tests;
