//! How tables refer to places in a function.

use inbounds_ir::GlobalId;

use super::{Address, Field, Object, SectionId, Sum};
use crate::listing::Label;
use crate::names::Names;

pub enum Code {
    /// Its address, and the offset of each label.
    Encoded(Address, Vec<u32>),
    /// Another assembler decides where its labels are.
    Printed(GlobalId),
}

impl Code {
    pub fn address(&self, object: &mut Object, label: Label) -> Address {
        match *self {
            Code::Encoded(Address(symbol, start), ref offsets) => {
                Address(symbol, start + i64::from(offsets[label.0 as usize]))
            }
            Code::Printed(function) => {
                Address(object.named(object.m.sym(Names::for_assembly(object.m, function).label(label))), 0)
            }
        }
    }

    /// The bytes from one label to a later one, if they are known.
    #[inline]
    pub fn distance(&self, from: Label, to: Label) -> Option<u32> {
        let Code::Encoded(_, offsets) = self else { return None };
        Some(offsets[to.0 as usize] - offsets[from.0 as usize])
    }

    /// Appends that distance as a field of `size` bytes.
    pub fn push_distance(&self, object: &mut Object, section: SectionId, [from, to]: [Label; 2], size: u8) {
        if let Some(distance) = self.distance(from, to) {
            return object[section].bytes.extend_from_slice(&u64::from(distance).to_le_bytes()[..size as usize]);
        }
        let [from, to] = [from, to].map(|label| Some(self.address(object, label).0));
        let difference = object.address_of(Sum { plus: to, minus: from, addend: 0 });
        object[section].push_address(Field::Absolute(size), difference);
    }

    /// Appends the address of a label as 8 bytes.
    pub fn push_address(&self, object: &mut Object, section: SectionId, label: Label) {
        let address = self.address(object, label);
        object[section].push_address(Field::Absolute(8), address);
    }
}
