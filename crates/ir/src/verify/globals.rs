//! Linkage, initializers, aliases and the headers of functions.

use super::instructions::{check_swift_error_uses, holds_scalable, holds_target_type, is_known_target_type};
use super::seen::Seen;
use super::{Check, attachments, attributes, require};
use crate::{
    AttrKind, Constant, DllStorage, Field, FunctionInfo, Global, GlobalId, GlobalKind, Linkage, Module, Sym, Type,
    UnnamedAddr, Value, Variable, Visibility,
};

/// The conventions that allow no variable arguments.
const FIXED_CONVENTIONS: [u16; 12] = [8, 9, 71, 72, 76, 77, 87, 88, 89, 90, 91, 93];
/// Those of GPU kernels and chains, which have no result.
const VOID_CONVENTIONS: [u16; 4] = [76, 91, 104, 105];
const X86_INTERRUPT: u16 = 83;

pub fn check(m: &Module, id: GlobalId, seen: &mut Seen) -> Check {
    let global = m.global(id);
    let is_external = matches!(global.linkage, Linkage::External | Linkage::ExternWeak);
    require!(!global.is_declaration() || is_external, "a declaration must have external or extern_weak linkage");
    require!(
        global.comdat.is_none() || !(global.is_declaration() || global.linkage == Linkage::AvailableExternally),
        "a declaration cannot be in a comdat"
    );
    require!(
        global.linkage != Linkage::Appending || (global.as_variable().is_some() && global.value_type.is_array()),
        "only an array variable can have appending linkage"
    );
    require!(
        global.dll_storage != DllStorage::Export || global.visibility != Visibility::Hidden,
        "a dllexport global cannot be hidden"
    );
    if global.dll_storage == DllStorage::Import {
        let is_elsewhere = global.is_declaration() || global.linkage == Linkage::AvailableExternally;
        require!(
            is_elsewhere && global.visibility == Visibility::Default && !global.dso_local,
            "a dllimport global is defined elsewhere, has default visibility and is not dso_local"
        );
    }
    for &(kind, node) in &global.metadata {
        let fields = &*m.node(node).fields;
        match kind {
            Sym::ASSOCIATED => require!(
                matches!(*fields, [Field::Value(other)] if m.constant_type(other).is_ptr() && other.as_global() != Some(id)),
                "!associated needs one pointer to another global"
            ),
            Sym::ABSOLUTE_SYMBOL => {
                let ty = Type::int(m.layout.pointer_bits(global.address_space));
                require!(attachments::are_ranges(m, fields, ty, true), "!absolute_symbol needs ranges of addresses");
            }
            _ => {}
        }
    }
    match &global.kind {
        GlobalKind::Variable(variable) => check_variable(m, global, variable),
        GlobalKind::Function(info) => check_function(m, id, info, seen),
        GlobalKind::Alias(target) => check_alias(m, global, *target),
        GlobalKind::IFunc(resolver) => {
            let has_offset = m.as_expr(*resolver).is_some_and(|expr| expr.operation.opcode == crate::Opcode::Gep);
            let function = strip_aliases(m, *resolver)
                .filter(|_| !has_offset)
                .and_then(Value::as_global)
                .map(|id| m.global(id))
                .filter(|resolver| resolver.as_function().is_some());
            let is_resolver = |resolver: &Global| {
                !resolver.is_declaration()
                    && resolver.linkage != Linkage::AvailableExternally
                    && m.signature(resolver.value_type).result.is_ptr()
            };
            require!(
                function.is_some_and(is_resolver) && can_name_another(global.linkage),
                "an ifunc needs a linkage that defines it, and a resolver that is defined and returns a pointer"
            );
            Ok(())
        }
        GlobalKind::Erased => Ok(()),
    }
}

fn can_name_another(linkage: Linkage) -> bool {
    !matches!(linkage, Linkage::Common | Linkage::Appending | Linkage::ExternWeak)
}

