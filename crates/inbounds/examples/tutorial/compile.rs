//! From Tally's syntax to IR.

use std::collections::HashMap;

use inbounds::{
    Block, Builder, DebugFunction, DebugVariable, Function, Metadata, Module, Opcode, Predicate, Result, Type, Value,
};

use crate::syntax::{Definition, Expr, Kind, Place};

/// The number of parameters of each function that may be called.
pub type Signatures = HashMap<String, usize>;

/// What the debug information of all functions shares.
#[derive(Clone, Copy)]
pub struct Source {
    pub unit: Metadata,
    pub number: Metadata,
}

/// The function of this name, which is declared if the module lacks it.
pub fn declare(module: &mut Module, name: &str, parameters: usize) -> Result<Function> {
    match module.function(name) {
        Some(function) => Ok(function),
        None => module.add_function(name, Type::F64, &vec![Type::F64; parameters], false),
    }
}

/// After an error, the function is a declaration again, and the module is as valid as it was.
pub fn define(
    module: &mut Module,
    known: &Signatures,
    source: Option<Source>,
    definition: &Definition,
) -> Result<Function> {
    let function = declare(module, definition.name, definition.parameters.len())?;
    let Some(body) = &definition.body else { return Ok(function) };
    let entry = module.add_block(function, "entry")?;
    let mut compiler = Compiler { module, known, function, entry, block: entry, variables: Vec::new(), debug: None };
    if let Err(error) = compiler.function(definition, body, source) {
        module.remove_body(function)?;
        return Err(error);
    }
    Ok(function)
}

struct Compiler<'a> {
    module: &'a mut Module,
    known: &'a Signatures,
    function: Function,
    entry: Block,
    /// Where code is being added.
    block: Block,
    /// The stack slot of each variable in scope, the innermost last.
    variables: Vec<(&'a str, Value)>,
    /// The current scope, and the type of all variables.
    debug: Option<(Metadata, Metadata)>,
}

impl<'a> Compiler<'a> {
    fn function(&mut self, definition: &Definition<'a>, body: &Expr<'a>, source: Option<Source>) -> Result<()> {
        let Definition { place, name, ref parameters, .. } = *definition;
        if let Some(Source { unit, number }) = source {
            let ty = self.module.debug_function_type(Some(number), &vec![number; parameters.len()])?;
            let described = DebugFunction { name, scope: unit, line: place.line, ty };
            self.debug = Some((self.module.describe_function(self.function, described)?, number));
        }
        for (index, value) in self.module.parameters(self.function)?.into_iter().enumerate() {
            let slot = self.add_variable(parameters[index], place, Some(index))?;
            // Without a location, a debugger takes this for part of the prologue.
            self.module.at_end(self.block)?.store(value, slot)?;
        }
        let result = self.expression(body)?;
        self.module.at_end(self.block)?.ret(Some(result)).map(drop)
    }

