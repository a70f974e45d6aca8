//! The arguments of `memory(...)` and `captures(...)`.

use bitflags::bitflags;

bitflags! {
    #[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, Default)]
    pub struct Access: u8 {
        const READ = 1;
        const WRITE = 2;
        const READ_WRITE = 3;
    }

    /// What may be learnt about a pointer. `ADDRESS` and `PROVENANCE` include their weaker forms.
    #[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
    pub struct Capture: u8 {
        const ADDRESS_IS_NULL = 1;
        const ADDRESS = 3;
        const READ_PROVENANCE = 4;
        const PROVENANCE = 12;
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum MemoryKind {
    Argument,
    Inaccessible,
    Errno,
    Other,
    Target0,
    Target1,
}

impl MemoryKind {
    pub const ALL: [MemoryKind; 6] =
        [Self::Argument, Self::Inaccessible, Self::Errno, Self::Other, Self::Target0, Self::Target1];
}

/// Two bits of [`Access`] for each [`MemoryKind`]: the integer of the `memory` attribute.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct MemoryEffects(pub u16);

impl MemoryEffects {
    /// The union of the words such as `memory=argmem:read` among those of a built-in table. `None` if there is none.
    pub fn from_table_words<'a>(words: impl Iterator<Item = &'a str>) -> Option<MemoryEffects> {
        let effects = |text: &str| {
            let (place, access) = text.split_once(':').unwrap_or(("", text));
            let access = match access {
                "read" => Access::READ,
                "write" => Access::WRITE,
                "readwrite" => Access::READ_WRITE,
                _ => Access::empty(),
            };
            match place {
                "argmem" => MemoryEffects::only(MemoryKind::Argument, access),
                "inaccessiblemem" => MemoryEffects::only(MemoryKind::Inaccessible, access),
                "errnomem" => MemoryEffects::only(MemoryKind::Errno, access),
                _ => MemoryEffects::everywhere(access),
            }
        };
        words.filter_map(|word| word.strip_prefix("memory=")).map(effects).reduce(|a, b| a | b)
    }

    pub const NONE: MemoryEffects = MemoryEffects(0);
    pub const ANY: MemoryEffects = MemoryEffects::everywhere(Access::READ_WRITE);

    pub const fn everywhere(access: Access) -> MemoryEffects {
        MemoryEffects(access.bits() as u16 * 0x555)
    }

    pub const fn only(kind: MemoryKind, access: Access) -> MemoryEffects {
        MemoryEffects((access.bits() as u16) << (2 * kind as u16))
    }

    #[inline]
    pub fn get(self, kind: MemoryKind) -> Access {
        Access::from_bits_truncate((self.0 >> (2 * kind as u16)) as u8)
    }

    pub fn with(self, kind: MemoryKind, access: Access) -> MemoryEffects {
        MemoryEffects(self.0 & !Self::only(kind, Access::READ_WRITE).0) | Self::only(kind, access)
    }

    #[inline]
    pub fn reads(self) -> bool {
        self.0 & Self::everywhere(Access::READ).0 != 0
    }

    #[inline]
    pub fn writes(self) -> bool {
        self.0 & Self::everywhere(Access::WRITE).0 != 0
    }
}

impl std::ops::BitOr for MemoryEffects {
    type Output = Self;
    fn bitor(self, other: Self) -> Self {
        MemoryEffects(self.0 | other.0)
    }
}

impl std::ops::BitAnd for MemoryEffects {
    type Output = Self;
    fn bitand(self, other: Self) -> Self {
        MemoryEffects(self.0 & other.0)
    }
}

/// How a pointer is captured through the result, and in all other ways.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Captures {
    pub other: Capture,
    pub returned: Capture,
}

impl Captures {
    pub const NONE: Captures = Captures { other: Capture::empty(), returned: Capture::empty() };
    pub const ALL: Captures = Captures { other: Capture::all(), returned: Capture::all() };

    /// From the integer of the `captures` attribute.
    pub fn from_bits(bits: u64) -> Captures {
        let part = |bits: u64| Capture::from_bits_truncate(bits as u8);
        Captures { other: part(bits >> 4), returned: part(bits) }
    }

    pub fn bits(self) -> u64 {
        u64::from(self.other.bits() << 4 | self.returned.bits())
    }
}
