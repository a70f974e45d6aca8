//! The functions of the C library whose meaning is encoded.

use inbounds_ir::{Access, Call, Inst, Intrinsic, Opcode, Type};
use inbounds_target::library::{LibraryFunction, is_builtin};

use super::pointer::{Place, locals_of};
use super::{Encoder, int};
use crate::smt::Term;
use crate::world::{Byte, Lane, Origin, Res, Side, local_object};

/// How many bytes of a string are read while it is known where it ends, or that it goes on.
const MAX_KNOWN_BYTES: u64 = 256;

/// The least number of bytes that are read of any other.
const MIN_UNROLLED_BYTES: u64 = 8;

impl Encoder<'_> {
    /// The name of the library function that a call reaches, without the suffix of its precision.
    pub(super) fn library_function(&self, call: &Call) -> Option<&'static str> {
        if let Some(function) = LibraryFunction::called_by(self.m, self.f, call) {
            return Some(function.stem);
        }
        // The table lacks those that no pass knows.
        let id = call.target.filter(|&id| is_builtin(call) && self.m.global(id).is_declaration())?;
        let signature = self.m.signature(call.sig.function_type);
        let has_type = signature.result == Type::I32 && signature.params[..] == [Type::I64];
        (has_type && matches!(self.m.name(id), b"ffsl" | b"ffsll")).then_some("ffs")
    }

    /// `None` for a function that is to be treated as any external one.
    pub(super) fn library_call(&mut self, function: &str, inst: Inst, args: &[Vec<Lane>]) -> Res<Option<Vec<Lane>>> {
        let operation = self.f.operation(inst);
        let scalars = args.concat();
        let width = self.width(operation.ty);
        let result = match function {
            "malloc" | "calloc" => {
                let count = self.length(scalars[0]);
                let (size, byte) = match scalars.get(1) {
                    Some(&element) => (self.length(element), Byte::zero()),
                    None => (count.like(1), Byte::uninitialized()),
                };
                self.allocate_on_heap(inst, count * size, int::overflows_unsigned(Opcode::Mul, count, size), byte)?
            }
            "free" => return self.free(scalars[0]),
            "memcmp" | "bcmp" => self.compare_memory(inst, &scalars, function == "memcmp")?,
            "strlen" => self.string_length(inst, scalars[0])?,
            "ffs" => {
                let bits = scalars[0].bits;
                Lane::new(bits.is(0).select(bits, int::trailing_zeros(bits).plus(1)).zext(width), scalars[0].poison)
            }
            "abs" | "labs" | "llabs" => {
                let args = [args[0].clone(), vec![Lane::defined(Term::bool(true))]];
                return self.pure_intrinsic(Intrinsic::Abs, operation, operation.ty, &args);
            }
            stem => {
                let which = match stem {
                    "fabs" => Intrinsic::FAbs,
                    "copysign" => Intrinsic::CopySign,
                    "floor" => Intrinsic::Floor,
                    "ceil" => Intrinsic::Ceil,
                    "trunc" => Intrinsic::Trunc,
                    "round" => Intrinsic::Round,
                    "rint" | "nearbyint" | "roundeven" => Intrinsic::RoundEven,
                    _ => return Ok(None),
                };
                return self.pure_intrinsic(which, operation, operation.ty, args);
            }
        };
        Ok(Some(vec![result]))
    }

    /// Whether there is room is an input. An optimizer may count on it, so only a proof covers the failure.
    fn allocate_on_heap(&mut self, inst: Inst, size: Term, overflows: Term, byte: Byte) -> Res<Lane> {
        let name = self.f.name(inst.into());
        let earlier =
            self.world.locals.iter().filter(|it| it.side == self.side && it.is_heap && it.name == name).count();
        let pointer = self.allocate(inst.into(), Place::Heap, size, u64::from(self.world.pointer_bits / 8))?;
        let fails = Term::input(&format!("allocation {name:?} {earlier} fails"), &[], 1)
            | overflows
            | !self.world.is_small(self.world.locals.len() - 1);
        self.doubt_if(fails, "an allocation may fail");
        let effects = self.m.function_attrs(self.attrs()).memory();
        let is_same = effects == self.other.m.function_attrs(self.other.attrs()).memory();
        if !effects.get(inbounds_ir::MemoryKind::Inaccessible).contains(Access::READ_WRITE) {
            let had_one = self.world.locals.iter().any(|local| local.side == Side::Source && local.is_heap);
            self.fail_if(Term::bool(!is_same || !had_one), "a function that promises no effects allocates", false);
            self.doubt("a function that promises no effects allocates");
        }
        self.start_life(pointer, byte)?;
        Ok(Lane::select(fails, Lane::defined(pointer.bits.like(0)), pointer))
    }

    /// Only for what no outside code knows of.
    fn free(&mut self, pointer: Lane) -> Res<Option<Vec<Lane>>> {
        let locals = locals_of(pointer);
        let is_own = |leaf: &Term| leaf.is_false() || locals.iter().any(|&(index, _)| local_object(index) == *leaf);
        let is_private =
            |&(index, _): &(usize, Term)| self.world.locals[index].is_heap && self.has_escaped(index).is_false();
        if locals.len() > 1
            || !pointer.object.leaves().iter().all(is_own)
            || !locals.iter().all(is_private)
            || self.world.null_is_valid
        {
            return Ok(None);
        }
        let pointer = self.require_defined(&[pointer])[0];
        let mut is_allowed = pointer.bits.is(0);
        if let [(index, is_it)] = locals[..] {
            is_allowed = is_it
                .select(pointer.bits.equals(self.world.locals[index].address) & self.is_alive(pointer), is_allowed);
            self.state.is_alive[index] = self.state.is_alive[index] & !is_it;
        }
        self.undefined_if(!is_allowed);
        Ok(Some(Vec::new()))
    }

    /// Whether to read the byte at `index`. If not, executions for which `goes_on` holds are cut off.
    fn continues(&mut self, index: u64, goes_on: Term) -> bool {
        let limit =
            if goes_on.is_true() { MAX_KNOWN_BYTES } else { MIN_UNROLLED_BYTES.max(self.settings.unroll.into()) };
        if index >= limit && !goes_on.is_false() {
            self.run.is_cut_off |= self.state.is_reached & goes_on;
            self.state.is_reached = self.state.is_reached & !goes_on;
        }
        index < limit && !goes_on.is_false()
    }

    fn compare_memory(&mut self, inst: Inst, args: &[Lane], is_ordered: bool) -> Res<Lane> {
        let size = self.length(args[2]);
        let a = self.touch_range(inst, args[0], size, Access::READ)?;
        let b = self.touch_range(inst, args[1], size, Access::READ)?;
        let width = self.width(self.f.result_type(inst));
        if (a.bits, a.object) == (b.bits, b.object) {
            return Ok(Lane::defined(Term::int(width, 0)));
        }
        let (mut differs, mut is_less, mut poison) = (Term::bool(false), Term::bool(false), Term::bool(false));
        let mut index = 0;
        while self.continues(index, self.size(index).ult(size)) {
            let (x, y) = (self.read_scalar(a.advanced(index), Type::I8), self.read_scalar(b.advanced(index), Type::I8));
            let counts = self.size(index).ult(size) & !differs;
            self.doubt_if(self.size(index).ult(size) & (x.poison | y.poison), "memory that is compared holds poison");
            poison |= counts & (x.poison | y.poison);
            is_less |= counts & x.bits.ult(y.bits);
            differs |= counts & !x.bits.equals(y.bits);
            index += 1;
        }
        let any = self.choose(Origin::Either, width);
        let fits = !any.is(0) & Term::bool(is_ordered).implies(any.sign().equals(is_less));
        let unequal = fits.select(any, is_less.select(any.like(-1), any.like(1)));
        Ok(Lane::new(differs.select(unequal, any.like(0)), poison))
    }

    fn string_length(&mut self, inst: Inst, text: Lane) -> Res<Lane> {
        let text = self.require_defined(&[text])[0];
        let mut length = Term::int(self.width(self.f.result_type(inst)), 0);
        let (mut index, mut goes_on) = (0, Term::bool(true));
        while self.continues(index, goes_on) {
            let is_reached = self.state.is_reached;
            self.state.is_reached = is_reached & goes_on;
            self.touch(inst, text.advanced(index), self.size(1), Access::READ)?;
            let byte = self.read_scalar(text.advanced(index), Type::I8);
            let is_end = self.require_defined(&[Lane::new(byte.bits.is(0), byte.poison)])[0].bits;
            self.state.is_reached = is_reached;
            length = goes_on.select(length.like(index as i64), length);
            goes_on = goes_on & !is_end;
            index += 1;
        }
        Ok(Lane::defined(length))
    }
}
