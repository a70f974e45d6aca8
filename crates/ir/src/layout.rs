//! The data layout: sizes, alignments and offsets.

use crate::{Context, Type, TypeKind};

/// A power of two, in bytes.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Debug, Default)]
pub struct Align(pub(crate) u8);

impl Align {
    pub const ONE: Align = Align(0);
    pub const MAX: Align = Align(32);

    pub fn new(bytes: u64) -> Option<Align> {
        (bytes.is_power_of_two() && bytes <= Align::MAX.bytes()).then(|| Align(bytes.trailing_zeros() as u8))
    }

    /// `1 << log2`, but no more than the largest alignment.
    pub fn from_log2(log2: u32) -> Align {
        Align(log2.min(Align::MAX.log2()) as u8)
    }

    pub fn bytes(self) -> u64 {
        1 << self.0
    }

    pub fn log2(self) -> u32 {
        self.0.into()
    }

    /// The alignment that is left `offset` bytes further on.
    pub fn at_offset(self, offset: u64) -> Align {
        self.min(Align::from_log2(offset.trailing_zeros()))
    }

    pub fn round_up(self, size: u64) -> Option<u64> {
        size.checked_next_multiple_of(self.bytes())
    }

    fn natural(bytes: u64) -> Align {
        Align::from_log2(bytes.checked_next_power_of_two().map_or(64, u64::trailing_zeros))
    }
}

#[derive(Clone, Copy, PartialEq, Debug)]
struct Aligns {
    abi: Align,
    preferred: Align,
}

impl Aligns {
    fn both(align: Align) -> Aligns {
        Aligns { abi: align, preferred: align }
    }
}

#[derive(Clone, Copy, PartialEq, Debug)]
struct PointerSpec {
    bits: u32,
    index_bits: u32,
    aligns: Aligns,
}

#[derive(Clone, PartialEq, Debug)]
pub struct DataLayout {
    /// The layout as it was written; empty if the module has none.
    pub text: String,
    /// If so, the rest is only a stand-in: pointers and aggregates have no size, and no type has a stride.
    pub is_unknown: bool,
    pub big_endian: bool,
    pub alloca_address_space: u32,
    pub program_address_space: u32,
    pub globals_address_space: u32,
    pub stack_align: Option<Align>,
    pub native_int_widths: Vec<u32>,
    non_integral: Vec<u32>,
    pointers: Vec<(u32, PointerSpec)>,
    ints: Vec<(u32, Aligns)>,
    floats: Vec<(u32, Aligns)>,
    vectors: Vec<(u32, Aligns)>,
    aggregates: Aligns,
}

impl Default for DataLayout {
    fn default() -> DataLayout {
        let natural = |bits: u32| (bits, Aligns::both(Align::natural(u64::from(bits).div_ceil(8))));
        DataLayout {
            text: String::new(),
            is_unknown: false,
            big_endian: false,
            alloca_address_space: 0,
            program_address_space: 0,
            globals_address_space: 0,
            stack_align: None,
            native_int_widths: Vec::new(),
            non_integral: Vec::new(),
            pointers: vec![(0, PointerSpec { bits: 64, index_bits: 64, aligns: Aligns::both(Align(3)) })],
            ints: vec![natural(8), natural(16), natural(32), (64, Aligns { abi: Align(2), preferred: Align(3) })],
            floats: [16, 32, 64, 128].map(natural).into(),
            vectors: [64, 128].map(natural).into(),
            aggregates: Aligns { abi: Align::ONE, preferred: Align(3) },
        }
    }
}

fn set_entry<T>(table: &mut Vec<(u32, T)>, key: u32, value: T) {
    match table.binary_search_by_key(&key, |entry| entry.0) {
        Ok(at) => table[at].1 = value,
        Err(at) => table.insert(at, (key, value)),
    }
}

