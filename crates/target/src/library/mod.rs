//! The functions of the C and C++ libraries: their prototypes, their attributes, and the targets that have them.
//!
//! A call is a library call only if its name, its prototype, the target and `nobuiltin` all agree.

mod declare;
mod table;

pub use declare::declare;
use inbounds_ir::{Attr, AttrKind, AttrSetData, Call, FloatKind, Function, GlobalId, Module, Sym, Type};
pub use table::LibraryFunction;

use self::table::Availability;
use crate::{Arch, System, Triple};

impl LibraryFunction {
    /// The library function that a global is, by its name and its type.
    fn of(m: &Module, id: GlobalId) -> Option<&'static LibraryFunction> {
        let global = m.global(id);
        let found = LibraryFunction::named(m.name(id))?;
        let has_c_convention = global.as_function()?.convention == 0;
        let triple = Triple::of(m);
        let is_it = has_c_convention
            && !global.linkage.is_local()
            && found.is_available(triple)
            && found.has_type(m, triple, global.value_type);
        is_it.then_some(found)
    }

    /// The library function that a declaration stands for, unless its attributes deny that.
    pub fn declared_as(m: &Module, id: GlobalId) -> Option<&'static LibraryFunction> {
        let info = m.global(id).as_function().filter(|info| !info.is_defined)?;
        let attrs = m.function_attrs(info.attrs);
        let found = LibraryFunction::of(m, id)?;
        (!attrs.has(AttrKind::NoBuiltin) && allows_builtin(m, attrs, &found.name)).then_some(found)
    }

    /// The library function that a call in `f` is known to reach.
    #[inline]
    pub fn called_by(m: &Module, f: &Function, call: &Call) -> Option<&'static LibraryFunction> {
        if call.intrinsic.is_some() || call.sig.convention != 0 || !is_builtin(call) {
            return None;
        }
        let id = call.target.filter(|&id| id != f.id())?;
        LibraryFunction::of(m, id).filter(|found| allows_builtin(m, own_attrs(m, f), &found.name))
    }

    fn is_available(&self, triple: Triple) -> bool {
        match (triple.arch, self.availability) {
            (Arch::Nvptx, _) => matches!(&*self.name, "malloc" | "free" | "memcpy" | "memset"),
            (arch, _) if arch.is_gpu() || arch == Arch::Bpf => false,
            (_, Availability::Standard) => true,
            (_, Availability::Posix) => triple.system() != System::Windows,
            (_, Availability::Gnu) => !matches!(triple.system(), System::Windows | System::Apple),
        }
    }

    fn has_type(&self, m: &Module, triple: Triple, function_type: Type) -> bool {
        let signature = m.signature(function_type);
        let actual = || std::iter::once(signature.result).chain(signature.params.iter().copied());
        let real = actual().find(|ty| ty.is_float());
        let fits = |(name, ty): (&str, Type)| match name {
            "real" => Some(ty) == real && self.takes_float(ty),
            // Without a target, either width may be meant.
            "long" if triple.arch == Arch::Unnamed => ty == Type::I32 || ty == Type::I64,
            _ => ty == c_type(m, triple, name),
        };
        signature.variadic == self.is_variadic()
            && self.type_names().count() == actual().count()
            && self.type_names().zip(actual()).all(fits)
    }

    /// Flags of the front end choose the format of `long double`, so any that is wide enough will do.
    fn takes_float(&self, ty: Type) -> bool {
        use FloatKind::*;
        matches!(
            (&self.name[self.stem.len()..], ty.float_kind()),
            ("", Some(Double)) | ("f", Some(Single)) | ("l", Some(Double | X87 | Quad | PpcDoubleDouble))
        )
    }
}

/// What the name of a function of `math.h` ends in for this type.
pub fn math_suffix(triple: Triple, kind: FloatKind) -> &'static str {
    use Arch::*;
    match kind {
        FloatKind::Single => "f",
        FloatKind::Double => "",
        FloatKind::Quad if matches!(triple.arch, X86 | X86_64 | PowerPc | PowerPc64 | Unnamed) => "f128",
        _ => "l",
    }
}

/// The IR type of `int`, `long`, `llong`, `size`, `ptr` or `void`.
fn c_type(m: &Module, triple: Triple, name: &str) -> Type {
    match name {
        "int" if matches!(triple.arch, Arch::Avr | Arch::Msp430) => Type::I16,
        "int" => Type::I32,
        "long" if triple.system() == System::Windows => Type::I32,
        "long" => Type::int(m.layout.pointer_bits(0).max(32)),
        "llong" => Type::I64,
        "size" => Type::int(m.index_width(Type::PTR)),
        "ptr" => Type::PTR,
        _ => Type::VOID,
    }
}

fn own_attrs<'a>(m: &'a Module, f: &Function) -> &'a AttrSetData {
    m.function_attrs(m.function_info(f.id()).attrs)
}

/// Whether a function with these attributes may treat `name` as the library's.
fn allows_builtin(m: &Module, attrs: &AttrSetData, name: &str) -> bool {
    if m.distrust.library || m.distrust.library_functions.iter().any(|distrusted| distrusted == name) {
        return false;
    }
    !attrs.all().iter().any(|attr| match *attr {
        Attr::String(key, _) => {
            key == Sym::NO_BUILTINS || m.text(key).strip_prefix(b"no-builtin-") == Some(name.as_bytes())
        }
        _ => false,
    })
}

/// Whether a call may be taken to do what its callee's name and attributes say.
pub fn is_builtin(call: &Call) -> bool {
    call.sig.bundles.is_empty() && (!call.has(AttrKind::NoBuiltin) || call.function_attrs()[0].has(AttrKind::Builtin))
}

/// Whether `f` may get a block transfer that it did not have, which can become a call of `name`.
pub fn may_add_transfer(m: &Module, f: &Function, name: &str) -> bool {
    let is_available = LibraryFunction::named(name.as_bytes()).is_some_and(|found| found.is_available(Triple::of(m)));
    let is_the_transfer = matches!(m.name(f.id()), b"memset" | b"memcpy" | b"memmove");
    is_available && !is_the_transfer && allows_builtin(m, own_attrs(m, f), name)
}
