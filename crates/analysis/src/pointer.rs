//! Pointers as a base and a linear offset, and what is known of the objects that they point into.

use inbounds_ir::{
    Align, AttrKind, Flags, Function, GlobalKind, Inst, Linkage, Mark, Module, Opcode, Operation, Sym, Type, Value,
};
use smallvec::SmallVec;

/// How many `getelementptr`s a search looks through.
const CHAIN_LIMIT: usize = 12;

/// A `getelementptr` instruction or constant expression.
#[derive(Clone, Copy)]
pub struct Gep<'a> {
    pub source: Type,
    pub flags: Flags,
    pub base: Value,
    pub indices: &'a [Value],
}

/// What one index of a `getelementptr` adds.
#[derive(Clone, Copy)]
pub enum GepStep {
    Field { offset: u64 },
    Element { index: Value, stride: u64 },
}

impl<'a> Gep<'a> {
    #[inline]
    pub fn new(operation: &Operation, operands: &'a [Value]) -> Gep<'a> {
        Gep { source: operation.element_type(), flags: operation.flags, base: operands[0], indices: &operands[1..] }
    }

    #[inline]
    pub fn of(m: &'a Module, f: &'a Function, value: Value) -> Option<Gep<'a>> {
        match value.as_inst() {
            Some(inst) => (f.opcode(inst) == Opcode::Gep).then(|| Gep::new(f.operation(inst), f.operands(inst))),
            None => Gep::of_constant(m, value),
        }
    }

