//! What the intrinsics that passes do not know by name demand of their arguments.

use super::{Check, require};
use crate::{AttrKind, Call, Function, Inst, IntrinsicSpec, Module, Opcode, Type, TypeKind, Value};

const ROUNDING_MODES: &str =
    "round.dynamic round.tonearest round.downward round.upward round.towardzero round.tonearestaway";
const EXCEPTION_MODES: &str = "fpexcept.ignore fpexcept.maytrap fpexcept.strict";
const INT_PREDICATES: &str = "eq ne ugt uge ult ule sgt sge slt sle";
const FLOAT_PREDICATES: &str = "oeq ogt oge olt ole one ord ueq ugt uge ult ule une uno";

pub fn same_shape(m: &Module, a: Type, b: Type) -> bool {
    m.with_scalar_type(a, Type::I1) == m.with_scalar_type(b, Type::I1)
}

fn is_one_of(m: &Module, value: Value, words: &str) -> bool {
    value.as_metadata_string().is_some_and(|text| words.split(' ').any(|word| word.as_bytes() == m.text(text)))
}

/// Whether the types fit the operation, if it is a conversion.
fn fits_conversion(m: &Module, operation: &str, from: Type, to: Type) -> bool {
    let opcode = match operation {
        "lrint" | "llrint" | "lround" | "llround" => Some(Opcode::FpToSi),
        _ => Opcode::from_name(operation.as_bytes()),
    };
    opcode.is_none_or(|opcode| !opcode.is_cast() || crate::typing::is_valid_cast(m, opcode, from, to))
}

fn fits_constrained(m: &Module, operation: &str, args: &[Value], from: Type, to: Type) -> bool {
    let first_mode = args.iter().position(|arg| arg.as_metadata_string().is_some() || arg.as_node().is_some());
    let fits_modes = match args[first_mode.unwrap_or(args.len())..] {
        [exceptions] => is_one_of(m, exceptions, EXCEPTION_MODES),
        [first, exceptions] => {
            let words = if operation.starts_with("fcmp") { FLOAT_PREDICATES } else { ROUNDING_MODES };
            is_one_of(m, first, words) && is_one_of(m, exceptions, EXCEPTION_MODES)
        }
        _ => false,
    };
    let needs_scalar = matches!(operation, "lrint" | "llrint" | "lround" | "llround");
    // Here `trunc` rounds a number, and is no cast.
    let fits_types = operation == "trunc" || fits_conversion(m, operation, from, to);
    fits_modes && fits_types && !(needs_scalar && from.is_vector())
}

fn fits_convergence_control(m: &Module, f: &Function, inst: Inst, call: &Call, which: &str) -> bool {
    let has_token = call.bundles().any(|bundle| m.text(bundle.0) == b"convergencectrl");
    let is_convergent = |other| f.as_call(m, other).is_some_and(|call| call.has(AttrKind::Convergent));
    let is_first = || !f.insts_above(inst).any(is_convergent);
    match which {
        "entry" => {
            let attrs = m.function_attrs(m.function_info(f.id()).attrs);
            !has_token && f.block_of(inst) == f.entry() && attrs.has(AttrKind::Convergent) && is_first()
        }
        "loop" => has_token && is_first(),
        _ => !has_token,
    }
}

/// The number of arguments that a token was set up for, if it comes from `llvm.call.preallocated.setup`.
fn preallocated_count(m: &Module, f: &Function, token: Value) -> Option<u64> {
    let setup = f.as_call(m, token.as_inst()?)?;
    if m.name(setup.target?) == b"llvm.call.preallocated.setup" { m.as_u64(setup.args[0]) } else { None }
}

