//! Calls that allocate and free memory, known by their attributes or as C's own functions.

use inbounds_ir::{Align, AttrKind, Call, Function, Inst, Module, Opcode, Value};

use crate::library::{allows_builtin, is_builtin};

mod kind {
    pub const ALLOC: u64 = 1;
    pub const FREE: u64 = 4;
    pub const UNINITIALIZED: u64 = 8;
    pub const ZEROED: u64 = 16;
}

/// What `malloc` promises on every common target.
const MALLOC_ALIGN_LOG2: u32 = 4;

#[derive(Clone, Copy)]
pub struct Allocation {
    /// `None` where these are not constants.
    pub size: Option<u64>,
    pub align: Option<Align>,
    pub is_zeroed: bool,
}

/// A call whose callee the optimizer may know more about than its code, with its `allockind` and its name.
fn library_call<'a>(m: &'a Module, f: &'a Function, inst: Inst) -> Option<(Call<'a>, u64, &'a [u8])> {
    let call = f
        .as_call(m, inst)
        .filter(|call| call.intrinsic.is_none() && is_builtin(call) && f.opcode(inst) != Opcode::CallBr)?;
    let id = call.target.filter(|&id| m.global(id).is_declaration())?;
    let kind = call.function_attrs().iter().find_map(|set| set.int(AttrKind::AllocKind));
    let is_known = matches!(m.name(id), b"malloc" | b"calloc" | b"free") && allows_builtin(m, f, m.name(id));
    (is_known || kind.is_some()).then(|| (call, kind.unwrap_or(0), if is_known { m.name(id) } else { &[] }))
}

impl Allocation {
    pub fn of(m: &Module, f: &Function, inst: Inst) -> Option<Allocation> {
        let (call, kind, name) = library_call(m, f, inst).filter(|_| f.result_type(inst).is_ptr())?;
        let number = |index: usize| m.as_u64(*call.args.get(index)?);
        let (size, count, is_zeroed) = match (name, call.args.len()) {
            (b"malloc", 1) => (Some(0), None, false),
            (b"calloc", 2) => (Some(0), Some(1), true),
            _ if kind & kind::ALLOC != 0 && kind & (kind::UNINITIALIZED | kind::ZEROED) != 0 => {
                let packed = call.function_attrs().iter().find_map(|set| set.int(AttrKind::AllocSize));
                let count = packed.map(|packed| packed as u32).filter(|&count| count != u32::MAX);
                (
                    packed.map(|packed| (packed >> 32) as usize),
                    count.map(|count| count as usize),
                    kind & kind::ZEROED != 0,
                )
            }
            _ => return None,
        };
        let size = size.and_then(number).and_then(|size| size.checked_mul(count.map_or(Some(1), number)?));
        let asked = (0..call.args.len()).find(|&index| call.param_has(index, AttrKind::AllocAlign));
        let promised = call
            .result_attrs()
            .iter()
            .filter_map(|set| set.align())
            .fold(Align::from_log2(MALLOC_ALIGN_LOG2), Align::max);
        let align = asked.map_or(Some(promised), |index| Some(Align::new(number(index)?)?.max(promised)));
        Some(Allocation { size, align, is_zeroed })
    }
}

/// The pointer that a call frees, if it does nothing else.
pub fn freed_pointer(m: &Module, f: &Function, inst: Inst) -> Option<Value> {
    let (call, kind, name) = library_call(m, f, inst).filter(|_| f.result_type(inst).is_void())?;
    let mut pointers = call.args.iter().copied().filter(|&arg| f.type_of(m, arg).is_ptr());
    pointers.next().filter(|_| (name == b"free" || kind & kind::FREE != 0) && pointers.next().is_none())
}
