//! Rewrites, in the IR, whatever instruction selection has no instructions for.
//!
//! ```text
//! %q = udiv i128 %a, %b    =>    %q = call i128 @__udivti3(i128 %a, i128 %b)
//! ```
//!
//! Each expansion takes one step, and what it makes is looked at in its turn. Most are written for any shape, so they
//! serve vectors as well. A vector operation without an expansion is done lane by lane.

mod atomics;
mod bits;
mod constants;
mod conversions;
mod expander;
mod floats;
mod integers;
mod intrinsics;
mod library;
mod long_jumps;
mod masked;
mod multiples;
mod placement;
mod protector;
mod strict;
mod vectors;
mod wide;

use inbounds_ir::{AttrKind, Function, Inst, Module, Opcode, Value};
use inbounds_passes::Pipeline;
use rayon::prelude::*;

use self::expander::Expander;
pub use self::multiples::inverse_of_odd;
use crate::x86::cpu::Cpu;
use crate::{Refusal, Settings, Stage, Watch};

/// The value that takes the place of an instruction. `None` leaves the instruction.
type Expansion = Option<Value>;

const HOOK_ATTRIBUTES: [&str; 2] = ["instrument-function-entry-inlined", "instrument-function-exit-inlined"];

pub fn run(m: &mut Module, settings: &Settings, watch: &Watch) -> Result<(), Refusal> {
    let ids: Vec<_> = m.definitions().collect();
    let needs_lowering = ids.par_iter().any(|&id| {
        let attrs = m.function_attrs(m.function_info(id).attrs);
        HOOK_ATTRIBUTES.iter().any(|name| m.string_attr(attrs, name).is_some())
            || m.body(id).is_some_and(|f| f.insts_by_id().any(|inst| f.opcode(inst) == Opcode::VaArg))
    });
    if needs_lowering {
        let pipeline = Pipeline::parse("lower-vaarg,function(ee-instrument<post-inline>)").map_err(Refusal::new)?;
        inbounds_passes::run(m, &pipeline, None, false).map_err(Refusal::new)?;
    }
    let mut bodies: Vec<_> = ids.into_iter().filter_map(|id| m.take_body(id)).collect();
    let results: Vec<_> =
        bodies.par_iter_mut().map(|f| watch.time(Stage::Prepare, || prepare_function(m, f, settings))).collect();
    bodies.into_iter().for_each(|body| m.set_body(body));
    m.adopt_requested();
    results.into_iter().collect()
}

fn prepare_function(m: &Module, f: &mut Function, settings: &Settings) -> Result<(), Refusal> {
    let attrs = m.function_attrs(m.function_info(f.id()).attrs);
    let at = f.terminator(f.entry());
    let mut expander = Expander { m, f, at, cpu: Cpu::of(m, attrs), is_strict: attrs.has(AttrKind::StrictFp) };
    protector::add(&mut expander, attrs)?;
    let optimizes = settings.optimizes && !attrs.has(AttrKind::OptNone) && !expander.is_strict;
    if optimizes && !attrs.has(AttrKind::MinSize) {
        library::inline_calls(&mut expander);
    }
    let mut index = 0;
    while index < expander.f.inst_capacity() {
        let inst = Inst::from_index(index);
        index += 1;
        if !expander.f.is_live(inst) {
            continue;
        }
        expander.expand_constants(inst);
        expander.at = inst;
        match expander.expand() {
            Some(_) if expander.f.result_type(inst).is_void() => expander.f.erase(inst),
            Some(value) => expander.f.replace_and_erase(inst, value),
            None => {}
        }
    }
    if optimizes {
        placement::improve(m, f);
    }
    Ok(())
}

impl Expander<'_> {
    #[inline]
    fn expand(&mut self) -> Expansion {
        use Opcode::*;
        let operation = self.f.operation(self.at);
        let ty = operation.ty;
        match operation.opcode {
            Phi | Br | CondBr | Ret | Alloca | ExtractValue | InsertValue | Freeze | Invoke => None,
            Gep if !ty.is_vector() => None,
            Call => self.intrinsic_call(self.f.intrinsic(self.m, self.at)?),
            Load | Store => self.access(),
            AtomicRmw => self.atomic_update(),
            CmpXchg => self.compare_exchange(),
            Switch => self.wide_switch(),
            opcode => {
                let source = self.f.type_of(self.m, *self.f.operands(self.at).first()?);
                match opcode {
                    _ if ty.is_vector() || source.is_vector() => self.vector_operation(),
                    _ if opcode.is_int_binary() && ty.int_width() > Some(64) => self.wide_binary(),
                    FAdd | FSub | FMul | FDiv | FRem => self.float_binary(),
                    ICmp => self.test_for_multiple(),
                    FCmp => self.float_compare(),
                    FpExt | FpTrunc => self.float_resize(),
                    SiToFp | UiToFp => self.int_to_float(),
                    FpToSi | FpToUi => self.float_to_int(),
                    _ => None,
                }
            }
        }
    }
}
