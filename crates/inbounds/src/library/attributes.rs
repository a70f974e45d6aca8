//! The attributes, conventions and bundles of functions and calls.

use inbounds_ir::{self as ir, Attr, AttrKind};

use super::error::require;
use super::{Convention, Error, Keyword, Module, Result, Type, Value};

/// What an attribute is about.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum AttributePlace {
    /// The function, or the call, as a whole.
    Function,
    /// Its result.
    Result,
    /// A parameter or an argument, counted from 0.
    Parameter(usize),
}

macro_rules! attributes {
    (flags { $($flag:ident = $flag_text:literal,)* } types { $($(#[$doc:meta])* $typed:ident = $kind:ident,)* }) => {
        /// An attribute. The common ones have members, and a string converts to any: `"memory(argmem: read)"`.
        #[derive(Clone, PartialEq, Eq, Debug)]
        #[non_exhaustive]
        pub enum Attribute {
            $(#[doc = concat!("`", $flag_text, "`")] $flag,)*
            $($(#[$doc])* $typed(Type),)*
            /// `align`, in bytes.
            Align(u64),
            /// `dereferenceable`, in bytes.
            Dereferenceable(u64),
            /// `"key"="value"`
            String(String, String),
            /// One or more, as they are written in the IR.
            Written(String),
        }

        impl Module {
            fn own_attribute(&self, attribute: &Attribute, place: AttributePlace) -> Result<Vec<Attr>> {
                let text = match attribute {
                    $(Attribute::$flag => $flag_text.to_owned(),)*
                    $(Attribute::$typed(ty) => {
                        let is_parameter = matches!(place, AttributePlace::Parameter(_));
                        require(is_parameter, "an attribute with a type belongs to a parameter")?;
                        return Ok(vec![Attr::Type(AttrKind::$kind, self.check_sized(*ty)?)]);
                    })*
                    Attribute::Align(bytes) => format!("align {bytes}"),
                    Attribute::Dereferenceable(bytes) => format!("dereferenceable({bytes})"),
                    Attribute::String(key, value) => return Ok(vec![Attr::String(self.ir.sym(key), self.ir.sym(value))]),
                    Attribute::Written(text) => text.clone(),
                };
                self.parse_attributes(&text, place)
            }

            fn public_attribute(&self, attr: &Attr) -> Attribute {
                match *attr {
                    $(Attr::Flag(kind) if kind.name() == $flag_text => Attribute::$flag,)*
                    $(Attr::Type(AttrKind::$kind, ty) => Attribute::$typed(self.type_handle(ty)),)*
                    Attr::Int(AttrKind::Align, bytes) => Attribute::Align(bytes),
                    Attr::Int(AttrKind::Dereferenceable, bytes) => Attribute::Dereferenceable(bytes),
                    Attr::String(key, value) => Attribute::String(self.string(key), self.string(value)),
                    _ => Attribute::Written(inbounds_text::attribute_to_string(&self.ir, attr)),
                }
            }
        }
    };
}

attributes! {
    flags {
        AlwaysInline = "alwaysinline", Cold = "cold", Hot = "hot", InlineHint = "inlinehint", InReg = "inreg",
        MinSize = "minsize", MustProgress = "mustprogress", Naked = "naked", NoAlias = "noalias", NoFree = "nofree",
        NoInline = "noinline", NonNull = "nonnull", NoRecurse = "norecurse", NoReturn = "noreturn", NoUndef = "noundef",
        NoUnwind = "nounwind", OptNone = "optnone", OptSize = "optsize", ReadOnly = "readonly", Returned = "returned",
        ReturnsTwice = "returns_twice", SignExt = "signext", WillReturn = "willreturn", WriteOnly = "writeonly",
        ZeroExt = "zeroext",
    }
    types {
        /// `byval`: the callee gets a copy of what the pointer points to, as C passes a large struct.
        ByVal = ByVal,
        /// `sret`: the callee writes its result there, as C returns a large struct.
        StructReturn = SRet,
        /// `byref`
        ByRef = ByRef,
        /// `elementtype`: what a memory operand of inline assembly points to.
        ElementType = ElementType,
        /// `inalloca`
        InAlloca = InAlloca,
    }
}

impl<T: AsRef<str> + ?Sized> From<&T> for Attribute {
    fn from(text: &T) -> Attribute {
        Attribute::Written(text.as_ref().to_owned())
    }
}

/// # Attributes and conventions
///
/// The `target` of these is a function or a call. A direct call starts with the convention of its callee, and with the
/// attributes of that one's parameters and result.
impl Module {
    /// Adds an attribute such as `"nounwind"`, or replaces the one of its kind.
    pub fn add_attribute(&mut self, target: impl Into<Value>, attribute: impl Into<Attribute>) -> Result<()> {
        self.add_attribute_at(target.into(), AttributePlace::Function, &attribute.into())
    }

    /// The same for the result: `"signext"`.
    pub fn add_result_attribute(&mut self, target: impl Into<Value>, attribute: impl Into<Attribute>) -> Result<()> {
        self.add_attribute_at(target.into(), AttributePlace::Result, &attribute.into())
    }

    /// The same for a parameter, counted from 0: `"noalias"`.
    pub fn add_parameter_attribute(
        &mut self,
        target: impl Into<Value>,
        index: usize,
        attribute: impl Into<Attribute>,
    ) -> Result<()> {
        self.add_attribute_at(target.into(), AttributePlace::Parameter(index), &attribute.into())
    }

    /// The attributes at one place. Those of a call do not include its callee's.
    pub fn attributes(&self, target: impl Into<Value>, place: AttributePlace) -> Result<Vec<Attribute>> {
        let set = self.attribute_set(target.into(), place)?;
        Ok(self.ir.attrs(set).all().iter().map(|attr| self.public_attribute(attr)).collect())
    }

    /// Removes the attribute with this keyword or key, such as `"align"` or `"target-cpu"`. Says whether there was one.
    pub fn remove_attribute(&mut self, target: impl Into<Value>, place: AttributePlace, name: &str) -> Result<bool> {
        let target = target.into();
        let (m, old) = (&self.ir, self.attribute_set(target, place)?);
        let is_named = |attr: &Attr| match *attr {
            Attr::String(key, _) => m.text(key) == name.as_bytes(),
            _ => attr.kind().is_some_and(|kind| kind.name() == name),
        };
        let new = m.attr_set(m.attrs(old).all().iter().filter(|attr| !is_named(attr)).cloned());
        self.set_attribute_set(target, place, new).map(|()| new != old)
    }

    /// The calling convention as it is written, such as `"fastcc"`.
    pub fn convention(&self, target: impl Into<Value>) -> Result<String> {
        Ok(inbounds_text::convention_to_string(&self.ir, self.signature(target.into())?.convention))
    }

    /// Sets the calling convention. A call and its callee must agree in it.
    pub fn set_convention(&mut self, target: impl Into<Value>, convention: impl Keyword<Convention>) -> Result<()> {
        let target = target.into();
        let convention = inbounds_text::parse_convention(&self.ir, convention.keyword()).map_err(Error::new)?;
        self.set_signature(target, ir::CallSig { convention, ..self.signature(target)? })
    }

    /// The operand bundles of a call, each with its tag.
    pub fn bundles(&self, call: Value) -> Result<Vec<(String, Vec<Value>)>> {
        let (f, inst) = self.check_instruction(call)?;
        let call = f.as_call(&self.ir, inst).ok_or_else(|| Error::new("the instruction is not a call"))?;
        let handles = |values: &[ir::Value]| values.iter().map(|&value| self.value_handle(f, value)).collect();
        Ok(call.bundles().map(|(tag, values)| (self.string(tag), handles(values))).collect())
    }

    /// Adds an operand bundle, such as `"funclet"` or `"deopt"`, to a call.
    pub fn add_bundle(&mut self, call: Value, tag: &str, operands: &[Value]) -> Result<()> {
        let (f, inst) = self.check_instruction(call)?;
        let (owner, mut sig) = (f.id(), self.signature(call)?);
        sig.bundles.push((self.ir.sym(tag), operands.len() as u32));
        let added = operands.iter().map(|&it| Ok(self.check_argument(owner, it)?.1)).collect::<Result<Vec<_>>>()?;
        let old = f.operands(inst);
        let (values, targets) = old.split_at(old.iter().take_while(|operand| operand.as_block().is_none()).count());
        let operands = [values, &added, targets].concat();
        let operation = f.operation(inst).with_sig(self.ir.intern_call_sig(sig));
        self.body_mut(owner)?.rewrite(inst, operation, &operands);
        Ok(())
    }

    fn parse_attributes(&self, text: &str, place: AttributePlace) -> Result<Vec<Attr>> {
        let own_place = match place {
            AttributePlace::Function => inbounds_text::AttributePlace::Function,
            AttributePlace::Result => inbounds_text::AttributePlace::Result,
            AttributePlace::Parameter(_) => inbounds_text::AttributePlace::Parameter,
        };
        let parse = || inbounds_text::parse_attributes(&self.ir, text, own_place);
        // Only a type in parentheses can nest.
        let set = if text.contains(['[', '{', '<']) { super::module::in_pool(|| Ok(parse()))? } else { parse() };
        let attrs = self.ir.attrs(set.map_err(|cause| Error::new(format_args!("in '{text}': {cause}")))?);
        let is_misplaced = place == AttributePlace::Function && attrs.has(AttrKind::Align);
        require(!is_misplaced, "a function's alignment is no attribute; use Module::set_alignment")?;
        Ok(attrs.all().to_vec())
    }

    fn add_attribute_at(&mut self, target: Value, place: AttributePlace, attribute: &Attribute) -> Result<()> {
        let new = self.ir.with_attrs(self.attribute_set(target, place)?, self.own_attribute(attribute, place)?);
        self.set_attribute_set(target, place, new)
    }

    fn attribute_set(&self, target: Value, place: AttributePlace) -> Result<ir::AttrSet> {
        let sig = self.signature(target)?;
        let sets = self.ir.attr_sets(sig.attrs);
        Ok(match place {
            AttributePlace::Function => sets.function,
            AttributePlace::Result => sets.result,
            AttributePlace::Parameter(index) => {
                let count = match self.check_instruction(target) {
                    Ok((f, call)) => f.call_args(call).len(),
                    Err(_) => self.ir.signature(sig.function_type).params.len(),
                };
                require(index < count, "the function has no such parameter")?;
                sets.param(index)
            }
        })
    }

    fn set_attribute_set(&mut self, target: Value, place: AttributePlace, set: ir::AttrSet) -> Result<()> {
        let sig = self.signature(target)?;
        let attrs = self.ir.edit_attr_list(sig.attrs, |sets| match place {
            AttributePlace::Function => sets.function = set,
            AttributePlace::Result => sets.result = set,
            AttributePlace::Parameter(index) => *sets.param_mut(index) = set,
        });
        self.set_signature(target, ir::CallSig { attrs, ..sig })
    }

    fn signature(&self, target: Value) -> Result<ir::CallSig> {
        let neither = || Error::new("the value is neither a function nor a call");
        if let Some(f) = self.check_value(target)? {
            let call = target.id.as_inst().and_then(|inst| f.as_call(&self.ir, inst)).ok_or_else(neither)?;
            return Ok(call.sig.clone());
        }
        let global = self.ir.global(target.id.as_global().ok_or_else(neither)?);
        let info = global.as_function().ok_or_else(neither)?;
        Ok(ir::CallSig { attrs: info.attrs, convention: info.convention, ..ir::CallSig::plain(global.value_type) })
    }

    fn set_signature(&mut self, target: Value, sig: ir::CallSig) -> Result<()> {
        let Some(id) = target.id.as_global() else {
            return self.edit_operation(target, |m, old| Ok(old.with_sig(m.intern_call_sig(sig))));
        };
        let info = self.function_mut(self.function_handle(id))?;
        (info.attrs, info.convention) = (sig.attrs, sig.convention);
        Ok(())
    }
}