fn number(text: &str) -> Result<u32, &'static str> {
    let digits = text.bytes().all(|byte| byte.is_ascii_digit());
    text.parse().ok().filter(|&value| digits && value < 1 << 24).ok_or("expected a number below 2^24")
}

fn positive(text: &str) -> Result<u32, &'static str> {
    number(text).and_then(|value| if value == 0 { Err("the number must not be zero") } else { Ok(value) })
}

fn alignment(text: &str) -> Result<Align, &'static str> {
    let bits = number(text)?;
    Align::new(u64::from(bits / 8))
        .filter(|_| bits % 8 == 0 && bits < 1 << 16)
        .ok_or("an alignment is 8 times a power of two, below 2^16")
}

fn alignments(abi: Align, preferred: Option<&&str>) -> Result<Aligns, &'static str> {
    let preferred = preferred.map_or(Ok(abi), |text| alignment(text))?;
    if preferred < abi { Err("the preferred alignment is below the ABI's") } else { Ok(Aligns { abi, preferred }) }
}

impl DataLayout {
    /// The layout of a module that may be compiled for any target.
    pub fn unknown() -> DataLayout {
        DataLayout { is_unknown: true, ..DataLayout::default() }
    }

    pub fn parse(text: &str) -> Result<DataLayout, String> {
        let mut layout = DataLayout { text: text.to_owned(), ..DataLayout::default() };
        for item in text.split('-').filter(|_| !text.is_empty()) {
            layout.parse_item(item).map_err(|cause| format!("invalid data layout item '{item}': {cause}"))?;
        }
        Ok(layout)
    }

    fn parse_item(&mut self, item: &str) -> Result<(), &'static str> {
        let (letter, rest) = item.split_at_checked(1).ok_or("expected a letter")?;
        let parts: Vec<&str> = rest.split(':').collect();
        match (letter, &parts[..]) {
            ("e" | "E", [""]) => self.big_endian = letter == "E",
            ("A", [space]) => self.alloca_address_space = number(space)?,
            ("P", [space]) => self.program_address_space = number(space)?,
            ("G", [space]) => self.globals_address_space = number(space)?,
            ("S", [bits]) => self.stack_align = Some(alignment(bits)?),
            ("F", [spec]) => drop(alignment(spec.strip_prefix(['i', 'n']).ok_or("expected 'Fi' or 'Fn'")?)?),
            ("m", ["", "e" | "l" | "o" | "m" | "x" | "w" | "a"]) | ("s", _) => {}
            ("n", ["i", spaces @ ..]) if !spaces.is_empty() => {
                for space in spaces {
                    self.non_integral.push(positive(space)?);
                }
            }
            ("n", widths) => {
                for width in widths {
                    self.native_int_widths.push(positive(width)?);
                }
            }
            ("a", ["" | "0", abi, preferred @ ..]) if preferred.len() <= 1 => {
                let abi = if *abi == "0" { Align::ONE } else { alignment(abi)? };
                self.aggregates = alignments(abi, preferred.first())?;
            }
            ("i" | "f" | "v", [bits, abi, preferred @ ..]) if preferred.len() <= 1 => {
                let bits = positive(bits)?;
                let aligns = alignments(alignment(abi)?, preferred.first())?;
                match letter {
                    "i" if bits == 8 && aligns.abi != Align::ONE => return Err("i8 must be aligned to 8 bits"),
                    "i" => set_entry(&mut self.ints, bits, aligns),
                    "f" => set_entry(&mut self.floats, bits, aligns),
                    _ => set_entry(&mut self.vectors, bits, aligns),
                }
            }
            ("p", [space, bits, abi, more @ ..]) if more.len() <= 2 => {
                let digits = space.trim_start_matches(['u', 'e']);
                let is_integral = digits.len() == space.len();
                let digits = digits.split('(').next().unwrap_or(digits);
                let space = if digits.is_empty() { 0 } else { number(digits)? };
                let bits = positive(bits)?;
                let index_bits = more.get(1).map_or(Ok(bits), |text| positive(text))?;
                if index_bits > bits {
                    return Err("the index is wider than the pointer");
                }
                if !is_integral {
                    self.non_integral.push(space);
                }
                let aligns = alignments(alignment(abi)?, more.first())?;
                set_entry(&mut self.pointers, space, PointerSpec { bits, index_bits, aligns });
            }
            _ => return Err("unknown or incomplete specification"),
        }
        Ok(())
    }

    #[inline]
    fn pointer(&self, address_space: u32) -> &PointerSpec {
        &self.pointers.iter().find(|entry| entry.0 == address_space).unwrap_or(&self.pointers[0]).1
    }

    #[inline]
    pub fn pointer_bits(&self, address_space: u32) -> u32 {
        self.pointer(address_space).bits
    }

    /// The width in which `getelementptr` computes offsets.
    #[inline]
    pub fn index_bits(&self, address_space: u32) -> u32 {
        self.pointer(address_space).index_bits
    }

    /// Whether pointers of this address space have no stable integer value, or none of a known width.
    pub fn is_non_integral(&self, address_space: u32) -> bool {
        self.is_unknown || self.non_integral.contains(&address_space)
    }

    pub fn is_native_int(&self, width: u32) -> bool {
        self.native_int_widths.contains(&width)
    }

    fn int_aligns(&self, width: u32) -> Aligns {
        self.ints.iter().find(|entry| entry.0 >= width).unwrap_or(&self.ints[self.ints.len() - 1]).1
    }
}

