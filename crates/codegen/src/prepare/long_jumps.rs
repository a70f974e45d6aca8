//! `__builtin_setjmp` and `__builtin_longjmp`, as inline assembly.
//!
//! The buffer has the frame pointer, the address to resume at and the stack pointer. The front end stores the first and
//! the last. No other register survives the jump, so the place that it comes to destroys them all.

use inbounds_ir::{Attr, AttrKind, AttrListData, CallSig, InlineAsm, Opcode, Operation, Type, Value};
use inbounds_passes::edit::Build;

use super::{Expander, Expansion};

const SET_JUMP: &str =
    "leaq 1f(%rip), %rax\nmovq %rax, 8(%rdi)\nxorl %eax, %eax\njmp 2f\n1: endbr64\nmovl $$1, %eax\n2:";
const LONG_JUMP: &str = "movq (%rdi), %rbp\nmovq 16(%rdi), %rsp\njmpq *8(%rdi)";
const OTHER_REGISTERS: [&str; 12] = ["rbx", "rcx", "rdx", "rsi", "r8", "r9", "r10", "r11", "r12", "r13", "r14", "r15"];

impl Expander<'_> {
    pub(super) fn set_jump(&mut self, buffer: Value) -> Expansion {
        let mut constraints = String::from("={eax},={rdi},1,~{memory},~{flags}");
        constraints.extend(OTHER_REGISTERS.map(|name| format!(",~{{{name}}}")));
        constraints.extend((0..16).map(|number| format!(",~{{xmm{number}}}")));
        let results = self.m.struct_type(&[Type::I32, Type::PTR], false);
        let results = self.on_jump_buffer(SET_JUMP, &constraints, AttrKind::ReturnsTwice, results, buffer)?;
        Some(self.members(results)[0])
    }

    pub(super) fn long_jump(&mut self, buffer: Value) -> Expansion {
        self.on_jump_buffer(LONG_JUMP, "{rdi},~{memory}", AttrKind::NoReturn, Type::VOID, buffer)
    }

    /// `None` under a shadow stack, which the jump would leave behind.
    fn on_jump_buffer(&mut self, text: &str, constraints: &str, attr: AttrKind, ty: Type, buffer: Value) -> Expansion {
        let m = self.m;
        if m.flag("cf-protection-return").is_some_and(|value| m.field_u64(value) != Some(0)) {
            return None;
        }
        let assembly = m.inline_asm(InlineAsm {
            text: m.sym(text),
            constraints: m.sym(constraints),
            side_effects: true,
            align_stack: false,
            intel_dialect: false,
            can_unwind: false,
        });
        let function = m.attr_set([Attr::Flag(attr), Attr::Flag(AttrKind::NoUnwind)]);
        let attrs = m.attr_list(AttrListData { function, ..AttrListData::default() });
        let sig = m.intern_call_sig(CallSig { attrs, ..CallSig::plain(m.function_type(ty, &[Type::PTR], false)) });
        Some(self.insert(Operation::call(Opcode::Call, sig, 1, ty), &[assembly, buffer]).into())
    }
}
