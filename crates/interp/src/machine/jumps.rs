//! `setjmp` and `longjmp`. The buffer holds a token, which names what was saved.

use inbounds_ir::{Inst, Opcode, Type};

use super::{Frame, Machine, Site};
use crate::eval::Mode;
use crate::memory::{Byte, Origin};
use crate::object_id::ObjectId;
use crate::stop::{Res, undefined};
use crate::value::Val;

/// Tokens start here, so that other contents of a buffer are not taken for one.
const FIRST_TOKEN: u64 = 0x6a6d_7062_0000_0000;

/// Where the token lies. The builtin form leaves the words before it to the front end.
const TOKEN_OFFSET: u64 = 24;

struct Target {
    token: u64,
    buffer: (ObjectId, u64),
    depth: usize,
    call: Inst,
    registers: Vec<Val>,
}

#[derive(Default)]
pub struct Jumps {
    /// The calls of `setjmp` whose functions are still running, oldest first.
    targets: Vec<Target>,
    /// How often `setjmp` has been called.
    count: u64,
}

impl Jumps {
    /// Notes that only `frames` frames are left.
    #[inline]
    pub fn leave(&mut self, frames: usize) {
        while self.targets.pop_if(|target| target.depth >= frames).is_some() {}
    }
}

impl Machine<'_> {
    /// `None` for any other function, and for a jump to a function outside the module.
    pub fn call_jump_function(&mut self, name: &str, site: &Site) -> Res<Option<Val>> {
        match (name, &site.args[..]) {
            ("setjmp" | "_setjmp" | "sigsetjmp" | "__sigsetjmp" | "llvm.eh.sjlj.setjmp", [buffer, ..])
                if self.arg_type(site, 0).is_ptr() && site.result.is_int() =>
            {
                self.set_jump(buffer)?;
                Ok(Some(Val::int(self.eval.width(site.result)?, 0)))
            }
            ("longjmp" | "_longjmp" | "siglongjmp" | "__longjmp_chk", [buffer, value]) => {
                let value = self.eval.definite(value, "the value for setjmp to return")?.bits.low_word();
                self.long_jump(buffer, value.max(1))
            }
            ("llvm.eh.sjlj.longjmp", [buffer]) => self.long_jump(buffer, 1),
            _ => Ok(None),
        }
    }

    fn set_jump(&mut self, pointer: &Val) -> Res<()> {
        let token = FIRST_TOKEN + self.jumps.count;
        self.store(&Self::advanced(pointer, TOKEN_OFFSET), &Val::int(64, token), Type::I64, 1)?;
        self.jumps.count += 1;
        let pointer = self.eval.definite(pointer, "the pointer")?;
        let buffer = (pointer.object, pointer.bits.low_word());
        let Frame { inst: call, base, .. } = *self.frame();
        let depth = self.frames.len() - 1;
        let registers = self.registers[base..].to_vec();
        self.spend_on_bytes((registers.len() * size_of::<Val>() + self.jumps.targets.len()) as u64)?;
        self.jumps.targets.retain(|old| (old.depth, old.call, old.buffer) != (depth, call, buffer));
        self.jumps.targets.push(Target { token, buffer, depth, call, registers });
        Ok(())
    }

    fn long_jump(&mut self, buffer: &Val, value: u64) -> Res<Option<Val>> {
        let token = self.load(&Self::advanced(buffer, TOKEN_OFFSET), Type::I64, 1)?;
        let token = self.eval.definite(&token, "the buffer of longjmp")?.bits.low_word();
        match self.jumps.targets.iter().rposition(|target| target.token == token) {
            Some(index) => self.return_again(index, value).map(Some),
            None if self.is_validating() => Ok(None),
            None => undefined("longjmp to a buffer that no running function has set"),
        }
    }

    /// The latest call of `setjmp` whose buffer an external function can reach.
    fn shared_jump_target(&self) -> Option<usize> {
        let is_shared = |target: &Target| match self.memory.get(target.buffer.0).map(|object| object.origin) {
            Some(Origin::Global(id)) => !self.module.global(id).linkage.is_local(),
            _ => false,
        };
        self.jumps.targets.iter().rposition(is_shared)
    }

    pub fn may_jump_from_outside(&self) -> bool {
        self.shared_jump_target().is_some()
    }

    /// What an external function does by calling `longjmp`. `None` if it has no buffer to jump to.
    pub fn jump_from_outside(&mut self) -> Res<Option<Val>> {
        self.shared_jump_target().map(|index| self.return_again(index, 1)).transpose()
    }

    /// Puts the top frame at a call of `setjmp`, and gives the result that the call is to finish with.
    fn return_again(&mut self, index: usize, value: u64) -> Res<Val> {
        let Target { token, depth, call, .. } = self.jumps.targets[index];
        while self.frames.len() > depth + 1 {
            self.pop_frame();
        }
        self.frame_mut().inst = call;
        let Frame { function, base, stack, .. } = *self.frame();
        self.registers[base..].clone_from_slice(&self.jumps.targets[index].registers);
        self.spend_on_bytes(((self.registers.len() - base) * size_of::<Val>()) as u64)?;
        if self.eval.mode == Mode::Source {
            // C leaves the locals that have changed indeterminate, so that they may live in registers.
            for &id in &self.stack[stack.objects..] {
                if self.memory[id].changed_after_jumps > token - FIRST_TOKEN {
                    self.memory[id].bytes.fill(Byte::UNDEF);
                }
            }
        }
        Ok(Val::int(self.eval.width(function.result_type(call))?, value))
    }

    /// Notes a write, unless it is volatile.
    #[inline]
    pub(super) fn note_change_for_jumps(&mut self, object: ObjectId) {
        if self.jumps.targets.is_empty() {
            return;
        }
        let Frame { function, inst, .. } = *self.frame();
        if function.opcode(inst) != Opcode::Store || !function.operation(inst).is_volatile() {
            self.memory[object].changed_after_jumps = self.jumps.count;
        }
    }
}