fn exact_or_natural(table: &[(u32, Aligns)], bits: u64) -> Aligns {
    let exact = table.iter().find(|entry| u64::from(entry.0) == bits);
    exact.map_or_else(|| Aligns::both(Align::natural(bits.div_ceil(8))), |entry| entry.1)
}

#[derive(Clone, Copy)]
struct Extent {
    /// `None` if the size depends on `vscale`, or does not fit.
    bits: Option<u64>,
    aligns: Aligns,
}

pub(crate) struct TypeLayout {
    extent: Extent,
    offsets: Box<[u64]>,
}

impl Context {
    #[inline]
    fn extent(&self, ty: Type) -> Option<Extent> {
        let fixed = |bits: u32, aligns| Some(Extent { bits: Some(bits.into()), aligns });
        if let Some(width) = ty.int_width() {
            fixed(width, self.layout.int_aligns(width))
        } else if ty.is_ptr() {
            let spec = self.layout.pointer(self.pointer_space(ty));
            Some(Extent { bits: (!self.layout.is_unknown).then_some(spec.bits.into()), aligns: spec.aligns })
        } else if let Some(kind) = ty.float_kind() {
            fixed(kind.bits(), exact_or_natural(&self.layout.floats, kind.bits().into()))
        } else if ty == Type::X86_AMX {
            fixed(8192, Aligns::both(Align(6)))
        } else {
            self.compound_layout(ty).map(|layout| layout.extent)
        }
    }

    fn compound_layout(&self, ty: Type) -> Option<&TypeLayout> {
        if !(ty.is_aggregate() || ty.is_vector() || ty.is_target()) {
            return None;
        }
        let layout = &self.type_entry(ty).layout;
        // An opaque struct may yet get a body.
        if layout.get().is_none() && matches!(self.kind(ty), TypeKind::Struct(data) if data.is_opaque()) {
            return None;
        }
        layout.get_or_init(|| self.compute_layout(ty)).as_ref()
    }

