//! Memory that is declared not to change: by `llvm.invariant.start`, and by `!invariant.group`.

use inbounds_analysis::pointer::strip_constant_offset;
use inbounds_ir::{DomTree, Function, Inst, Module, Sym, Type, Value};
use rustc_hash::FxHashMap;

/// How many of the latest calls of `llvm.invariant.start` are consulted.
const REGION_LIMIT: usize = 32;

/// Bytes that stay as they were after so many writes.
struct Region {
    base: Value,
    start: i64,
    size: u64,
    time: usize,
}

#[derive(Default)]
pub struct Invariants {
    /// Those that dominate the current place.
    regions: Vec<Region>,
    /// For each pointer and type, an access with `!invariant.group`.
    grouped: FxHashMap<(Value, Type), Inst>,
}

impl Invariants {
    pub fn depth(&self) -> usize {
        self.regions.len()
    }

    pub fn return_to(&mut self, depth: usize) {
        self.regions.truncate(depth);
    }

    /// A region that no `llvm.invariant.end` can name lasts for good.
    pub fn start(&mut self, m: &Module, f: &Function, call: Inst, time: usize) {
        let (base, start) = strip_constant_offset(m, f, f.call_arg(call, 1));
        // The size of an object whose size varies is given as -1.
        let size = m.as_i64(f.call_arg(call, 0)).and_then(|size| u64::try_from(size).ok());
        if let Some(size) = size
            && !f.is_used(call)
        {
            self.regions.push(Region { base, start, size, time });
        }
    }

    /// The time after which no write changes these bytes.
    #[inline]
    pub fn fixed_since(&self, m: &Module, base: Value, offset: i64, ty: Type) -> Option<usize> {
        let holds_them = |region: &&Region| {
            let end = || u64::try_from(offset.checked_sub(region.start)?).ok()?.checked_add(m.store_size(ty)?);
            region.base == base && end().is_some_and(|end| end <= region.size)
        };
        self.regions.iter().rev().take(REGION_LIMIT).filter(holds_them).map(|region| region.time).min()
    }

    /// An earlier access of the same group through the same pointer. If there is none, `access` is remembered.
    #[inline]
    pub fn in_group(&mut self, m: &Module, f: &Function, dom: &DomTree, access: Inst) -> Option<Inst> {
        f.attachment(m, access, Sym::INVARIANT_GROUP)?;
        let earlier = self.grouped.entry((f.address(access), f.accessed_type(m, access))).or_insert(access);
        let is_usable = *earlier != access
            && f.is_live(*earlier)
            && dom.dominates(f.block_of(*earlier), f.block_of(access))
            && f.operation(*earlier).ordering() >= f.operation(access).ordering();
        if is_usable {
            return Some(*earlier);
        }
        *earlier = access;
        None
    }
}
