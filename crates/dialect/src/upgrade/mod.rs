//! What LLVM 22 brings up to date in any module that it reads.

mod debug;
mod intrinsics;
mod legacy;
mod unwinding;

use inbounds_ir::{AtomicOrdering, Block, Field, Function, GlobalId, Inst, Md, Module, Operation, Type, Value};

pub use debug::strip_debug_info;

const DEBUG_INFO_VERSION: u64 = 3;

/// What a reader has met and could not settle by itself.
#[derive(Clone, Copy, Default)]
pub struct Leftovers<'a> {
    /// Stand-ins for intrinsics that are called but not declared, each with the place of a call.
    pub undeclared_intrinsics: &'a [(usize, GlobalId)],
    /// Whether there is syntax or an encoding that release 3.7 no longer had.
    pub predates_3_7: bool,
    /// Whether any function has debug information.
    pub debug_info: bool,
    /// Whether some of it was too old or too broken to be read.
    pub broken_debug_info: bool,
}

/// Takes a module with opaque pointers. An error has the place of the call at fault.
pub fn upgrade(module: &mut Module, findings: Leftovers, warn: &dyn Fn(&str)) -> Result<(), (usize, String)> {
    if findings.predates_3_7 || module.written.is_some() || module.has_retired_expressions {
        legacy::upgrade(module, findings.predates_3_7);
    }
    if findings.predates_3_7 || module.written.is_some() {
        unwinding::upgrade(module, findings.predates_3_7);
    }
    intrinsics::upgrade(module, findings.undeclared_intrinsics)?;
    upgrade_flags(module);
    let number = |key| module.flag(key).and_then(|field| module.field_u64(field)).unwrap_or(0);
    let (version, interposition) = (number("Debug Info Version"), number("SemanticInterposition"));
    module.semantic_interposition = interposition != 0;
    let has_debug_info =
        findings.debug_info || module.named_metadata.iter().any(|entry| debug::is_debug_list(module, entry.0));
    if has_debug_info && (version != DEBUG_INFO_VERSION || findings.broken_debug_info) {
        strip_debug_info(module);
        let cause = match version {
            DEBUG_INFO_VERSION => "invalid debug info".to_owned(),
            _ => format!("debug info with an invalid version ({version})"),
        };
        warn(&format!("ignoring {cause} in {}", module.id));
    }
    Ok(())
}

/// Adds a `cmpxchg` from before 3.5, which had one ordering. Its result then was the first field of today's.
#[cold]
pub fn append_old_compare_exchange(
    body: &mut Function,
    block: Block,
    operation: Operation,
    operands: &[Value],
) -> Inst {
    let failure = match operation.ordering() {
        AtomicOrdering::Release => AtomicOrdering::Monotonic,
        AtomicOrdering::AcqRel => AtomicOrdering::Acquire,
        same => same,
    };
    body.append(block, operation.with_failure_ordering(failure), operands)
}

/// A `!tbaa` attachment in today's form. It used to be the scalar type itself.
pub fn access_tag(module: &Module, tag: Md) -> Md {
    let offset = Field::Value(module.zero(Type::I64));
    match *module.node(tag).fields {
        [] | [Field::Node(_), _, _, ..] => tag,
        [name, parent, is_constant] => {
            let scalar = Field::Node(module.tuple(&[name, parent]));
            module.tuple(&[scalar, scalar, offset, is_constant])
        }
        _ => module.tuple(&[Field::Node(tag), Field::Node(tag), offset]),
    }
}

/// Some module flags now merge in other ways, or have other names.
fn upgrade_flags(module: &mut Module) {
    const ERROR: u64 = 1;
    const MAX: u64 = 7;
    const MIN: u64 = 8;
    let upgraded = |&flag: &Md| {
        let [behaviour, Field::Str(key), value] = *module.node(flag).fields else { return flag };
        let merged_by = |way: u64| [Field::Value(module.int(Type::I32, way as i64)), Field::Str(key), value];
        module.tuple(&match (module.text(key), module.field_u64(behaviour), value) {
            (b"PIC Level", Some(ERROR | MAX), _) => merged_by(MIN),
            (b"PIE Level", Some(ERROR), _) => merged_by(MAX),
            (name, Some(ERROR), _)
                if name == b"branch-target-enforcement" || name.starts_with(b"sign-return-address") =>
            {
                merged_by(MIN)
            }
            (b"amdgpu_code_object_version", ..) => {
                [behaviour, Field::Str(module.sym("amdhsa_code_object_version")), value]
            }
            (b"Objective-C Image Info Section", _, Field::Str(section)) => {
                let text: Vec<u8> = module.text(section).iter().copied().filter(|&byte| byte != b' ').collect();
                [behaviour, Field::Str(key), Field::Str(module.sym(text))]
            }
            _ => return flag,
        })
    };
    let flags: Vec<Md> = module.named_nodes("llvm.module.flags").iter().map(upgraded).collect();
    let name = module.sym("llvm.module.flags");
    if let Some(entry) = module.named_metadata.iter_mut().find(|entry| entry.0 == name) {
        entry.1 = flags;
    }
}
