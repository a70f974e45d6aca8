//! Where attributes may stand, and which exclude each other.

use super::{Check, require};
use crate::AttrKind::{self, *};
use crate::{Access, Attr, AttrList, AttrSetData, MemoryKind, Module, Type};

/// At most one of each group may stand in one place.
const EXCLUSIVE: &[&[AttrKind]] = &[
    &[ByVal, InAlloca, Preallocated, SRet, Nest, ByRef],
    &[ByVal, InAlloca, Preallocated, InReg, Nest, ByRef],
    &[InAlloca, ReadOnly],
    &[SRet, Returned],
    &[ZExt, SExt, NoExt],
    &[ReadNone, ReadOnly, WriteOnly],
    &[Writable, ReadNone],
    &[Writable, ReadOnly],
    &[NoInline, AlwaysInline],
    &[OptNone, OptSize],
    &[OptNone, MinSize],
    &[OptNone, OptDebug],
    &[OptDebug, OptSize],
    &[OptDebug, MinSize],
    &[SanitizeRealtime, SanitizeRealtimeBlocking],
];
/// At most one parameter may have each of these.
const UNIQUE: &[AttrKind] = &[Nest, Returned, SRet, SwiftSelf, SwiftAsync, SwiftError];
const BOOLEAN_STRINGS: &[&str] = &[
    "less-precise-fpmad",
    "no-infs-fp-math",
    "no-nans-fp-math",
    "no-signed-zeros-fp-math",
    "no-jump-tables",
    "no-inline-line-tables",
    "profile-sample-accurate",
    "use-sample-profile",
];

fn fits_type(m: &Module, attr: &Attr, ty: Type) -> bool {
    let scalar = m.scalar_type(ty);
    match attr.kind() {
        Some(SExt | ZExt | AllocAlign) => ty.is_int(),
        Some(Range) => matches!(attr, Attr::Range(low, _) if scalar.int_width() == Some(low.width())),
        Some(Align) => scalar.is_ptr(),
        Some(
            NoAlias
            | NonNull
            | ReadNone
            | ReadOnly
            | WriteOnly
            | Dereferenceable
            | DereferenceableOrNull
            | Writable
            | DeadOnUnwind
            | DeadOnReturn
            | Initializes
            | Captures
            | Nest
            | SwiftError
            | Preallocated
            | InAlloca
            | ByVal
            | SRet
            | ByRef
            | ElementType
            | AllocPtr,
        ) => ty.is_ptr(),
        Some(NoFpClass) => crate::typing::takes_fast_math(m, ty),
        Some(NoUndef) => !ty.is_void(),
        _ => true,
    }
}

fn check_set(m: &Module, set: &AttrSetData, place: &str, applies: fn(AttrKind) -> bool, ty: Option<Type>) -> Check {
    for attr in set.all() {
        let Some(kind) = attr.kind() else { continue };
        require!(applies(kind), "'{}' is not an attribute of {place}", kind.name());
        require!(ty.is_none_or(|ty| fits_type(m, attr, ty)), "'{}' does not apply to this type", kind.name());
        match attr {
            Attr::Type(ByVal | ByRef | InAlloca | Preallocated, ty) => {
                require!(m.is_sized(*ty), "'{}' needs a sized type", kind.name());
                require!(
                    m.alloc_size(*ty).is_none_or(|size| size < 1 << 32),
                    "the type of '{}' is too large",
                    kind.name()
                );
            }
            Attr::Ranges(ranges) => {
                let is_ordered =
                    ranges.iter().all(|range| range.0 < range.1) && ranges.windows(2).all(|pair| pair[0].1 < pair[1].0);
                require!(!ranges.is_empty() && is_ordered, "'initializes' needs ranges that are in order and apart");
            }
            _ => {}
        }
    }
    for group in EXCLUSIVE.iter().filter(|_| set.all().len() > 1) {
        let mut present = group.iter().filter(|&&kind| set.has(kind));
        if let Some((first, second)) = present.next().zip(present.next()) {
            return Err(format!("'{}' and '{}' exclude each other", first.name(), second.name()));
        }
    }
    Ok(())
}