/// What a constant points into, behind aliases, casts and offsets. `None` if the aliases form a cycle.
fn strip_aliases(m: &Module, start: Value) -> Option<Value> {
    let step = |value: Value| match value.as_global().map(|id| &m.global(id).kind) {
        Some(GlobalKind::Alias(target)) => Some(*target),
        _ => m.as_expr(value).map(|expr| expr.operands[0]),
    };
    let mut slow = start;
    let mut fast = start;
    loop {
        for _ in 0..2 {
            let Some(next) = step(fast) else { return Some(fast) };
            fast = next;
        }
        slow = step(slow).filter(|&slow| slow != fast)?;
    }
}

fn check_alias(m: &Module, alias: &Global, target: Value) -> Check {
    require!(can_name_another(alias.linkage), "an alias cannot have this linkage");
    require!(target.as_global().is_some() || m.as_expr(target).is_some(), "an alias needs a global or an expression");
    require!(
        target.as_global().is_none_or(
            |id| !matches!(m.global(id).kind, GlobalKind::Alias(_)) || !m.global(id).linkage.is_interposable()
        ),
        "an alias cannot name an alias that may be replaced"
    );
    let object = strip_aliases(m, target).ok_or("aliases cannot form a cycle")?;
    let is_elsewhere = |global: &Global| global.linkage == Linkage::AvailableExternally;
    let is_definition = |id| !m.global(id).is_declaration() && is_elsewhere(m.global(id)) == is_elsewhere(alias);
    require!(object.as_global().is_none_or(is_definition), "an alias must name a definition");
    Ok(())
}

fn check_variable(m: &Module, global: &Global, variable: &Variable) -> Check {
    let ty = global.value_type;
    require!(
        variable.initializer.is_none_or(|value| m.constant_type(value) == ty),
        "the initializer does not have the variable's type"
    );
    require!(!holds_scalable(m, ty) && ty != Type::X86_AMX, "a variable cannot hold scalable vectors or x86_amx");
    require!(
        !holds_target_type(m, ty, &|name| !is_known_target_type(name)),
        "this target type cannot be in a variable"
    );
    require!(variable.initializer.is_none() || m.is_sized(ty), "a variable that is defined needs a sized type");
    if global.linkage == Linkage::Common {
        require!(
            variable.initializer.is_some_and(Value::is_zero) && !variable.is_constant && global.comdat.is_none(),
            "a common variable starts as zero, is not constant and has no comdat"
        );
    }
    let is_intrinsic = |value: Value| {
        value.as_global().and_then(|id| m.global(id).as_function()).is_some_and(|info| info.intrinsic.is_some())
    };
    require!(!variable.initializer.is_some_and(is_intrinsic), "an intrinsic has no address");
    let element = m.member_type(ty, 0).filter(|_| ty.is_array());
    let name = m.text(global.name);
    let is_valid = match (name, variable.initializer) {
        (b"llvm.global_ctors" | b"llvm.global_dtors", _) => element.is_none_or(|entry| {
            m.member_count(entry) == Some(3)
                && m.member_type(entry, 0) == Some(Type::I32)
                && (1..3).all(|field| m.member_type(entry, field).is_some_and(Type::is_ptr))
        }),
        (b"llvm.used" | b"llvm.compiler.used", Some(list)) if ty.is_array() => {
            let is_named = |&member: &Value| {
                let global = m.as_expr(member).map_or(member, |cast| cast.operands[0]).as_global();
                global.is_some_and(|id| !m.name(id).is_empty())
            };
            matches!(m.constant(list), Some(Constant::Aggregate(members)) if members.iter().all(is_named))
        }
        (b"llvm.used" | b"llvm.compiler.used", _) => true,
        _ => return Ok(()),
    };
    require!(
        is_valid && (variable.initializer.is_none() || global.linkage == Linkage::Appending),
        "@{} needs appending linkage and entries of its own form",
        String::from_utf8_lossy(name)
    );
    Ok(())
}

