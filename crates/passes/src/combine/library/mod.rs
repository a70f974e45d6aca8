//! Calls of the C library. A function is only recognized if its prototype fits and nothing forbids builtins.

mod math;
mod output;
mod strings;

use inbounds_analysis::fold::constant_string;
use inbounds_analysis::library::{allows_builtin, is_builtin};
use inbounds_ir::{
    Align, AttrKind, CallSig, Flags, FunctionInfo, Global, GlobalKind, Inst, IntPredicate, Intrinsic, Linkage, Opcode,
    Operation, Type, Value,
};
use smallvec::SmallVec;

use super::Combiner;
use super::builder::Values;

/// The result and the parameters: `p`ointer, `i`nt, si`z`e, any i`n`teger, `f`loating point, `v`oid, and `.` for more.
fn prototype(name: &[u8]) -> Option<&'static [u8]> {
    Some(match name {
        b"strlen" => b"zp",
        b"strnlen" => b"zpz",
        b"strcmp" => b"ipp",
        b"strncmp" | b"memcmp" | b"bcmp" => b"ippz",
        b"strchr" | b"strrchr" => b"ppi",
        b"memchr" | b"memrchr" | b"memset" => b"ppiz",
        b"strcpy" | b"stpcpy" | b"strcat" | b"strstr" | b"strpbrk" => b"ppp",
        b"strncpy" | b"strncat" | b"memcpy" | b"memmove" | b"mempcpy" => b"pppz",
        b"strspn" | b"strcspn" => b"zpp",
        b"malloc" => b"pz",
        b"calloc" => b"pzz",
        b"realloc" => b"ppz",
        b"free" => b"vp",
        b"abs" | b"labs" | b"llabs" => b"nn",
        b"ffs" | b"ffsl" | b"ffsll" => b"in",
        b"isdigit" | b"isascii" | b"toascii" | b"putchar" => b"ii",
        b"puts" => b"ip",
        b"printf" => b"ip.",
        b"sprintf" => b"ipp.",
        _ => return math::prototype(name),
    })
}

impl<'a> Combiner<'a> {
    fn size_type(&self) -> Type {
        Type::int(self.m.index_width(Type::PTR))
    }

    /// The name of the library function that a call is known to reach.
    pub(super) fn library_name(&self, inst: Inst) -> Option<&'a [u8]> {
        let call = self.f.as_call(self.m, inst)?;
        let (target, name) = call.target.map(|target| (self.m.global(target), self.m.name(target)))?;
        let (letters, signature) = (prototype(name)?, self.m.signature(target.value_type));
        let fixed = letters.strip_suffix(b".").unwrap_or(letters);
        let fits = |(letter, &ty): (&u8, &Type)| match letter {
            b'p' => ty == Type::PTR,
            b'i' => ty == Type::I32,
            b'z' => ty == self.size_type(),
            b'n' => ty == Type::I32 || ty == Type::I64,
            b'f' => ty == signature.result && math::has_type(name, ty),
            _ => ty.is_void(),
        };
        let is_library = signature.variadic == (fixed != letters)
            && fixed.len() == signature.params.len() + 1
            && fixed.iter().zip(std::iter::once(&signature.result).chain(signature.params.iter())).all(fits)
            && !target.linkage.is_local()
            && call.target != Some(self.f.id())
            && call.sig.convention == 0
            && is_builtin(&call)
            && !call.has(AttrKind::StrictFp)
            && !self.f.is_must_tail(inst)
            && allows_builtin(self.m, self.f, name);
        is_library.then_some(name)
    }

    pub(super) fn library_call(&mut self, inst: Inst) -> Option<Value> {
        let (name, ty) = (self.library_name(inst)?, self.ty(inst));
        let args = Values::from_slice(self.f.call_args(inst));
        let value = match (name, &args[..]) {
            (b"malloc" | b"calloc", _) => return self.erase_unread(inst, &[b"free"]),
            (b"free", &[pointer]) => return pointer.is_zero().then(|| self.erase(inst)),
            (b"realloc", &[pointer, size]) if pointer.is_zero() => self.call_library("malloc", ty, &[size])?,
            (b"abs" | b"labs" | b"llabs", &[x]) if self.ty(x) == ty => {
                self.intrinsic(Intrinsic::Abs, Flags::empty(), ty, &[x, Value::TRUE])
            }
            (b"ffs" | b"ffsl" | b"ffsll", &[x]) => {
                let zeros = self.intrinsic(Intrinsic::Cttz, Flags::empty(), self.ty(x), &[x, Value::TRUE]);
                let position = self.with_bits(Opcode::Add, zeros, 1);
                let (position, is_zero) = (
                    self.resize(Opcode::ZExt, position, ty),
                    self.compare(IntPredicate::Eq, x, self.m.zero(self.ty(x))),
                );
                self.choose(is_zero, self.m.zero(ty), position)
            }
            (b"isdigit" | b"isascii", &[x]) => {
                let (first, count) = if name == b"isdigit" { (b'0', 10) } else { (0, 128) };
                let offset = self.with_bits(Opcode::Sub, x, first.into());
                let is_within = self.compare(IntPredicate::Ult, offset, self.bits(ty, count));
                self.convert(Opcode::ZExt, is_within, ty)
            }
            (b"toascii", &[x]) => self.with_bits(Opcode::And, x, 127),
            (b"printf" | b"sprintf" | b"puts", _) => self.output_call(inst, name, &args)?,
            _ if ty.is_float() => self.math_call(inst, name, &args)?,
            _ => self.string_call(inst, name, &args)?,
        };
        Some(self.replace_and_erase(inst, value))
    }

    /// A constant string, without its terminator.
    fn text(&self, pointer: Value) -> Option<&'a [u8]> {
        let bytes = self.constant_bytes(pointer)?;
        Some(&bytes[..bytes.iter().position(|&byte| byte == 0)?])
    }

    fn constant_bytes(&self, pointer: Value) -> Option<&'a [u8]> {
        constant_string(self.m, Some(pointer).filter(|pointer| pointer.is_constant())?)
    }

    fn copy_bytes(&mut self, intrinsic: Intrinsic, to: Value, from: Value, len: Value) {
        let aligns = &[Align::ONE; 2][..1 + usize::from(intrinsic != Intrinsic::MemSet)];
        crate::edit::Builder::before(self.m, self.f, self.at).intrinsic_with_aligns(
            intrinsic,
            Type::VOID,
            &[to, from, len, Value::FALSE],
            aligns,
        );
    }

    /// `None` if the module has something else under that name.
    fn call_library(&mut self, name: &str, result: Type, args: &[Value]) -> Option<Value> {
        let params: SmallVec<[Type; 4]> = args.iter().map(|&arg| self.ty(arg)).collect();
        let (sym, function_type) = (self.m.sym(name), self.m.function_type(result, &params, false));
        let is_taken = self.m.lookup(sym).is_some_and(|id| {
            let global = self.m.global(id);
            id == self.f.id()
                || global.value_type != function_type
                || global.linkage != Linkage::External
                || global.as_function().is_none_or(|info| info.convention != 0)
        });
        if is_taken || !allows_builtin(self.m, self.f, name.as_bytes()) {
            return None;
        }
        let callee = self
            .m
            .request_global(sym, || Global::new(sym, function_type, GlobalKind::Function(FunctionInfo::default())));
        let operands: Values = std::iter::once(callee.into()).chain(args.iter().copied()).collect();
        let operation =
            Operation::call(Opcode::Call, self.m.intern_call_sig(CallSig::plain(function_type)), args.len(), result);
        Some(self.insert(operation, &operands).into())
    }
}
