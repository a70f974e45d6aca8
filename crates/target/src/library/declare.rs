//! Declaring the library functions that a pass wants to call.

use inbounds_ir::{
    Attr, AttrKind, AttrListData, AttrSet, CallSig, Function, FunctionInfo, Global, GlobalId, GlobalKind, Linkage,
    Module, Type,
};

use super::{LibraryFunction, allows_builtin, own_attrs};
use crate::{Arch, Triple};

/// The attributes that say how an argument is passed, on which a call and its callee must agree.
const PASSING: [AttrKind; 3] = [AttrKind::InReg, AttrKind::SExt, AttrKind::ZExt];

/// The callee and the signature for a new call in `f`. `None` if the target lacks the function, `f` forbids it, the type
/// is not its own, or the module has something else under that name.
pub fn declare(m: &Module, f: &Function, name: &str, function_type: Type) -> Option<(GlobalId, CallSig)> {
    let function = LibraryFunction::named(name.as_bytes())?;
    let triple = Triple::of(m);
    if !function.is_available(triple)
        || !function.has_type(m, triple, function_type)
        || !allows_builtin(m, own_attrs(m, f), name)
    {
        return None;
    }
    let id = m.request_global(m.sym(name), || {
        let attrs = m.attr_list(function.completed_attrs(m, &passing_attrs(m, triple, function_type)));
        let kind = GlobalKind::Function(FunctionInfo { attrs, ..FunctionInfo::default() });
        Global { address_space: m.layout.program_address_space, ..Global::new(m.sym(name), function_type, kind) }
    });
    let global = m.global(id);
    let info = global.as_function()?;
    if id == f.id()
        || global.value_type != function_type
        || global.linkage != Linkage::External
        || info.convention != 0
        || m.function_attrs(info.attrs).has(AttrKind::NoBuiltin)
    {
        return None;
    }
    let only_passing = |set: &mut AttrSet| {
        let declared = m.attrs(*set);
        *set = m.attr_set(PASSING.into_iter().filter(|&kind| declared.has(kind)).map(Attr::Flag));
    };
    let attrs = m.edit_attr_list(info.attrs, |sets| {
        sets.function = AttrSet::EMPTY;
        sets.params.iter_mut().chain([&mut sets.result]).for_each(only_passing);
    });
    Some((id, CallSig { attrs, ..CallSig::plain(function_type) }))
}

/// What the target's C compiler puts on a function of this type, whose `i32`s are all `int`s.
fn passing_attrs(m: &Module, triple: Triple, function_type: Type) -> AttrListData {
    use Arch::*;
    let signature = m.signature(function_type);
    let extends_ints = matches!(triple.arch, PowerPc64 | Sparc64 | SystemZ | LoongArch64 | RiscV64 | Mips | Mips64);
    let extension = |ty: Type| (extends_ints && ty == Type::I32).then_some(Attr::Flag(AttrKind::SExt));
    let mut sets = AttrListData { result: m.attr_set(extension(signature.result)), ..AttrListData::default() };
    // With `-mregparm=N`, the first N words of integers and pointers go in registers.
    let mut free_registers = match m.flag("NumRegisterParameters") {
        Some(count) if triple.arch == X86 && !signature.variadic => m.field_u64(count).unwrap_or(0),
        _ => 0,
    };
    for (index, &ty) in signature.params.iter().enumerate() {
        let mut in_register = None;
        if !ty.is_float() {
            let words = m.alloc_size(ty).unwrap_or(0).div_ceil(4);
            in_register = (words <= free_registers && words > 0).then_some(Attr::Flag(AttrKind::InReg));
            free_registers = free_registers.saturating_sub(words);
        }
        *sets.param_mut(index) = m.attr_set(extension(ty).into_iter().chain(in_register));
    }
    sets
}
