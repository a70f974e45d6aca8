//! What the readers of text and of bitcode have in common.

use std::sync::Arc;

use inbounds_ir::metadata_schema::dwarf;
use inbounds_ir::typing::Typed;
use inbounds_ir::{
    Access, Assignment, Context, DataLayout, DebugRecord, Field, Global, Int, Linkage, Md, MemoryEffects, MemoryKind,
    Module, NodeKind, Opcode, RecordKind, TargetType, Type, TypeKind, Value, Visibility,
};
use inbounds_target::Triple;
use inbounds_target::layout::{default_layout, wide_integers_aligned_since, with_old_offsets};
use smallvec::SmallVec;

use crate::Map;
use crate::erase::with_type_parts;

/// How deep types, constants and inline metadata may nest, and how deep a named type may be.
pub const MAX_NESTING: u32 = 512;

#[derive(Clone, Copy, Default)]
pub struct Options<'a> {
    /// The module's id, and its source name unless it states one.
    pub name: &'a str,
    /// Replaces the module's own layout.
    pub data_layout: Option<&'a str>,
    /// The layout of a module that states none.
    pub default_data_layout: Option<&'a str>,
    /// Whether to leave the layout unknown, whatever the module states.
    pub unknown_layout: bool,
    /// Replaces the module's own triple.
    pub triple: Option<&'a str>,
    /// The context of another module, which the new one is to share. Structs with the same name and body become one
    /// type. The data layouts must be the same, unless the new module has none.
    pub context: Option<&'a Arc<Context>>,
    /// Is told of anything that the reader drops.
    pub warn: Option<&'a (dyn Fn(&str) + Sync)>,
}

impl Options<'_> {
    /// An empty module, for an input that states this triple and this layout.
    pub fn new_module(&self, triple: String, layout: String, typed_pointers: bool) -> Result<Module, String> {
        self.new_module_stating(triple, layout, None, typed_pointers)
    }

    /// The same, for a module that will be written with another text for its layout, if there is one.
    pub fn new_module_stating(
        &self,
        triple: String,
        layout: String,
        mut written_layout: Option<String>,
        typed_pointers: bool,
    ) -> Result<Module, String> {
        let triple = self.triple.map_or(triple, str::to_owned);
        let given = self.data_layout.or(self.default_data_layout.filter(|_| layout.is_empty()));
        let is_implied = given.is_none() && layout.is_empty();
        let mut layout = match given {
            Some(layout) => layout.to_owned(),
            None if is_implied => default_layout(&triple).unwrap_or_default(),
            None => layout,
        };
        // Every release with typed pointers came before the change in the alignment of `i128`.
        if is_implied
            && typed_pointers
            && !self.unknown_layout
            && wide_integers_aligned_since(Triple::new(&triple)).is_some()
        {
            written_layout = Some(layout.clone());
            layout = with_old_offsets(&layout, "");
        }
        let mut layout = if self.unknown_layout {
            DataLayout::unknown()
        } else {
            DataLayout::parse(&layout).map_err(|cause| format!("invalid data layout: {cause}"))?
        };
        layout.text = written_layout.unwrap_or(layout.text);
        let mut module = Module::in_context(self.context_with(layout)?);
        module.id = self.name.to_owned();
        module.triple = triple;
        module.form.typed_pointers = typed_pointers;
        module.has_implied_layout = is_implied && typed_pointers;
        Ok(module)
    }

    fn context_with(&self, layout: DataLayout) -> Result<Arc<Context>, String> {
        let Some(context) = self.context else { return Ok(Arc::new(Context::new(layout))) };
        // A context caches sizes and offsets, so it can serve only one layout.
        if layout.text.is_empty() || layout == context.layout {
            Ok(context.clone())
        } else if layout.text == context.layout.text {
            Err("this module and the other are from releases that align 'i128' differently".to_owned())
        } else {
            Err(format!("the data layout \"{}\" is not the other module's \"{}\"", layout.text, context.layout.text))
        }
    }
}

/// Replaces the named structs in a module's table of types by those that its context has already. The types must have
/// passed [`type_depth`]. Typed pointers can make a struct recursive, so those wait for [`crate::erase_pointees`].
pub fn share_structs<'t>(module: &Module, types: impl IntoIterator<Item = &'t mut Type>) {
    if module.form.typed_pointers {
        return;
    }
    let mut known = Map::default();
    for ty in types {
        *ty = with_shared_structs(module, *ty, &mut known);
    }
}

