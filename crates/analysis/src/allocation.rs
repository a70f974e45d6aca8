//! Calls that allocate and free memory, known by their attributes or as the functions of C and C++.

use inbounds_ir::{Align, AttrKind, Call, Function, Inst, Module, Opcode, Value};
use inbounds_target::library::{LibraryFunction, is_builtin};

/// The bits of `allockind`.
mod kind {
    pub const ALLOC: u64 = 1;
    pub const REALLOC: u64 = 2;
    pub const FREE: u64 = 4;
    pub const UNINITIALIZED: u64 = 8;
    pub const ZEROED: u64 = 16;
}

/// What `malloc` guarantees on every common target.
const MALLOC_ALIGN_LOG2: u32 = 4;

/// What an allocator does.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Allocates(Contents),
    /// It frees this pointer, and gives a new block that starts with the same bytes.
    Resizes(Value),
    Frees(Value),
}

/// What a new block holds.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Contents {
    Uninitialized,
    Zeros,
    Unknown,
}

/// A call of an allocator that the optimizer may leave out, together with the other calls for the same block.
#[derive(Clone, Copy)]
pub struct AllocatorCall<'a> {
    /// The same for all functions that make and release the same blocks.
    pub family: &'a [u8],
    pub role: Role,
    /// The arguments whose product is the size, and the one that gives the alignment.
    size: Option<Value>,
    count: Option<Value>,
    align: Option<Value>,
}

impl<'a> AllocatorCall<'a> {
    #[inline]
    pub fn of(m: &'a Module, f: &'a Function, inst: Inst) -> Option<AllocatorCall<'a>> {
        let ty = f.result_type(inst);
        if !matches!(f.opcode(inst), Opcode::Call | Opcode::Invoke) || !(ty.is_ptr() || ty.is_void()) {
            return None;
        }
        let call = f.as_call(m, inst)?;
        if call.intrinsic.is_some() || !m.global(call.target?).is_declaration() {
            return None;
        }
        let found = Self::by_name(m, f, &call).or_else(|| Self::by_attributes(m, f, &call))?;
        (matches!(found.role, Role::Frees(_)) == ty.is_void()).then_some(found)
    }

    fn by_name(m: &Module, f: &Function, call: &Call) -> Option<AllocatorCall<'a>> {
        let function = LibraryFunction::called_by(m, f, call)?;
        let family = function.allocation_family()?;
        let first = Some(call.args[0]);
        let second = call.args.get(1).copied();
        let fresh = AllocatorCall {
            family: family.as_bytes(),
            role: Role::Allocates(Contents::Uninitialized),
            size: first,
            count: None,
            align: None,
        };
        Some(match function.stem {
            _ if m.signature(call.sig.function_type).result.is_void() => {
                AllocatorCall { role: Role::Frees(call.args[0]), size: None, ..fresh }
            }
            "calloc" => AllocatorCall { role: Role::Allocates(Contents::Zeros), count: second, ..fresh },
            "realloc" => AllocatorCall { role: Role::Resizes(call.args[0]), size: second, ..fresh },
            "aligned_alloc" => AllocatorCall { size: second, align: first, ..fresh },
            "strdup" | "strndup" => AllocatorCall { role: Role::Allocates(Contents::Unknown), size: None, ..fresh },
            _ if family.ends_with("align_val_t") => AllocatorCall { align: second, ..fresh },
            _ => fresh,
        })
    }

    fn by_attributes(m: &'a Module, f: &Function, call: &Call) -> Option<AllocatorCall<'a>> {
        let number = |kind| call.function_attrs().iter().find_map(|set| set.int(kind));
        let marked = |kind| (0..call.args.len()).find(|&index| call.param_has(index, kind)).map(|at| call.args[at]);
        let released = || {
            let mut pointers = call.args.iter().copied().filter(|&arg| f.type_of(m, arg).is_ptr());
            let first = pointers.next();
            if pointers.next().is_none() { first } else { None }
        };
        if !call.has(AttrKind::AllocKind) || !is_builtin(call) {
            return None;
        }
        let role = match number(AttrKind::AllocKind)? {
            bits if bits & kind::FREE != 0 => Role::Frees(released()?),
            bits if bits & kind::REALLOC != 0 => Role::Resizes(marked(AttrKind::AllocPtr)?),
            bits if bits & kind::ALLOC == 0 => return None,
            bits if bits & kind::ZEROED != 0 => Role::Allocates(Contents::Zeros),
            bits if bits & kind::UNINITIALIZED != 0 => Role::Allocates(Contents::Uninitialized),
            _ => Role::Allocates(Contents::Unknown),
        };
        // `allocsize` packs two indices of arguments, of which the second may be absent.
        let packed = number(AttrKind::AllocSize);
        let argument = |shift: u32| call.args.get((packed? >> shift) as u32 as usize).copied();
        let family = call.function_attrs().iter().find_map(|set| m.string_attr(set, "alloc-family"));
        Some(AllocatorCall {
            family: family.unwrap_or_default(),
            role,
            size: argument(32),
            count: argument(0),
            align: marked(AttrKind::AllocAlign),
        })
    }

    /// Whether the arguments show that there can be no such block, or leave open that its alignment is invalid. The
    /// program must then see the call fail.
    pub fn may_be_refused(&self, m: &Module) -> bool {
        let known = |value: Option<Value>| value.and_then(|value| m.as_u64(value)).unwrap_or(1);
        let bytes = u128::from(known(self.size)) * u128::from(known(self.count));
        let is_too_large = bytes >> (m.index_width(inbounds_ir::Type::PTR).min(128) - 1) != 0;
        is_too_large || self.align.is_some_and(|align| m.as_u64(align).and_then(Align::new).is_none())
    }
}

/// A new block that is uninitialized or full of zeros.
#[derive(Clone, Copy)]
pub struct Allocation {
    /// `None` where these are not constants.
    pub size: Option<u64>,
    pub align: Option<Align>,
    pub is_zeroed: bool,
}

impl Allocation {
    pub fn of(m: &Module, f: &Function, inst: Inst) -> Option<Allocation> {
        let made = AllocatorCall::of(m, f, inst)?;
        let is_zeroed = match made.role {
            Role::Allocates(Contents::Zeros) => true,
            Role::Allocates(Contents::Uninitialized) => false,
            _ => return None,
        };
        let count = made.count.map_or(Some(1), |count| m.as_u64(count));
        let size = made.size.and_then(|size| m.as_u64(size)?.checked_mul(count?));
        let stated = f.as_call(m, inst)?.result_attrs().into_iter().filter_map(|set| set.align());
        let least = stated.fold(Align::from_log2(MALLOC_ALIGN_LOG2), Align::max);
        let align = match made.align {
            Some(asked) => m.as_u64(asked).and_then(Align::new).map(|asked| asked.max(least)),
            None => Some(least),
        };
        Some(Allocation { size, align, is_zeroed })
    }
}

/// The pointer that a call frees, if it does nothing else.
pub fn freed_pointer(m: &Module, f: &Function, inst: Inst) -> Option<Value> {
    match AllocatorCall::of(m, f, inst)?.role {
        Role::Frees(pointer) => Some(pointer),
        _ => None,
    }
}
