//! Debug information about files, functions, scopes and variables.

use inbounds_ir::metadata_schema::{Names, dwarf, flags};
use inbounds_ir::{self as ir, NodeKind};

use super::error::require;
use super::{Error, Field, Function, Metadata, Module, Result, Value};

/// A function of the source, for [`Module::describe_function`].
#[derive(Clone, Copy, Debug)]
pub struct DebugFunction<'a> {
    /// Its name in the source.
    pub name: &'a str,
    /// A compile unit, a file, a namespace or a type.
    pub scope: Metadata,
    /// Where it starts.
    pub line: u32,
    /// From [`Module::debug_function_type`].
    pub ty: Metadata,
}

/// A variable of the source.
#[derive(Clone, Copy, Debug)]
pub struct DebugVariable<'a> {
    /// Its name in the source.
    pub name: &'a str,
    /// The function or the block of a local one. The compile unit, file or namespace of a global one.
    pub scope: Metadata,
    /// Where it is declared.
    pub line: u32,
    /// Its type in the source.
    pub ty: Metadata,
}

/// The behaviors of module flags: to warn if two modules differ, and to take the greater.
const WARNING: u32 = 2;
const MAX: u32 = 7;

/// # Debug information
///
/// These make the common nodes, each in the file of its scope. [`Module::debug_node`] makes any. Nothing has to be
/// finalized.
impl Module {
    /// A source file. A relative path is relative to `directory`.
    pub fn debug_file(&self, path: &str, directory: &str) -> Result<Metadata> {
        self.debug_node("DIFile", &[("filename", path.into()), ("directory", directory.into())])
    }

    /// Adds a compile unit, and the module flags that debug information needs. A debugger reads expressions in the
    /// `language`, for which `"DW_LANG_C"` suits most new ones.
    pub fn add_compile_unit(&mut self, file: Metadata, language: &str, producer: &str) -> Result<Metadata> {
        self.check_kind(self.check_metadata(file)?, NodeKind::DIFile)?;
        let fields = [
            ("language", language.into()),
            ("file", file.into()),
            ("producer", producer.into()),
            ("emissionKind", "FullDebug".into()),
        ];
        let unit = self.distinct(self.debug_node("DICompileUnit", &fields)?)?;
        self.set_named_metadata("llvm.dbg.cu", &[self.named_metadata("llvm.dbg.cu"), vec![unit]].concat())?;
        for (behavior, key, version) in [(MAX, "Dwarf Version", 5), (WARNING, "Debug Info Version", 3)] {
            if self.module_flag(key).is_none() {
                self.set_module_flag(behavior, key, version)?;
            }
        }
        Ok(unit)
    }

    /// Describes a function that is being defined, and returns its scope.
    pub fn describe_function(&mut self, function: Function, source: DebugFunction) -> Result<Metadata> {
        let global = self.ir.global(self.check_function(function)?);
        let symbol = self.string(global.name);
        let local = if global.linkage.is_local() { flags::SP_LOCAL_TO_UNIT } else { 0 };
        let fields = [
            ("name", source.name.into()),
            ("linkageName", if symbol == source.name { Field::Null } else { Field::Text(symbol) }),
            ("scope", source.scope.into()),
            ("file", self.file_of(source.scope)?),
            ("line", source.line.into()),
            ("scopeLine", source.line.into()),
            ("type", source.ty.into()),
            ("flags", "DIFlagPrototyped".into()),
            ("spFlags", (flags::SP_DEFINITION | local).into()),
            ("unit", self.unit_of(source.scope)?.into()),
        ];
        let subprogram = self.distinct(self.debug_node("DISubprogram", &fields)?)?;
        self.set_metadata(function, "dbg", Some(subprogram)).map(|()| subprogram)
    }

    /// Describes a global variable, and lists it in its compile unit.
    pub fn describe_global(&mut self, variable: Value, source: DebugVariable) -> Result<Metadata> {
        let global = self.ir.global(self.check_global(variable)?);
        require(global.as_variable().is_some(), "the global is not a variable")?;
        let symbol = self.string(global.name);
        let unit = self.check_metadata(self.unit_of(source.scope)?)?;
        let mut fields = self.variable_fields(source)?;
        fields.push(("isLocal", global.linkage.is_local().into()));
        fields.extend((symbol != source.name).then_some(("linkageName", Field::Text(symbol))));
        let described = self.distinct(self.debug_node("DIGlobalVariable", &fields)?)?;
        let parts = [("var", described.into()), ("expr", self.debug_expression(&[])?.into())];
        let located = self.debug_node("DIGlobalVariableExpression", &parts)?;
        self.set_metadata(variable, "dbg", Some(located))?;
        self.notes.described_globals.push((unit, self.check_metadata(located)?));
        Ok(described)
    }

