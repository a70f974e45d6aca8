//! AArch64's streaming mode and its ZA and ZT0 storage, which calls switch and save but inlined code does not.

use inbounds_ir::{Attr, AttrSetData, Function, Intrinsic, Module, is_target_intrinsic};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Mode {
    Normal,
    Streaming,
    /// The body runs in whichever mode its caller is in.
    Either,
}

/// The state that the body of a function runs in.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct State {
    mode: Mode,
    holds_za: bool,
    holds_zt0: bool,
    /// Whether the function sets up storage of its own on entry.
    pub starts_anew: bool,
}

impl State {
    pub fn of(m: &Module, attrs: &AttrSetData) -> State {
        let mut state = State { mode: Mode::Normal, holds_za: false, holds_zt0: false, starts_anew: false };
        for attr in attrs.all() {
            let Attr::String(key, _) = attr else { continue };
            let Some(name) = m.text(*key).strip_prefix(b"aarch64_") else { continue };
            match name {
                b"pstate_sm_enabled" | b"pstate_sm_body" => state.mode = Mode::Streaming,
                b"pstate_sm_compatible" if state.mode == Mode::Normal => state.mode = Mode::Either,
                _ => {}
            }
            let is_agnostic = name == b"za_state_agnostic";
            state.holds_za |= is_agnostic || name.ends_with(b"_za");
            state.holds_zt0 |= is_agnostic || name.ends_with(b"_zt0");
            state.starts_anew |= name.starts_with(b"new_");
        }
        state
    }

    /// Whether a call from this state changes the mode or saves storage before it enters `callee`.
    pub fn changes_for(self, callee: State) -> bool {
        (callee.mode != Mode::Either && callee.mode != self.mode)
            || (self.holds_za && !callee.holds_za)
            || (self.holds_zt0 && !callee.holds_zt0)
    }
}

/// Whether a body has code that means something else in another state: assembly, the target's intrinsics, and
/// anything that depends on the length of scalable vectors.
pub fn depends_on_state(m: &Module, f: &Function) -> bool {
    f.insts_by_id().any(|inst| {
        let has_scalable_operand = f.operands(inst).iter().any(|&operand| f.type_of(m, operand).is_scalable_vector());
        let is_bound_call = f.as_call(m, inst).is_some_and(|call| match call.callee.as_global() {
            Some(id) => {
                let name = m.name(id);
                call.intrinsic == Some(Intrinsic::VScale) || is_target_intrinsic(name) || name.starts_with(b"__arm_")
            }
            None => call.callee.is_constant(),
        });
        is_bound_call || has_scalable_operand || f.result_type(inst).is_scalable_vector()
    })
}