    #[inline]
    pub fn of_constant(m: &'a Module, value: Value) -> Option<Gep<'a>> {
        let expr = m.as_expr(value).filter(|expr| expr.operation.opcode == Opcode::Gep && expr.in_range.is_none())?;
        Some(Gep::new(&expr.operation, &expr.operands))
    }

    /// One step for each index; `None` where the size is not fixed.
    #[inline]
    pub fn steps(&self, m: &'a Module) -> impl Iterator<Item = Option<GepStep>> + use<'a> {
        let mut ty = self.source;
        self.indices.iter().enumerate().map(move |(position, &index)| {
            if position > 0 && ty.is_struct() {
                let field = m.as_splat_int(index)?.to_u64()?;
                let offset = m.member_offset(ty, field);
                ty = m.member_type(ty, field)?;
                return Some(GepStep::Field { offset: offset? });
            }
            if position > 0 {
                let in_vector = ty.is_vector();
                ty = m.member_type(ty, 0)?;
                // Lanes are packed, so only whole, unpadded ones have an address.
                if in_vector && m.bit_size(ty)? != 8 * m.alloc_size(ty)? {
                    return None;
                }
            }
            let stride = if index.is_zero() { 0 } else { m.alloc_size(ty)? };
            Some(GepStep::Element { index, stride })
        })
    }

    /// The offset in bytes if every index is a constant, wrapped to `width` bits.
    #[inline]
    pub fn constant_offset(&self, m: &Module, width: u32) -> Option<i64> {
        if width > 64 || self.indices.iter().any(|index| index.is_local()) {
            return None;
        }
        let sum = self.steps(m).try_fold(0_i64, |sum, step| {
            Some(sum.wrapping_add(match step? {
                GepStep::Field { offset } => offset as i64,
                GepStep::Element { index, stride } => m.as_i64(index)?.wrapping_mul(stride as i64),
            }))
        })?;
        Some(wrap(sum, width))
    }
}

/// `value`, sign-extended from its low `width` bits.
#[inline]
pub fn wrap(value: i64, width: u32) -> i64 {
    value << (64 - width) >> (64 - width)
}

/// `base + offset + Σ index × scale`, in bytes and modulo `2^width`. Each index is sign-extended or truncated to
/// `width`.
#[derive(Clone, Debug)]
pub struct Decomposed {
    pub base: Value,
    pub offset: i64,
    pub terms: SmallVec<[(Value, i64); 2]>,
    pub width: u32,
    /// The flags that every step had. None are left if merging constants overflowed, or if an index is truncated.
    pub flags: Flags,
}

impl Decomposed {
    /// Looks through chains of scalar `getelementptr`s.
    pub fn new(m: &Module, f: &Function, pointer: Value) -> Decomposed {
        Decomposed::until(m, f, pointer, |_| false)
    }

    /// Stops early at a pointer for which `is_base` holds.
    pub fn until(m: &Module, f: &Function, pointer: Value, mut is_base: impl FnMut(Value) -> bool) -> Decomposed {
        let ty = f.type_of(m, pointer);
        let width = m.index_width(ty);
        let flags = Flags::INBOUNDS | Flags::NUW;
        let mut parts = Decomposed { base: pointer, offset: 0, terms: SmallVec::new(), width, flags };
        if !ty.is_ptr() || width > 64 {
            return parts;
        }
        for _ in 0..CHAIN_LIMIT {
            let Some(gep) = Gep::of(m, f, parts.base) else { break };
            if is_base(parts.base) {
                break;
            }
            let Some(steps) = gep.steps(m).collect::<Option<SmallVec<[GepStep; 4]>>>() else { break };
            parts.base = gep.base;
            parts.flags &= gep.flags;
            for step in steps {
                parts.add_step(m, f, step);
            }
        }
        parts
    }

    /// Takes `inner` to be the address that the base has.
    pub fn rebase(&mut self, inner: Decomposed) {
        self.base = inner.base;
        self.flags = Flags::empty();
        self.offset = self.sum(self.offset, inner.offset.into());
        self.terms.extend(inner.terms);
    }

    fn add_step(&mut self, m: &Module, f: &Function, step: GepStep) {
        match step {
            GepStep::Field { offset } => self.offset = self.sum(self.offset, offset.into()),
            GepStep::Element { stride: 0, .. } => {}
            GepStep::Element { index, stride } => {
                if f.type_of(m, index).int_width().is_some_and(|width| width > self.width) {
                    self.flags = Flags::empty();
                }
                if let Some(constant) = m.as_i64(index) {
                    self.offset = self.sum(self.offset, i128::from(constant) * i128::from(stride));
                } else if let Some(at) = self.terms.iter().position(|&(other, _)| other == index) {
                    let (_, scale) = self.terms[at];
                    self.terms[at] = (index, self.sum(scale, stride.into()));
                } else {
                    let scale = self.sum(0, stride.into());
                    self.terms.push((index, scale));
                }
            }
        }
    }

    fn sum(&mut self, a: i64, b: i128) -> i64 {
        let exact = i128::from(a) + b;
        let wrapped = wrap(exact as i64, self.width);
        if i128::from(wrapped) != exact {
            self.flags = Flags::empty();
        }
        wrapped
    }
}

/// The pointer that is left once constant offsets are taken away, and their sum.
#[inline]
pub fn strip_constant_offset(m: &Module, f: &Function, mut pointer: Value) -> (Value, i64) {
    let mut total = 0_i64;
    for _ in 0..CHAIN_LIMIT {
        let Some(gep) = Gep::of(m, f, pointer) else { break };
        let ty = f.type_of(m, pointer);
        if !ty.is_ptr() {
            break;
        }
        let width = m.index_width(ty);
        let Some(offset) = gep.constant_offset(m, width) else { break };
        pointer = gep.base;
        total = wrap(total.wrapping_add(offset), width);
    }
    (pointer, total)
}

/// The pointer from which `pointer` is computed, as far as a short search finds.
#[inline]
pub fn underlying_object(m: &Module, f: &Function, mut pointer: Value) -> Value {
    for _ in 0..CHAIN_LIMIT {
        match Gep::of(m, f, pointer) {
            Some(gep) => pointer = gep.base,
            None => break,
        }
    }
    pointer
}

/// The size of an `alloca` whose count is a constant.
pub fn alloca_size(m: &Module, f: &Function, alloca: Inst) -> Option<u64> {
    m.alloc_size(f.operation(alloca).element_type())?.checked_mul(m.as_u64(f.operand(alloca, 0))?)
}

/// Whether an instruction is an `alloca` that is part of the function's fixed frame.
#[inline]
pub fn is_static_alloca(m: &Module, f: &Function, inst: Inst) -> bool {
    f.opcode(inst) == Opcode::Alloca
        && f.block_of(inst) == f.entry()
        && m.as_u64(f.operand(inst, 0)).is_some()
        && !f.operation(inst).marks().contains(Mark::INALLOCA)
}

/// The exact size of the object that starts at `object`.
pub fn object_size(m: &Module, f: &Function, object: Value) -> Option<u64> {
    if let Some(alloca) = f.defined_by(object, Opcode::Alloca) {
        alloca_size(m, f, alloca)
    } else if let Some(index) = object.as_arg() {
        m.alloc_size(m.param_attrs(m.function_info(f.id()).attrs, index).ty(AttrKind::ByVal)?)
    } else {
        let id = object.as_global()?;
        m.definitive_initializer(id).and_then(|_| m.alloc_size(m.global(id).value_type))
    }
}

/// How many bytes from `base` on can be read anywhere in the function.
pub fn dereferenceable_bytes(m: &Module, f: &Function, base: Value) -> u64 {
    let bytes = if let Some(index) = base.as_arg() {
        let attrs = m.param_attrs(m.function_info(f.id()).attrs, index);
        attrs
            .int(AttrKind::Dereferenceable)
            .or_else(|| m.store_size(attrs.ty(AttrKind::ByVal).or(attrs.ty(AttrKind::SRet))?))
    } else if let Some(id) = base.as_global() {
        let global = m.global(id);
        let is_there = global.as_variable().is_some() && global.linkage != Linkage::ExternWeak;
        if is_there { m.store_size(global.value_type) } else { None }
    } else {
        object_size(m, f, base)
    };
    bytes.unwrap_or(0)
}

/// The alignment that `base` itself is declared to have.
pub fn declared_align(m: &Module, f: &Function, base: Value) -> Align {
    let align = if let Some(index) = base.as_arg() {
        m.param_attrs(m.function_info(f.id()).attrs, index).align()
    } else if let Some(id) = base.as_global() {
        let global = m.global(id);
        match global.kind {
            GlobalKind::Variable(_) => global.align.or_else(|| m.abi_align(global.value_type)),
            _ => None,
        }
    } else if let Some(inst) = base.as_inst() {
        match f.opcode(inst) {
            Opcode::Alloca => Some(f.operation(inst).align()),
            Opcode::Load => f
                .attachment(m, inst, Sym::ALIGN)
                .and_then(|node| Align::new(m.field_u64(*m.node(node).fields.first()?)?)),
            _ => f.as_call(m, inst).and_then(|call| call.result_attrs().iter().filter_map(|set| set.align()).max()),
        }
    } else {
        None
    };
    align.unwrap_or(Align::ONE)
}

/// Whether a load of this size and alignment is safe wherever `pointer` is available.
pub(crate) fn is_dereferenceable(m: &Module, f: &Function, pointer: Value, size: u64, align: Align) -> bool {
    let (base, offset) = strip_constant_offset(m, f, pointer);
    let Ok(offset) = u64::try_from(offset) else { return false };
    // A step that leaves the object on the way could make the pointer poison.
    let mut chain =
        std::iter::successors(Some(pointer), |&step| if step == base { None } else { Some(Gep::of(m, f, step)?.base) });
    offset.checked_add(size).is_some_and(|end| end <= dereferenceable_bytes(m, f, base))
        && declared_align(m, f, base).at_offset(offset) >= align
        && chain.all(|step| {
            Gep::of(m, f, step)
                .is_none_or(|gep| gep.constant_offset(m, 64).is_some_and(|part| (0..=offset as i64).contains(&part)))
        })
}

/// Whether the address 0 may be part of an object, for pointers of type `ty` in this function.
pub fn null_is_valid(m: &Module, f: &Function, ty: Type) -> bool {
    m.scalar_type(ty) != Type::PTR || m.function_attrs(m.function_info(f.id()).attrs).has(AttrKind::NullPointerIsValid)
}