    fn compute_layout(&self, ty: Type) -> Option<TypeLayout> {
        let mut offsets = Vec::new();
        let extent = match self.kind(ty) {
            TypeKind::Array { element, len } => {
                let bits = self.alloc_size(element).and_then(|size| size.checked_mul(len)?.checked_mul(8));
                Extent { bits, aligns: self.extent(element)?.aligns }
            }
            TypeKind::Vector { element, len, scalable } => {
                let lane = self.extent(element)?.bits;
                let bits = lane.unwrap_or(self.layout.pointer_bits(0).into()) * u64::from(len);
                Extent {
                    bits: lane.and((!scalable).then_some(bits)),
                    aligns: exact_or_natural(&self.layout.vectors, bits),
                }
            }
            TypeKind::Struct(data) if !data.is_opaque() => {
                let mut size = Some(0);
                let mut align = Align::ONE;
                for &field in data.fields() {
                    let natural = self.abi_align(field)?;
                    let field_align = if data.is_packed() { Align::ONE } else { natural };
                    let offset = size.and_then(|size| field_align.round_up(size));
                    offsets.extend(offset);
                    size = offset.and_then(|offset| offset.checked_add(self.alloc_size(field)?));
                    align = align.max(field_align);
                }
                let floor = self.layout.aggregates;
                let abi = if data.is_packed() { Align::ONE } else { align.max(floor.abi) };
                let bits = size.and_then(|size| align.round_up(size)?.checked_mul(8));
                Extent { bits, aligns: Aligns { abi, preferred: align.max(floor.preferred) } }
            }
            TypeKind::Target(data) => match self.text(data.name) {
                name if name.starts_with(b"spirv.") || name.starts_with(b"dx.") => self.extent(Type::PTR)?,
                b"aarch64.svcount" => Extent { bits: None, aligns: Aligns::both(Align(1)) },
                b"riscv.vector.tuple" => Extent { bits: None, aligns: Aligns::both(Align(3)) },
                b"amdgcn.named.barrier" => self.extent(self.vector_type(Type::I32, 4, false))?,
                _ => return None,
            },
            _ => return None,
        };
        Some(TypeLayout { extent, offsets: offsets.into() })
    }

    /// Whether values of the type can be in memory. Their size may still depend on `vscale`.
    pub fn is_sized(&self, ty: Type) -> bool {
        self.extent(ty).is_some()
    }

    #[inline]
    pub fn bit_size(&self, ty: Type) -> Option<u64> {
        self.extent(ty)?.bits
    }

    /// The bytes that a store of the type may write.
    #[inline]
    pub fn store_size(&self, ty: Type) -> Option<u64> {
        match ty.int_width() {
            Some(width) => Some(width.div_ceil(8).into()),
            None => Some(self.bit_size(ty)?.div_ceil(8)),
        }
    }

    /// The distance between the elements of an array of the type.
    #[inline]
    pub fn alloc_size(&self, ty: Type) -> Option<u64> {
        if self.layout.is_unknown {
            return None;
        }
        if ty == Type::I8 {
            return Some(1);
        }
        let extent = self.extent(ty)?;
        extent.aligns.abi.round_up(extent.bits?.div_ceil(8))
    }

    pub fn abi_align(&self, ty: Type) -> Option<Align> {
        Some(self.extent(ty)?.aligns.abi)
    }

    pub fn preferred_align(&self, ty: Type) -> Option<Align> {
        Some(self.extent(ty)?.aligns.preferred)
    }

    /// The offsets of a struct's fields, as far as they are fixed.
    pub fn field_offsets(&self, ty: Type) -> &[u64] {
        self.compound_layout(ty).map_or(&[], |layout| &layout.offsets)
    }

    /// The offset of a member of a struct or an array.
    pub fn member_offset(&self, ty: Type, index: u64) -> Option<u64> {
        match self.kind(ty) {
            TypeKind::Struct(_) => self.field_offsets(ty).get(usize::try_from(index).ok()?).copied(),
            TypeKind::Array { element, .. } => self.alloc_size(element)?.checked_mul(index),
            _ => None,
        }
    }

    /// The width of offsets for a pointer type, or for a vector of pointers.
    #[inline]
    pub fn index_width(&self, pointer: Type) -> u32 {
        let scalar = self.scalar_type(pointer);
        self.layout.index_bits(if scalar.is_ptr() { self.pointer_space(scalar) } else { 0 })
    }
}