/// `params` may go on beyond those of the function type, for a call with variable arguments.
pub fn check(m: &Module, list: AttrList, function_type: Type, params: &[Type]) -> Check {
    let sets = m.attr_sets(list);
    let signature = m.signature(function_type);
    require!(sets.params.len() <= params.len(), "there are attributes beyond the last parameter");
    check_set(m, m.attrs(sets.result), "results", AttrKind::applies_to_results, Some(signature.result))?;
    let function = m.attrs(sets.function);
    for (index, (set, &ty)) in sets.params.iter().map(|&set| m.attrs(set)).zip(params).enumerate() {
        check_set(m, set, "parameters", AttrKind::applies_to_params, Some(ty))?;
        require!(
            !set.has(ImmArg) || set.all().len() == 1 + usize::from(set.has(Range)),
            "'immarg' excludes all attributes but 'range'"
        );
        require!(
            !set.has(SRet) || index < signature.params.len().min(2),
            "'sret' must be on the first or the second fixed parameter"
        );
        require!(!set.has(InAlloca) || index + 1 == params.len(), "'inalloca' must be on the last parameter");
        require!(
            !set.has(Returned)
                || ty == signature.result
                || (ty.is_vector() && m.bit_size(ty) == m.bit_size(signature.result)),
            "a 'returned' parameter must have the result's type"
        );
        require!(
            !set.has(Writable) || function.memory().get(MemoryKind::Argument).contains(Access::WRITE),
            "'writable' needs a function that may write argument memory"
        );
        for &kind in UNIQUE.iter().filter(|&&kind| set.has(kind)) {
            require!(
                sets.params[..index].iter().all(|&other| !m.attrs(other).has(kind)),
                "only one parameter may be '{}'",
                kind.name()
            );
        }
    }
    check_set(m, function, "functions", AttrKind::applies_to_functions, None)?;
    check_function_values(m, function, &signature.params)
}

fn check_function_values(m: &Module, set: &AttrSetData, params: &[Type]) -> Check {
    require!(!set.has(OptNone) || set.has(NoInline), "'optnone' needs 'noinline'");
    let halves = |packed: u64| (packed >> 32, packed & u64::from(u32::MAX));
    if let Some((size, count)) = set.int(AllocSize).map(halves) {
        let is_int = |index: u64| params.get(index as usize).is_some_and(|ty| ty.is_int());
        require!(
            is_int(size) && (count == u32::MAX.into() || is_int(count)),
            "'allocsize' must name integer parameters"
        );
    }
    if let Some(kind) = set.int(AllocKind) {
        let action = kind & 7;
        let modifiers = kind >> 3;
        require!(
            action.is_power_of_two() && (action != 4 || modifiers == 0) && modifiers & 3 != 3,
            "'allockind' needs one of alloc, realloc and free, and modifiers that fit it"
        );
    }
    if let Some((least, most)) = set.int(VScaleRange).map(halves) {
        require!(
            least.is_power_of_two() && (most == 0 || (most.is_power_of_two() && least <= most)),
            "'vscale_range' needs powers of two, in order"
        );
    }
    let strings = set.all().iter().filter_map(|attr| {
        if let Attr::String(key, value) = attr { Some((m.text(*key), m.text(*value))) } else { None }
    });
    for (key, value) in
        strings.clone().map(|(key, value)| (String::from_utf8_lossy(key), String::from_utf8_lossy(value)))
    {
        let is_one_of = |values: &[&str]| values.contains(&&*value);
        let is_valid = match &*key {
            "frame-pointer" => is_one_of(&["all", "non-leaf", "none", "reserved", "non-leaf-no-reserve"]),
            "patchable-function-prefix" | "patchable-function-entry" | "warn-stack-size" => {
                value.parse::<u32>().is_ok()
            }
            "patchable-function-entry-section" => !value.is_empty(),
            "sign-return-address" => is_one_of(&["none", "all", "non-leaf"]),
            "sign-return-address-key" => {
                is_one_of(&["a_key", "b_key"]) && strings.clone().any(|other| other.0 == b"sign-return-address")
            }
            "branch-target-enforcement" | "branch-protection-pauth-lr" | "guarded-control-stack" => {
                is_one_of(&["", "true", "false"])
            }
            "denormal-fp-math" | "denormal-fp-math-f32" => value
                .splitn(2, ',')
                .all(|mode| ["", "ieee", "preserve-sign", "positive-zero", "dynamic"].contains(&mode)),
            key => !BOOLEAN_STRINGS.contains(&key) || is_one_of(&["", "true", "false"]),
        };
        require!(is_valid, "\"{value}\" is not a value of the attribute \"{key}\"");
    }
    for state in ["_za", "_zt0"] {
        let names_state = |key: &[u8]| {
            key.starts_with(b"aarch64_") && (key.ends_with(state.as_bytes()) || key == b"aarch64_za_state_agnostic")
        };
        require!(
            strings.clone().filter(|entry| names_state(entry.0)).count() <= 1,
            "a function has one AArch64 attribute for each state"
        );
    }
    let streaming =
        strings.filter(|entry| matches!(entry.0, b"aarch64_pstate_sm_enabled" | b"aarch64_pstate_sm_compatible"));
    require!(streaming.count() <= 1, "a function is in one AArch64 streaming mode");
    Ok(())
}