fn with_shared_structs(module: &Module, ty: Type, known: &mut Map<Type, Type>) -> Type {
    if let Some(&shared) = known.get(&ty) {
        return shared;
    }
    let mut share = |part: Type| with_shared_structs(module, part, known);
    let shared = match module.kind(ty) {
        TypeKind::Struct(data) if data.name.is_some() => {
            let fields: Vec<Type> = data.fields().iter().copied().map(share).collect();
            module.shared_struct_type(ty, &fields)
        }
        TypeKind::Target(data) => {
            let types = data.types.iter().copied().map(share).collect();
            module.target_type(TargetType { types, ..data.clone() })
        }
        _ => with_type_parts(module, ty, &mut share),
    };
    known.insert(ty, shared);
    shared
}

pub fn can_be_member(ty: Type) -> bool {
    !ty.is_function() && ![Type::VOID, Type::LABEL, Type::METADATA, Type::TOKEN].contains(&ty)
}

pub fn can_be_returned(ty: Type) -> bool {
    !ty.is_function() && ty != Type::LABEL && ty != Type::METADATA
}

pub fn can_be_passed(ty: Type) -> bool {
    !ty.is_function() && !ty.is_void() && ty != Type::LABEL
}

pub fn has_zero(module: &Module, ty: Type) -> bool {
    let TypeKind::Target(data) = module.kind(ty) else { return true };
    match module.text(data.name) {
        b"spirv.Image" | b"spirv.SignedImage" => false,
        b"aarch64.svcount" | b"riscv.vector.tuple" => true,
        name => name.starts_with(b"spirv."),
    }
}

pub fn check_target_type(module: &Module, target: &TargetType) -> Result<(), String> {
    let counts = (target.types.len(), target.ints.len());
    let wanted = match module.text(target.name) {
        b"aarch64.svcount" => (0, 0),
        b"riscv.vector.tuple" => (1, 1),
        b"amdgcn.named.barrier" => (0, 1),
        _ => counts,
    };
    if counts == wanted {
        Ok(())
    } else {
        Err(format!("this target type takes {} types and {} integers", wanted.0, wanted.1))
    }
}

/// How deep a type nests. `None` in `known` marks the types that are being measured.
pub fn type_depth(module: &Module, ty: Type, room: u32, known: &mut Map<Type, Option<u32>>) -> Result<u32, String> {
    if module.type_parts(ty).next().is_none() {
        return Ok(0);
    }
    match known.get(&ty) {
        Some(None) => return Err("this type contains a struct that contains itself".to_owned()),
        Some(&Some(depth)) if depth <= room => return Ok(depth),
        None if room > 0 => {}
        _ => return Err(format!("this type nests deeper than the limit of {MAX_NESTING}")),
    }
    known.insert(ty, None);
    let mut deepest = 0;
    for part in module.type_parts(ty) {
        deepest = deepest.max(type_depth(module, part, room - 1, known)?);
    }
    known.insert(ty, Some(deepest + 1));
    Ok(deepest + 1)
}

/// What the attributes from before `memory(...)` allow.
pub fn legacy_memory(word: &[u8]) -> Option<MemoryEffects> {
    let only = |kind| MemoryEffects::only(kind, Access::READ_WRITE);
    Some(match word {
        b"readnone" => MemoryEffects::NONE,
        b"readonly" => MemoryEffects::everywhere(Access::READ),
        b"writeonly" => MemoryEffects::everywhere(Access::WRITE),
        b"argmemonly" => only(MemoryKind::Argument),
        b"inaccessiblememonly" => only(MemoryKind::Inaccessible),
        b"inaccessiblemem_or_argmemonly" => only(MemoryKind::Argument) | only(MemoryKind::Inaccessible),
        _ => return None,
    })
}

/// Whether `dso_local` goes without saying.
pub fn is_implicitly_dso_local(global: &Global) -> bool {
    global.linkage.is_local() || (global.visibility != Visibility::Default && global.linkage != Linkage::ExternWeak)
}