fn check_function(m: &Module, id: GlobalId, info: &FunctionInfo, seen: &mut Seen) -> Check {
    let global = m.global(id);
    let signature = m.signature(global.value_type);
    let attrs = m.function_attrs(info.attrs);
    let any_param = |kind| (0..signature.params.len()).any(|index| m.param_attrs(info.attrs, index).has(kind));
    if !seen.headers.contains(&(info.attrs, global.value_type)) {
        attributes::check(m, info.attrs, global.value_type, &signature.params)?;
        seen.headers.insert((info.attrs, global.value_type));
    }
    require!(global.linkage != Linkage::Common, "a function cannot have common linkage");
    require!(!attrs.has(AttrKind::Builtin), "'builtin' is an attribute of calls");
    require!(
        !attrs.has(AttrKind::JumpTable) || global.unnamed_addr == UnnamedAddr::Global,
        "'jumptable' needs unnamed_addr"
    );
    require!(
        !any_param(AttrKind::SRet) || signature.result.is_void(),
        "a function with an 'sret' parameter must return void"
    );
    require!(
        !signature.variadic || !FIXED_CONVENTIONS.contains(&info.convention),
        "this calling convention allows no variable arguments"
    );
    require!(
        signature.result.is_void() || !VOID_CONVENTIONS.contains(&info.convention),
        "this calling convention allows no result"
    );
    require!(
        info.convention != X86_INTERRUPT
            || signature.params.is_empty()
            || m.param_attrs(info.attrs, 0).has(AttrKind::ByVal),
        "an interrupt handler's first parameter must be 'byval'"
    );
    if info.intrinsic.is_some() {
        require!(!info.is_defined, "an intrinsic cannot be defined");
    } else {
        let is_special = |ty: &Type| matches!(*ty, Type::METADATA | Type::TOKEN | Type::X86_AMX);
        require!(
            !signature.params.iter().chain([&signature.result]).any(is_special),
            "only intrinsics may take or return metadata, tokens or x86_amx"
        );
        require!(
            !any_param(AttrKind::ImmArg) && !any_param(AttrKind::ElementType),
            "'immarg' and 'elementtype' are for intrinsics"
        );
    }
    require!(!signature.params.contains(&Type::LABEL), "a parameter cannot be a label");
    require!(info.is_defined || info.personality.is_none(), "a declaration cannot have a personality");
    check_function_metadata(m, global, info)?;
    let Some(f) = m.body(id) else { return Ok(()) };
    for index in 0..f.arg_count() {
        require!(
            !attrs.has(AttrKind::Naked) || !f.is_used(Value::arg(index)),
            "a naked function cannot use its parameters"
        );
        if m.param_attrs(info.attrs, index).has(AttrKind::SwiftError) {
            check_swift_error_uses(m, f, Value::arg(index))?;
        }
    }
    require!(f.address_label(f.entry()).is_none(), "the entry block has no address");
    Ok(())
}

fn check_function_metadata(m: &Module, global: &Global, info: &FunctionInfo) -> Check {
    for kind in [Sym::PROF, Sym::KCFI_TYPE] {
        let mut nodes = global.metadata.iter().filter(|entry| entry.0 == kind).map(|entry| &*m.node(entry.1).fields);
        let is_valid = nodes.next().is_none_or(|fields| match *fields {
            [Field::Value(hash)] if kind == Sym::KCFI_TYPE => {
                m.constant_type(hash) == Type::I32 && m.as_int(hash).is_some()
            }
            [Field::Str(tag), ref rest @ ..] if kind == Sym::PROF && info.is_defined => match m.text(tag) {
                b"function_entry_count" | b"synthetic_function_entry_count" => {
                    rest.first().is_some_and(|count| count.as_value().is_some())
                }
                other => other == b"unknown",
            },
            _ => false,
        });
        require!(
            is_valid && nodes.next().is_none(),
            "the function's !{} is malformed or repeated",
            String::from_utf8_lossy(m.text(kind))
        );
    }
    Ok(())
}
