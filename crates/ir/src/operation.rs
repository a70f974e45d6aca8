//! Everything about an instruction except its operands and its place.

use crate::{
    Align, AtomicOrdering, AttrList, Context, Flags, FloatPredicate, IntPredicate, Mark, Opcode, RmwOp, Sym, TailKind,
    Type,
};

/// Two instructions with equal operations and equal operands do the same thing.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Operation {
    pub opcode: Opcode,
    /// A predicate, an [`RmwOp`] or a [`TailKind`].
    variant: u8,
    pub flags: Flags,
    /// The type of the result.
    pub ty: Type,
    /// A type, a [`CallSigId`] or a synchronization scope.
    reference: u32,
    /// A call's number of arguments; otherwise the alignment, two orderings and the marks, a byte each.
    details: [u8; 4],
}

/// What a call says about its callee and its bundles.
#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub struct CallSig {
    pub function_type: Type,
    pub attrs: AttrList,
    /// The number of the calling convention; 0 is C's.
    pub convention: u16,
    /// Each bundle's tag and number of operands.
    pub bundles: smallvec::SmallVec<[(Sym, u32); 1]>,
}

impl CallSig {
    pub fn plain(function_type: Type) -> CallSig {
        CallSig { function_type, attrs: AttrList::EMPTY, convention: 0, bundles: Default::default() }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct CallSigId(u32);

impl Context {
    pub fn intern_call_sig(&self, sig: CallSig) -> CallSigId {
        CallSigId(self.call_sigs.intern(sig))
    }

    #[inline]
    pub fn call_sig(&self, id: CallSigId) -> &CallSig {
        self.call_sigs.get(id.0)
    }
}

impl Operation {
    #[inline]
    pub const fn new(opcode: Opcode, ty: Type) -> Operation {
        Operation { opcode, variant: 0, flags: Flags::empty(), ty, reference: 0, details: [0; 4] }
    }

    /// An instruction with no result.
    #[inline]
    pub const fn void(opcode: Opcode) -> Operation {
        Operation::new(opcode, Type::VOID)
    }

    #[inline]
    pub fn icmp(predicate: IntPredicate, ty: Type) -> Operation {
        Operation { variant: predicate as u8, ..Operation::new(Opcode::ICmp, ty) }
    }

    pub fn fcmp(predicate: FloatPredicate, ty: Type) -> Operation {
        Operation { variant: predicate as u8, ..Operation::new(Opcode::FCmp, ty) }
    }

    pub fn gep(source: Type, ty: Type) -> Operation {
        Operation { reference: source.0, ..Operation::new(Opcode::Gep, ty) }
    }

    pub fn alloca(allocated: Type, align: Align, ty: Type) -> Operation {
        Operation { reference: allocated.0, ..Operation::new(Opcode::Alloca, ty) }.with_align(align)
    }

    pub fn load(ty: Type, align: Align) -> Operation {
        Operation::new(Opcode::Load, ty).with_align(align)
    }

    pub fn store(align: Align) -> Operation {
        Operation::void(Opcode::Store).with_align(align)
    }

    pub fn atomic_rmw(op: RmwOp, ty: Type) -> Operation {
        Operation { variant: op as u8, ..Operation::new(Opcode::AtomicRmw, ty) }
    }

    /// A `call`, an `invoke` or a `callbr`.
    pub fn call(opcode: Opcode, sig: CallSigId, arg_count: usize, ty: Type) -> Operation {
        Operation { reference: sig.0, details: (arg_count as u32).to_le_bytes(), ..Operation::new(opcode, ty) }
    }

    #[inline]
    pub fn with_flags(self, flags: Flags) -> Operation {
        Operation { flags, ..self }
    }

    #[inline]
    pub fn with_type(self, ty: Type) -> Operation {
        Operation { ty, ..self }
    }

    #[inline]
    pub fn with_align(mut self, align: Align) -> Operation {
        self.details[0] = align.0;
        self
    }

    /// The empty scope is the whole system.
    pub fn with_ordering(mut self, ordering: AtomicOrdering, scope: Sym) -> Operation {
        self.details[1] = ordering as u8;
        self.reference = scope.index() as u32;
        self
    }

    pub fn with_failure_ordering(mut self, ordering: AtomicOrdering) -> Operation {
        self.details[2] = ordering as u8;
        self
    }

    /// Not for calls.
    pub fn with_marks(mut self, marks: Mark) -> Operation {
        self.details[3] = marks.bits();
        self
    }

    /// For a `getelementptr` or an `alloca`.
    pub fn with_element_type(self, ty: Type) -> Operation {
        Operation { reference: ty.0, ..self }
    }

    pub fn with_tail(self, kind: TailKind) -> Operation {
        Operation { variant: kind as u8, ..self }
    }

    pub fn with_sig(self, sig: CallSigId) -> Operation {
        Operation { reference: sig.0, ..self }
    }

    /// The same for exchanged operands, if it commutes or is a comparison.
    #[inline]
    pub fn swapped(self) -> Operation {
        match self.opcode {
            Opcode::ICmp => self.with_predicate(self.predicate().swapped()),
            Opcode::FCmp => Operation::fcmp(self.float_predicate().swapped(), self.ty).with_flags(self.flags),
            _ => self,
        }
    }

    #[inline]
    pub fn with_predicate(self, predicate: IntPredicate) -> Operation {
        Operation { variant: predicate as u8, ..self }
    }

    #[inline]
    pub fn predicate(&self) -> IntPredicate {
        IntPredicate::ALL[usize::from(self.variant)]
    }

    pub fn float_predicate(&self) -> FloatPredicate {
        FloatPredicate::ALL[usize::from(self.variant)]
    }

    pub fn rmw_op(&self) -> RmwOp {
        RmwOp::ALL[usize::from(self.variant)]
    }

    pub fn tail(&self) -> TailKind {
        TailKind::ALL[usize::from(self.variant)]
    }

    /// The source type of a `getelementptr`, or the allocated type of an `alloca`.
    #[inline]
    pub fn element_type(&self) -> Type {
        Type(self.reference)
    }

    #[inline]
    pub fn sig(&self) -> CallSigId {
        CallSigId(self.reference)
    }

    #[inline]
    pub fn arg_count(&self) -> usize {
        u32::from_le_bytes(self.details) as usize
    }

    #[inline]
    pub fn align(&self) -> Align {
        Align(self.details[0])
    }

    #[inline]
    pub fn ordering(&self) -> AtomicOrdering {
        AtomicOrdering::ALL[usize::from(self.details[1])]
    }

    pub fn failure_ordering(&self) -> AtomicOrdering {
        AtomicOrdering::ALL[usize::from(self.details[2])]
    }

    pub fn sync_scope(&self) -> Sym {
        Sym::from_raw(self.reference)
    }

    /// Not for calls.
    #[inline]
    pub fn marks(&self) -> Mark {
        Mark::from_bits_retain(self.details[3])
    }

    #[inline]
    pub fn is_volatile(&self) -> bool {
        self.marks().contains(Mark::VOLATILE)
    }

    /// Whether a load or a store is neither volatile nor atomic.
    #[inline]
    pub fn is_simple(&self) -> bool {
        self.details[1] == 0 && self.details[3] == 0
    }
}
