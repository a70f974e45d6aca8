//! Turns a module with typed pointers into one with opaque pointers, and remembers how it was written.

use std::sync::Arc;

use inbounds_ir::{
    Attr, AttrKind, AttrList, AttrSet, CallSig, Constant, Dialect, Function, Inst, Mark, Module, Opcode, Operation,
    StructType, Type, TypeKind, Value, Written, WrittenInst,
};

use crate::{Map, fold, rewrite};

/// What a reader puts into a `byval`, `sret` or `inalloca` that names no type. It stands for the pointee.
pub const UNSTATED_TYPE: Type = Type::VOID;

#[derive(Default)]
pub(crate) struct Eraser {
    types: Map<Type, Type>,
    constants: Map<Value, Value>,
    found: Written,
    /// Whether the structs join those of the context, as they do when a module is read.
    shares_structs: bool,
}

/// A type like `ty`, with the parts that `map` gives. For an identified struct, that is a literal one.
pub(crate) fn with_type_parts(m: &Module, ty: Type, mut map: impl FnMut(Type) -> Type) -> Type {
    let mut all = |parts: &[Type]| parts.iter().map(|&part| map(part)).collect::<Vec<_>>();
    match m.kind(ty) {
        TypeKind::Array { element, len } => m.array_type(map(element), len),
        TypeKind::Vector { element, len, scalable } => m.vector_type(map(element), len, scalable),
        TypeKind::Struct(data) => m.struct_type(&all(data.fields()), data.is_packed()),
        TypeKind::Function(data) => {
            let params = all(&data.params);
            m.function_type(map(data.result), &params, data.variadic)
        }
        _ => ty,
    }
}

impl Eraser {
    /// Gives the types that [`erase_pointees`] gave.
    pub fn resuming(written: Option<&Written>) -> Eraser {
        let structs = written.into_iter().flat_map(|written| &written.structs);
        Eraser { types: structs.map(|&(opaque, typed)| (typed, opaque)).collect(), ..Eraser::default() }
    }

    pub fn pair(&mut self, typed: Type, opaque: Type) {
        self.types.insert(typed, opaque);
    }

    pub fn ty(&mut self, m: &Module, ty: Type) -> Type {
        if ty.is_ptr() {
            return Type::ptr(m.pointer_space(ty));
        }
        if !(ty.is_aggregate() || ty.is_vector() || ty.is_function()) {
            return ty;
        }
        if let Some(&known) = self.types.get(&ty) {
            return known;
        }
        let erased = match m.kind(ty) {
            TypeKind::Struct(data) if data.name.is_some() => {
                let fields: Vec<Type> = data.fields().iter().map(|&field| self.ty(m, field)).collect();
                let twin = self.struct_with(m, ty, data, &fields);
                if twin != ty {
                    self.found.structs.push((twin, ty));
                }
                twin
            }
            _ => with_type_parts(m, ty, |part| self.ty(m, part)),
        };
        self.types.insert(ty, erased);
        erased
    }

    /// The identified struct `ty`, with other fields.
    fn struct_with(&self, m: &Module, ty: Type, data: &StructType, fields: &[Type]) -> Type {
        if self.shares_structs {
            return m.shared_struct_type(ty, fields);
        }
        if fields == data.fields() {
            return ty;
        }
        let twin = m.named_struct_type(data.name.unwrap_or_default());
        m.set_struct_body(twin, fields, data.is_packed());
        twin
    }

    /// `m` must be in the opaque form.
    pub fn constant(&mut self, m: &Module, value: Value) -> Value {
        if value.is_small_int() || value.as_global().is_some() {
            return value;
        }
        if let Some(&known) = self.constants.get(&value) {
            return known;
        }
        let erased = match m.as_expr(value) {
            Some(expr) => {
                let operands = expr.operands.iter().map(|&operand| self.constant(m, operand)).collect();
                let erased = fold::operation(m, self.operation(m, expr.operation), operands);
                if m.as_expr(erased).is_some_and(|kept| kept.operation.opcode == expr.operation.opcode) {
                    self.found.expressions.entry(erased).or_insert(value);
                }
                erased
            }
            None => rewrite::with_parts(m, value, self.ty(m, m.constant_type(value)), |part| self.constant(m, part)),
        };
        self.constants.insert(value, erased);
        erased
    }

    /// For anything but a call.
    fn operation(&mut self, m: &Module, mut operation: Operation) -> Operation {
        if matches!(operation.opcode, Opcode::Gep | Opcode::Alloca) {
            operation = operation.with_element_type(self.ty(m, operation.element_type()));
        }
        operation.with_type(self.ty(m, operation.ty)).with_marks(operation.marks() - Mark::IMPLIED_ALIGN)
    }

    fn attributes(&mut self, m: &Module, list: AttrList, params: &[Type]) -> AttrList {
        rewrite::map_attribute_types(m, list, |index, ty| {
            let pointee = || m.pointee(*params.get(index)?);
            self.ty(m, if ty == UNSTATED_TYPE { pointee().unwrap_or(Type::I8) } else { ty })
        })
    }

