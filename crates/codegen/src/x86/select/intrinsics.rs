//! The intrinsics that are left after preparation.

use inbounds_analysis::effects::MemoryTransfer;
use inbounds_ir::{Call, Inst, Intrinsic, IntrinsicSpec, Value};

use super::parts::is_scalar;
use super::{Selected, Selector};
use crate::machine::{Address, Anchor, Class, Op, SlotKind, Var};
use crate::x86::Sequence;
use crate::x86::instruction::Mnemonic;
use crate::{FramePointer, Refusal};

/// The bytes of a System V `va_list`.
const VA_LIST_SIZE: u64 = 24;

impl Selector<'_> {
    pub(super) fn intrinsic(&mut self, inst: Inst, call: &Call, intrinsic: Intrinsic) -> Selected {
        use Intrinsic::*;
        let m = self.m;
        let args = call.args;
        let ty = args.first().map(|&arg| self.ty(arg));
        match intrinsic {
            LifetimeStart | LifetimeEnd | Assume | NoAliasScopeDecl | InvariantEnd | DoNothing | SideEffect | VaEnd
            | PseudoProbe | FakeUse => {}
            InvariantStart => self.define_as(m.zero(self.f.result_type(inst))),
            Expect | ExpectWithProbability | LaunderInvariantGroup | StripInvariantGroup => self.define_as(args[0]),
            _ if let Some(transfer) = MemoryTransfer::of(m, self.f, inst) => self.transfer(&transfer),
            ThreadLocalAddress => self.define_as(args[0]),
            Trap | UbsanTrap => _ = self.op(Mnemonic::Ud2).emit(),
            DebugTrap => _ = self.op(Mnemonic::Int3).emit(),
            Prefetch => self.prefetch(args),
            VaStart => self.start_variadic(args[0]),
            VaCopy => {
                let [to, from] = [args[0], args[1]].map(|list| self.address(list));
                self.copy_bytes(to, from, if self.incoming.is_windows { 8 } else { VA_LIST_SIZE });
            }
            StackSave => {
                let pointer = self.stack_pointer();
                self.define(pointer);
            }
            StackRestore => {
                self.out.needs.moves_stack_pointer = true;
                let pointer = self.var(args[0]);
                self.build(Op::Sequence(Sequence::WriteStackPointer)).read(pointer, 8).emit();
            }
            EhTypeIdFor => {
                let selector = self.type_selector(args[0]);
                self.define_as(m.int(self.f.result_type(inst), selector.into()));
            }
            ReturnAddress => {
                let address = match m.as_u64(args[0]).unwrap_or(0) {
                    0 => Address::at(Anchor::Incoming).plus(-8),
                    depth => Address::of(self.frame_address(depth)).plus(8),
                };
                let result = self.load_bytes(address, 8);
                self.define(result);
            }
            Other => return self.rare_intrinsic(call),
            _ if let Some(ty) = ty.filter(|&ty| is_scalar(ty) && ty.is_float()) => {
                let result = self.float_intrinsic(intrinsic, ty, args).ok_or_else(|| self.unknown(call))?;
                self.define(result);
            }
            _ if let Some(ty) = ty.filter(|&ty| is_scalar(ty) && ty.is_int()) => {
                let results = self.integer_intrinsic(intrinsic, ty, args).ok_or_else(|| self.unknown(call))?;
                self.define_parts(&results);
            }
            _ => return self.vector_intrinsic(inst, call),
        }
        Ok(())
    }

    pub(super) fn unknown(&self, call: &Call) -> Refusal {
        Refusal::new(format_args!(
            "the intrinsic {}",
            String::from_utf8_lossy(call.target.map_or(b"", |id| self.m.name(id)))
        ))
    }

    fn define_as(&mut self, value: Value) {
        let vars = self.vars(value);
        self.define_parts(&vars);
    }

    fn rare_intrinsic(&mut self, call: &Call) -> Selected {
        let spec = call.target.and_then(|id| IntrinsicSpec::find(self.m.name(id)));
        let result = match spec.map(|spec| spec.stem) {
            Some("frameaddress") => self.frame_address(self.m.as_u64(call.args[0]).unwrap_or(0)),
            Some("addressofreturnaddress") => self.lea(8, Address::at(Anchor::Incoming).plus(-8)),
            Some("eh.dwarf.cfa") => self.lea(8, Address::at(Anchor::Incoming)),
            Some("get.rounding") => self.rounding_direction(),
            Some("thread.pointer") => self.thread_pointer(),
            Some("stackprotector") => {
                let slot = self.slot_of(call.args[1]).ok_or_else(|| self.unknown(call))?;
                self.out.code.slots[slot].kind = SlotKind::Guard;
                self.store_value(call.args[0], Address::at(Anchor::Slot(slot)), Default::default());
                return Ok(());
            }
            Some("readcyclecounter") => {
                return self.read_counter(Mnemonic::Rdtsc, &[]).ok_or_else(|| self.unknown(call));
            }
            _ => return self.builtin(call),
        };
        self.define(result);
        Ok(())
    }

    /// The frame pointer of the function so many calls up, if they all keep one.
    fn frame_address(&mut self, depth: u64) -> Var {
        self.out.needs.frame_pointer = FramePointer::All;
        let own = self.build(Op::Sequence(Sequence::ReadFramePointer)).def(Class::General, 8).emit();
        (0..depth.min(1 << 16)).fold(own, |frame, _| self.load_bytes(Address::of(frame), 8))
    }

    fn prefetch(&mut self, args: &[Value]) {
        const BY_LOCALITY: [Mnemonic; 4] =
            [Mnemonic::Prefetchnta, Mnemonic::Prefetcht2, Mnemonic::Prefetcht1, Mnemonic::Prefetcht0];
        let is_data = !args[3].is_zero();
        if is_data {
            let address = self.address(args[0]);
            self.op(BY_LOCALITY[self.m.as_u64(args[2]).unwrap_or(3).min(3) as usize]).memory(address, 1).emit();
        }
    }
}