    /// A builder for code that comes from this place.
    fn at(&mut self, place: Place) -> Result<Builder<'_>> {
        let location = self.debug.map(|(scope, _)| self.module.debug_location(scope, place.line, place.column));
        let mut builder = self.module.at_end(self.block)?;
        builder.set_location(location.transpose()?)?;
        Ok(builder)
    }

    fn add_variable(&mut self, name: &'a str, place: Place, parameter: Option<usize>) -> Result<Value> {
        let slot = self.module.at_start(self.entry)?.alloca(Type::F64)?;
        self.module.set_name(slot, name)?;
        if let Some((scope, ty)) = self.debug {
            let source = DebugVariable { name, scope, line: place.line, ty };
            let variable = match parameter {
                Some(index) => self.module.debug_parameter(source, index)?,
                None => self.module.debug_variable(source)?,
            };
            self.module.at_end(self.block)?.declare(variable, slot, None)?;
        }
        self.variables.push((name, slot));
        Ok(slot)
    }

    fn slot(&self, name: &str, place: Place) -> Result<Value> {
        let found = self.variables.iter().rfind(|variable| variable.0 == name);
        found.map(|variable| variable.1).ok_or_else(|| place.error(format_args!("there is no variable '{name}'")))
    }

    fn number(&self, value: f64) -> Result<Value> {
        self.module.const_float(Type::F64, value)
    }

    fn expression(&mut self, &Expr { place, ref kind }: &Expr<'a>) -> Result<Value> {
        match kind {
            Kind::Number(value) => self.number(*value),
            Kind::Variable(name) => {
                let slot = self.slot(name, place)?;
                self.at(place)?.load(Type::F64, slot)
            }
            Kind::Let(name, value) => {
                let value = self.expression(value)?;
                let slot = self.add_variable(name, place, None)?;
                self.at(place)?.store(value, slot).map(|_| value)
            }
            Kind::Assign(name, value) => {
                let (slot, value) = (self.slot(name, place)?, self.expression(value)?);
                self.at(place)?.store(value, slot).map(|_| value)
            }
            Kind::Binary(operator, operands) => {
                let (left, right) = (self.expression(&operands[0])?, self.expression(&operands[1])?);
                binary(&mut self.at(place)?, operator, left, right)
            }
            Kind::Call(name, arguments) => self.call(name, arguments, place),
            Kind::If(parts) => self.choice(parts, place),
            Kind::While(parts) => self.repetition(parts, place),
            Kind::Return(value) => {
                let value = self.expression(value)?;
                self.at(place)?.ret(Some(value))?;
                // What follows needs a block, though nothing leads there.
                self.block = self.module.add_block(self.function, "unreached")?;
                Ok(value)
            }
            Kind::Block(expressions) => self.scope(expressions, place),
        }
    }

    fn call(&mut self, name: &str, arguments: &[Expr<'a>], place: Place) -> Result<Value> {
        let &count = self.known.get(name).ok_or_else(|| place.error(format_args!("there is no function '{name}'")))?;
        if arguments.len() != count {
            return Err(place.error(format_args!("'{name}' takes {count}, not {} arguments", arguments.len())));
        }
        let callee = declare(self.module, name, count)?;
        let arguments = arguments.iter().map(|argument| self.expression(argument)).collect::<Result<Vec<_>>>()?;
        self.at(place)?.call(callee, &arguments)
    }

    fn scope(&mut self, expressions: &[Expr<'a>], place: Place) -> Result<Value> {
        let (outer_variables, outer_debug) = (self.variables.len(), self.debug);
        if let Some((scope, _)) = &mut self.debug {
            *scope = self.module.debug_block(*scope, place.line, place.column)?;
        }
        let mut result = self.number(0.0)?;
        for expression in expressions {
            result = self.expression(expression)?;
        }
        self.variables.truncate(outer_variables);
        self.debug = outer_debug;
        Ok(result)
    }

    /// Ends the current block with a branch on whether the condition is other than 0.
    fn branch(&mut self, condition: &Expr<'a>, if_true: Block, if_false: Block) -> Result<()> {
        let (value, zero) = (self.expression(condition)?, self.number(0.0)?);
        let mut builder = self.at(condition.place)?;
        let holds = builder.compare(Predicate::One, value, zero)?;
        builder.branch(holds, if_true, if_false).map(drop)
    }

    fn blocks(&mut self, names: [&str; 3]) -> Result<[Block; 3]> {
        let [first, second, third] = names.map(|name| self.module.add_block(self.function, name));
        Ok([first?, second?, third?])
    }

    fn choice(&mut self, [condition, arms @ ..]: &[Expr<'a>; 3], place: Place) -> Result<Value> {
        let [then, otherwise, done] = self.blocks(["then", "else", "done"])?;
        self.branch(condition, then, otherwise)?;
        let result = self.module.at_start(done)?.phi(Type::F64)?;
        for (start, arm) in [then, otherwise].into_iter().zip(arms) {
            self.block = start;
            let value = self.expression(arm)?;
            self.at(place)?.jump(done)?;
            // The arm may have ended in another block than it started in.
            self.module.add_incoming(result, value, self.block)?;
        }
        self.block = done;
        Ok(result)
    }

    fn repetition(&mut self, [condition, body]: &[Expr<'a>; 2], place: Place) -> Result<Value> {
        let [test, again, done] = self.blocks(["test", "body", "done"])?;
        self.at(place)?.jump(test)?;
        self.block = test;
        self.branch(condition, again, done)?;
        self.block = again;
        self.expression(body)?;
        self.at(place)?.jump(test)?;
        self.block = done;
        self.number(0.0)
    }
}

fn binary(builder: &mut Builder, operator: &str, left: Value, right: Value) -> Result<Value> {
    let predicate = match operator {
        "+" => return builder.binary(Opcode::FAdd, left, right),
        "-" => return builder.binary(Opcode::FSub, left, right),
        "*" => return builder.binary(Opcode::FMul, left, right),
        "/" => return builder.binary(Opcode::FDiv, left, right),
        "<" => Predicate::Olt,
        ">" => Predicate::Ogt,
        _ => Predicate::Oeq,
    };
    let holds = builder.compare(predicate, left, right)?;
    builder.cast(Opcode::UiToFp, holds, Type::F64)
}