/// The result of an arithmetic operation, a comparison, a `select`, an `extractvalue` or an `insertvalue`, if the
/// operands suit it.
#[inline]
pub fn result_type(m: &Module, opcode: Opcode, operands: &[Typed]) -> Option<Type> {
    use Opcode::*;
    let member = |whole: Type, path: &[Typed]| {
        let step = |ty: Type, index: &Typed| {
            m.member_type(ty, m.as_u64(index.1).filter(|&at| ty.is_aggregate() && Some(at) < m.member_count(ty))?)
        };
        path.iter().try_fold(whole, step).filter(|_| !path.is_empty())
    };
    let (scalar, mask) = (m.scalar_type(operands.first()?.0), |ty| m.with_scalar_type(ty, Type::I1));
    match (opcode, operands) {
        (ExtractValue, [whole, path @ ..]) => member(whole.0, path),
        (InsertValue, [whole, part, path @ ..]) => (member(whole.0, path) == Some(part.0)).then_some(whole.0),
        (Select, &[(test, _), (a, _), (b, _)]) => (a == b && [Type::I1, mask(a)].contains(&test)).then_some(a),
        (FNeg, &[(ty, _)]) => scalar.is_float().then_some(ty),
        (ICmp, &[(a, _), (b, _)]) => (a == b && (scalar.is_int() || scalar.is_ptr())).then(|| mask(a)),
        (FCmp, &[(a, _), (b, _)]) => (a == b && scalar.is_float()).then(|| mask(a)),
        (_, &[(a, _), (b, _)]) if opcode.is_binary() => {
            (a == b && if opcode.is_int_binary() { scalar.is_int() } else { scalar.is_float() }).then_some(a)
        }
        _ => None,
    }
}

/// A signed number of any width as a field of metadata, unless it is too large for an integer type.
pub fn big_field(module: &Module, int: &Int) -> Option<Field> {
    let width = (int.width() - int.sign_bits() + 1).next_multiple_of(64);
    match int.to_i64() {
        Some(number) => Some(module.int_field(number as u64)),
        None => (width <= Type::MAX_INT_WIDTH).then(|| Field::Wide(module.const_int(int.sext_or_trunc(width)))),
    }
}

/// What a debug record says about where its variable is: the values, and whether they are a list.
pub type RecordValues = (SmallVec<[Value; 2]>, bool);

/// As the argument of a call, a tuple of one constant is that constant, and `!{null}` is `!{}`.
pub fn as_call_argument(module: &Module, value: Value) -> Value {
    match value
        .as_node()
        .map(|node| module.node(node))
        .filter(|node| node.kind == NodeKind::Tuple)
        .map(|node| &*node.fields)
    {
        Some([Field::Null]) => module.tuple(&[]).into(),
        Some(&[Field::Value(constant)]) => constant,
        _ => value,
    }
}

/// The record for a call of `llvm.dbg.NAME`, unless its arguments are malformed.
pub fn record_from_call(module: &Module, name: &[u8], args: &[RecordValues], location: Md) -> Option<DebugRecord> {
    let single = |index: usize| args.get(index).filter(|arg| !arg.1).map(|arg| arg.0[0]);
    let node = |index: usize| single(index)?.as_node();
    let kind = match name {
        b"label" => {
            let (kind, values) = (RecordKind::Label, SmallVec::new());
            return Some(DebugRecord { kind, values, is_list: false, variable: node(0)?, expression: None, location });
        }
        b"assign" => RecordKind::Assign(Assignment { id: node(3)?, address: single(4)?, address_expression: node(5)? }),
        b"declare" => RecordKind::Declare,
        _ => RecordKind::Value,
    };
    let mut expression = node(2)?;
    if name == b"addr" {
        let mut elements = module.node(expression).fields.to_vec();
        let has_fragment = matches!(*elements, [.., Field::Int(dwarf::OP_LLVM_FRAGMENT), _, _]);
        elements.insert(elements.len() - if has_fragment { 3 } else { 0 }, Field::Int(dwarf::OP_DEREF));
        expression = module.unique_node(NodeKind::DIExpression, &elements);
    }
    let (values, is_list) = args[0].clone();

    Some(DebugRecord { kind, values, is_list, variable: node(1)?, expression: Some(expression), location })
}
