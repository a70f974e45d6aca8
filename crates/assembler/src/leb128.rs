//! DWARF's numbers of variable length.

pub trait Leb128 {
    fn push_uleb(&mut self, number: u64);
    fn push_sleb(&mut self, number: i64);
}

impl Leb128 for Vec<u8> {
    #[inline]
    fn push_uleb(&mut self, mut number: u64) {
        while number >= 0x80 {
            self.push(number as u8 | 0x80);
            number >>= 7;
        }
        self.push(number as u8);
    }

    #[inline]
    fn push_sleb(&mut self, mut number: i64) {
        while !(-0x40..0x40).contains(&number) {
            self.push(number as u8 | 0x80);
            number >>= 7;
        }
        self.push(number as u8 & 0x7f);
    }
}