    /// `typed` still has the types of the arguments.
    fn call(&mut self, typed: &Module, m: &Module, body: &Function, inst: Inst) -> Operation {
        let operation = *body.operation(inst);
        let sig = m.call_sig(operation.sig());
        let args: Vec<Type> = body.call_args(inst).iter().map(|&arg| body.type_of(typed, arg)).collect();
        let mut attrs = sig.attrs;
        if let Some(Constant::InlineAsm(asm)) = m.constant(body.operand(inst, 0)) {
            attrs = with_indirect_operands(m, attrs, m.text(asm.constraints));
        }
        if let Some(index) = body.operand(inst, 0).as_global().and_then(|id| element_type_argument(m.name(id))) {
            attrs = m.edit_attr_list(attrs, |sets| {
                if args.get(index).is_some_and(|ty| ty.is_typed_ptr()) {
                    *sets.param_mut(index) = with_element_type(m, sets.param(index));
                }
            });
        }
        let (function_type, attrs) = (self.ty(m, sig.function_type), self.attributes(m, attrs, &args));
        let sig = m.intern_call_sig(CallSig { function_type, attrs, ..sig.clone() });
        operation.with_sig(sig).with_type(self.ty(m, operation.ty))
    }

    fn body(&mut self, typed: &Module, m: &Module, body: &mut Function) {
        let erase = |inst: Inst| match body.opcode(inst).is_call_like() {
            true => (inst, self.call(typed, m, body, inst)),
            false => (inst, self.operation(m, *body.operation(inst))),
        };
        for (inst, operation) in body.all_insts().map(erase).collect::<Vec<_>>() {
            let written = WrittenInst { operation: *body.operation(inst), operands: body.operands(inst).into() };
            body.set_operation(inst, operation);
            rewrite::map_constant_operands(body, inst, |operand| self.constant(m, operand));
            rewrite::map_record_constants(body, inst, |operand| self.constant(m, operand));
            if operation != written.operation
                || operation.opcode.is_call_like()
                || *body.operands(inst) != *written.operands
            {
                body.set_written(inst, Arc::new(written));
            }
        }
        for index in 0..body.arg_count() {
            body.set_arg_type(index, self.ty(m, body.type_of(m, Value::arg(index))));
        }
    }
}

/// The argument of an intrinsic whose pointee is part of the meaning of the call.
fn element_type_argument(callee: &[u8]) -> Option<usize> {
    const INTRINSICS: [(&[u8], usize); 3] = [
        (b"llvm.experimental.gc.statepoint", 2),
        (b"llvm.preserve.array.access.index", 0),
        (b"llvm.preserve.struct.access.index", 0),
    ];
    INTRINSICS.iter().find(|(stem, _)| callee.starts_with(stem)).map(|&(_, index)| index)
}

/// Adds an `elementtype` that stands for the pointee, unless there is one.
fn with_element_type(m: &Module, set: AttrSet) -> AttrSet {
    if m.attrs(set).has(AttrKind::ElementType) {
        return set;
    }
    m.with_attrs(set, [Attr::Type(AttrKind::ElementType, UNSTATED_TYPE)])
}

/// Marks the operands that inline assembly reaches through a pointer, whose pointee used to say enough.
fn with_indirect_operands(m: &Module, list: AttrList, constraints: &[u8]) -> AttrList {
    let is_indirect = |constraint: &[u8]| matches!(constraint, [b'*', ..] | [b'=', b'*', ..]);
    let has_operand =
        |constraint: &&[u8]| is_indirect(constraint) || !matches!(constraint, [] | [b'=' | b'~' | b'!', ..]);
    m.edit_attr_list(list, |sets| {
        for (index, constraint) in constraints.split(|&byte| byte == b',').filter(has_operand).enumerate() {
            if is_indirect(constraint) {
                *sets.param_mut(index) = with_element_type(m, sets.param(index));
            }
        }
    })
}

/// Brings a module from a typed form into the opaque one. Its casts stay, and its types go to [`Module::written`].
pub fn erase_pointees(m: &mut Module) {
    let typed = m.without_bodies();
    m.form = Dialect::LATEST;
    let mut eraser = Eraser { shares_structs: true, ..Eraser::default() };
    for id in m.globals().to_vec() {
        let mut global = m.global(id).clone();
        eraser.found.globals.insert(id, (global.value_type, global.operands().collect()));
        let ty = global.value_type;
        if let Some(info) = global.as_function_mut() {
            info.attrs = eraser.attributes(m, info.attrs, &m.signature(ty).params);
            if info.intrinsic.is_some() {
                eraser.found.intrinsics.push((id, global.name, ty));
            }
        }
        global.value_type = eraser.ty(m, ty);
        global.operands_mut().for_each(|operand| *operand = eraser.constant(m, *operand));
        *m.global_mut(id) = global;
    }
    rewrite::edit_bodies(m, |m, body| eraser.body(&typed, m, body));
    rewrite::map_metadata_constants(m, |m, value| Some(eraser.constant(m, value)));
    m.written = Some(Arc::new(eraser.found));
}