    /// A local variable. [`Builder::declare`](super::Builder::declare) says where it is.
    pub fn debug_variable(&self, source: DebugVariable) -> Result<Metadata> {
        self.debug_node("DILocalVariable", &self.variable_fields(source)?)
    }

    /// The same for a parameter, counted from 0.
    pub fn debug_parameter(&self, source: DebugVariable, index: usize) -> Result<Metadata> {
        let mut fields = self.variable_fields(source)?;
        fields.push(("arg", Field::Int(index as i128 + 1)));
        self.debug_node("DILocalVariable", &fields)
    }

    /// A scope within a function.
    pub fn debug_block(&self, scope: Metadata, line: u32, column: u32) -> Result<Metadata> {
        let place = [("line", line.into()), ("column", stored_column(column))];
        let fields = [&[("scope", scope.into()), ("file", self.file_of(scope)?)], &place[..]].concat();
        self.distinct(self.debug_node("DILexicalBlock", &fields)?)
    }

    /// A namespace within another, or at the top.
    pub fn debug_namespace(&self, scope: Option<Metadata>, name: &str) -> Result<Metadata> {
        self.debug_node("DINamespace", &[("scope", scope.into()), ("name", name.into())])
    }

    /// A place within a function or one of its blocks. Lines and columns count from 1, and 0 is none.
    pub fn debug_location(&self, scope: Metadata, line: u32, column: u32) -> Result<Metadata> {
        let is_local = matches!(self.metadata_kind(scope)?, "DISubprogram" | "DILexicalBlock" | "DILexicalBlockFile");
        require(is_local, "the scope of a location is a function or a block")?;
        self.debug_node(
            "DILocation",
            &[("scope", scope.into()), ("line", line.into()), ("column", stored_column(column))],
        )
    }

    /// How to get from a value to a variable: names such as `"DW_OP_plus_uconst"`, each followed by its numbers.
    pub fn debug_expression(&self, elements: &[Field]) -> Result<Metadata> {
        let element = |field: &Field| match field {
            Field::Int(number) => Some(self.ir.int_field(*number as u64)),
            Field::Text(name) => [Names::Operation, Names::Encoding]
                .into_iter()
                .find_map(|names| names.number(name.as_bytes()))
                .map(ir::Field::Int),
            _ => None,
        };
        let elements = elements.iter().map(element).collect::<Option<Vec<_>>>();
        let elements = elements.filter(|elements| dwarf::is_valid_expression(elements));
        let elements = elements.ok_or_else(|| Error::new("the expression is not valid"))?;
        Ok(self.metadata_handle(self.ir.unique_node(NodeKind::DIExpression, &elements)))
    }

    /// Removes all debug information. Like a pass, it needs a valid module and ends the life of all handles but types.
    pub fn strip_debug_info(&mut self) -> Result<()> {
        super::module::in_pool(|| {
            self.start_anew()?;
            inbounds_text::strip_debug_info(&mut self.ir);
            Ok(())
        })
    }

    fn variable_fields(&self, source: DebugVariable) -> Result<Vec<(&'static str, Field)>> {
        Ok(vec![
            ("name", source.name.into()),
            ("scope", source.scope.into()),
            ("file", self.file_of(source.scope)?),
            ("line", source.line.into()),
            ("type", source.ty.into()),
        ])
    }

    /// A namespace has no file, so that of the unit stands in.
    pub(super) fn file_of(&self, scope: Metadata) -> Result<Field> {
        if self.metadata_kind(scope)? == "DIFile" {
            return Ok(scope.into());
        }
        self.metadata_field(scope, "file").or_else(|_| self.metadata_field(self.unit_of(scope)?, "file"))
    }

    /// The scope itself, or else the latest unit.
    fn unit_of(&self, scope: Metadata) -> Result<Metadata> {
        if self.metadata_kind(scope)? == "DICompileUnit" {
            return Ok(scope);
        }
        self.named_metadata("llvm.dbg.cu").pop().ok_or_else(|| Error::new("the module has no compile unit"))
    }
}

/// A column that is too large for its field is unknown.
fn stored_column(column: u32) -> Field {
    u32::from(u16::try_from(column).unwrap_or(0)).into()
}