pub fn check(m: &Module, f: &Function, inst: Inst, call: &Call) -> Check {
    let Some(spec) = call.target.and_then(|id| IntrinsicSpec::find(m.name(id))) else { return Ok(()) };
    let args = call.args;
    let result = f.result_type(inst);
    let arg_type = |index: usize| f.type_of(m, args[index]);
    let number = |index: usize| m.as_u64(args[index]).unwrap_or(u64::MAX);
    let lanes = |ty: Type| if let TypeKind::Vector { len, .. } = m.kind(ty) { u64::from(len) } else { 1 };
    let has_collector = !m.function_info(f.id()).gc.is_empty();
    let is_valid = match spec.stem {
        "gcroot" => {
            has_collector
                && f.defined_by(args[0], Opcode::Alloca).is_some_and(|alloca| {
                    args[1].is_constant() && (f.operation(alloca).element_type().is_ptr() || !args[1].is_zero())
                })
        }
        "gcread" | "gcwrite" => has_collector,
        "experimental.gc.statepoint" => {
            let target = call.param_attrs(2)[0]
                .ty(AttrKind::ElementType)
                .filter(|ty| ty.is_function())
                .map(|ty| m.signature(ty));
            let takes_arguments = |target: &crate::FunctionType| {
                let passed = (5..args.len()).map(arg_type).take(target.params.len());
                (target.variadic || number(3) == target.params.len() as u64) && passed.eq(target.params.iter().copied())
            };
            has_collector
                && target.is_some_and(takes_arguments)
                && number(4) < 4
                && number(3).saturating_add(7) == args.len() as u64
        }
        "experimental.gc.result" => !args[0].is_zero(),
        "experimental.gc.relocate" => !args[0].is_zero() && m.scalar_type(result).is_ptr(),
        "get.dynamic.area.offset" => result == Type::int(m.layout.pointer_bits(m.layout.alloca_address_space)),
        "experimental.memset.pattern" => m.is_sized(arg_type(1)),
        "vector.splice.left" | "vector.splice.right" => result.is_scalable_vector() || number(2) <= lanes(result),
        "fptrunc.round" => args[1]
            .as_metadata_string()
            .is_some_and(|mode| m.text(mode).starts_with(b"round.") && m.text(mode) != b"round.dynamic"),
        "stackprotector" => f.defined_by(args[1], Opcode::Alloca).is_some(),
        "init.trampoline" => args[1].as_global().is_some_and(|id| m.global(id).as_function().is_some()),
        "lround" | "llround" | "lrint" | "llrint" => same_shape(m, result, arg_type(0)),
        "get.active.lane.mask" => result.is_vector() && m.scalar_type(result) == Type::I1,
        "stepvector" => m.scalar_type(result).int_width().is_some_and(|width| width >= 8),
        "experimental.get.vector.length" => m.as_i64(args[1]).is_some_and(|factor| factor > 0),
        "smul.fix" | "smul.fix.sat" | "sdiv.fix" | "sdiv.fix.sat" => {
            m.scalar_type(result).int_width().is_some_and(|width| number(2) < width.into())
        }
        "umul.fix" | "umul.fix.sat" | "udiv.fix" | "udiv.fix.sat" => {
            m.scalar_type(result).int_width().is_some_and(|width| number(2) <= width.into())
        }
        "vector.insert" | "vector.extract" => {
            let (whole, part, index) = if spec.stem == "vector.insert" {
                (result, arg_type(1), number(2))
            } else {
                (arg_type(0), result, number(1))
            };
            let fits = whole.is_scalable_vector() != part.is_scalable_vector()
                || index.saturating_add(lanes(part)) <= lanes(whole);
            m.scalar_type(whole) == m.scalar_type(part) && index % lanes(part) == 0 && fits
        }
        "matrix.transpose" => lanes(result) == number(1).saturating_mul(number(2)),
        "matrix.multiply" => {
            lanes(result) == number(2).saturating_mul(number(4))
                && lanes(arg_type(0)) == number(2).saturating_mul(number(3))
                && lanes(arg_type(1)) == number(3).saturating_mul(number(4))
                && (0..2).all(|index| m.scalar_type(arg_type(index)) == m.scalar_type(result))
        }
        "preserve.array.access.index" | "preserve.struct.access.index" => call.param_has(0, AttrKind::ElementType),
        stem if stem.contains(".element.unordered.atomic") => {
            let size = number(3);
            size.is_power_of_two()
                && (0..1 + usize::from(!stem.starts_with("memset")))
                    .all(|index| call.param_attrs(index)[0].align().is_some_and(|align| align.bytes() >= size))
        }
        "matrix.column.major.load" | "matrix.column.major.store" => {
            let (matrix, stride) = if result.is_void() { (arg_type(0), 2) } else { (result, 1) };
            let rows = number(stride + 2);
            lanes(matrix) == rows.saturating_mul(number(stride + 3))
                && arg_type(stride).int_width().is_some_and(|width| width <= 64)
                && number(stride) >= rows
        }
        "vector.partial.reduce.add" | "vector.partial.reduce.fadd" => lanes(arg_type(1)) % lanes(result) == 0,
        "experimental.vector.match" => {
            m.scalar_type(arg_type(0)).is_int()
                && m.scalar_type(arg_type(0)) == m.scalar_type(arg_type(1))
                && !arg_type(1).is_scalable_vector()
        }
        "frexp" => m.member_type(result, 1).is_some_and(|exponent| same_shape(m, exponent, arg_type(0))),
        "vp.icmp" => is_one_of(m, args[2], INT_PREDICATES),
        "vp.fcmp" => is_one_of(m, args[2], FLOAT_PREDICATES),
        "vp.is.fpclass" => number(1) < 1 << 10,
        "reloc.none" => args[0].as_metadata_string().is_some(),
        "thread.pointer" => result.address_space() == Some(m.layout.globals_address_space),
        "eh.exceptioncode" | "eh.exceptionpointer" => f.defined_by(args[0], Opcode::CatchPad).is_some(),
        "callbr.landingpad" => f.defined_by(args[0], Opcode::CallBr).is_some_and(|branch| {
            f.previous_inst(inst).is_none() && f.predecessors(f.block_of(inst)).all(|block| block == f.block_of(branch))
        }),
        "call.preallocated.arg" => {
            preallocated_count(m, f, args[0]).is_some_and(|count| number(1) < count)
                && call.function_attrs()[0].has(AttrKind::Preallocated)
        }
        "call.preallocated.teardown" => preallocated_count(m, f, args[0]).is_some(),
        stem if let Some(which) = stem.strip_prefix("experimental.convergence.") => {
            fits_convergence_control(m, f, inst, call, which)
        }
        stem if let Some(operation) = stem.strip_prefix("experimental.constrained.") => {
            fits_constrained(m, operation, args, arg_type(0), result)
        }
        stem if let Some(operation) = stem.strip_prefix("vp.") => fits_conversion(m, operation, arg_type(0), result),
        _ => true,
    };
    require!(is_valid, "the arguments do not fit llvm.{}", spec.stem);
    Ok(())
}
