//! `ee-instrument`: calls the hooks that `-finstrument-functions` and `-pg` name in a function's attributes.
//!
//! ```text
//! define void @f() "instrument-function-entry"="__cyg_profile_func_enter" {
//!   %from = call ptr @llvm.returnaddress(i32 0)               ; added
//!   call void @__cyg_profile_func_enter(ptr @f, ptr %from)    ; added
//! ```
//!
//! The attribute is removed, so that a second run adds nothing.

use inbounds_ir::{
    Attr, AttrKind, CallSig, Field, Function, FunctionInfo, Global, GlobalKind, Inst, Intrinsic, Linkage, Md, Module,
    NodeKind, Opcode, Operation, Release, Sym, Type, Value,
};

use crate::context::PassContext;
use crate::edit::Build;
use crate::edit::Builder;
use crate::pipeline::options;

/// The code generators of the other releases add the hooks that go in after inlining.
const LEFT_TO_THE_OPTIMIZER: std::ops::RangeInclusive<Release> = Release::v(13)..=Release::v(18);

options! {
    pub struct Options {
        /// Call the hooks that go in after inlining, as those of -pg do
        is_after_inlining: bool = false => "post-inline",
        /// Do nothing unless the output is for LLVM 13 to 18, whose llc does not add those hooks
        only_if_codegen_omits: bool = false => "if-codegen-omits",
    }
}

pub fn run(f: &mut Function, cx: &mut PassContext, options: &Options) {
    let m = cx.m;
    if options.only_if_codegen_omits && !LEFT_TO_THE_OPTIMIZER.contains(&m.output_dialect.release) {
        return;
    }
    let keys = match options.is_after_inlining {
        true => ["instrument-function-entry-inlined", "instrument-function-exit-inlined"],
        false => ["instrument-function-entry", "instrument-function-exit"],
    };
    let attrs = m.function_attrs(cx.state.info.attrs);
    let [on_entry, on_exit] = keys.map(|key| m.string_attr(attrs, key).filter(|name| !name.is_empty()));
    // A body that is only there to be inlined may have no address to pass.
    let has_no_symbol = m.global(f.id()).linkage == Linkage::AvailableExternally;
    if on_entry.or(on_exit).is_none() || attrs.has(AttrKind::Naked) || has_no_symbol {
        return;
    }
    if let Some(hook) = on_entry {
        let first = f.insts(f.entry()).find(|&inst| f.intrinsic(m, inst) != Some(Intrinsic::ConvergenceEntry));
        call_hook(m, f, hook, first.expect("a terminator"), opening_location(m, f));
    }
    if let Some(hook) = on_exit {
        for exit in f.insts_by_id().filter(|&inst| f.opcode(inst) == Opcode::Ret).collect::<Vec<_>>() {
            let last = f.insts_above(exit).take(2).find(|&inst| f.must_precede_return(m, inst)).unwrap_or(exit);
            call_hook(m, f, hook, last, f.location(last).or(opening_location(m, f)));
        }
    }
    let is_done = |attr: &Attr| matches!(attr, Attr::String(key, _) if keys.map(str::as_bytes).contains(&m.text(*key)));
    let kept = m.attr_set(attrs.all().iter().filter(|attr| !is_done(attr)).cloned());
    cx.state.info.attrs = m.edit_attr_list(cx.state.info.attrs, |sets| sets.function = kept);
    cx.count("functions instrumented", 1);
}

/// The line on which the body opens. In a function with debug information, a call must have a location.
fn opening_location(m: &Module, f: &Function) -> Option<Md> {
    use NodeKind::{DILocation, DISubprogram};
    let subprogram = m.global(f.id()).attachment(Sym::DBG)?;
    let mut fields = DILocation.default_fields();
    fields[const { DILocation.slot("line") }] = m.node(subprogram).fields[const { DISubprogram.slot("scopeLine") }];
    fields[const { DILocation.slot("scope") }] = Field::Node(subprogram);
    Some(m.unique_node(DILocation, &fields))
}

/// GCC's two hooks get the function and its return address. All others, such as `mcount`, get nothing.
fn call_hook(m: &Module, f: &mut Function, hook: &[u8], before: Inst, location: Option<Md>) {
    let own_address = Value::from(f.id());
    let mut builder = Builder::before(m, f, before);
    builder.location = location;
    let mut args = Vec::new();
    if matches!(hook, b"__cyg_profile_func_enter" | b"__cyg_profile_func_exit") {
        let return_address = builder.call_intrinsic(Intrinsic::ReturnAddress, Type::PTR, &[m.zero(Type::I32)]);
        args = vec![own_address, return_address.into()];
    }
    let params: Vec<Type> = args.iter().map(|&arg| builder.ty(arg)).collect();
    let function_type = m.function_type(Type::VOID, &params, false);
    let callee = m.request_global(m.sym(hook), || {
        let declaration = Global::new(m.sym(hook), function_type, GlobalKind::Function(FunctionInfo::default()));
        Global { address_space: m.layout.program_address_space, ..declaration }
    });
    let call = Operation::call(Opcode::Call, m.intern_call_sig(CallSig::plain(function_type)), args.len(), Type::VOID);
    args.insert(0, callee.into());
    builder.insert(call, &args);
}
