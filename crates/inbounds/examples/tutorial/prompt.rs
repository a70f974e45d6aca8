//! The prompt, which compiles and runs each line.

#![expect(unsafe_code, reason = "it calls the code that it has made")]

use std::collections::HashMap;
use std::io::{IsTerminal, Write};

use inbounds::{Code, Error, Jit, Module, Pipeline, Result};

use crate::compile::{Signatures, define};
use crate::syntax::{Definition, Item, parse};

extern "C" fn print(value: f64) -> f64 {
    println!("{value}");
    value
}

pub struct Session {
    jit: Jit,
    known: Signatures,
    code: HashMap<String, Code>,
}

impl Session {
    pub fn new() -> Result<Session> {
        let jit = Jit::new();
        jit.define("print", print as *const _)?;
        Ok(Session { jit, known: Signatures::from([("print".to_owned(), 1)]), code: HashMap::new() })
    }

    /// The values of the expressions on a line.
    pub fn run(&mut self, line: &str) -> Result<Vec<f64>> {
        let mut values = Vec::new();
        for item in parse(line)? {
            match item {
                Item::Definition(definition) => self.add(&definition)?,
                Item::Expression(body) => {
                    // No function of the user's can have this name.
                    let line =
                        Definition { place: body.place, name: "tally.line", parameters: Vec::new(), body: Some(body) };
                    let code = self.jit.add(&compile(&self.known, &line)?)?;
                    // SAFETY: the function has this type, and the user answers for what is declared `extern`.
                    let value =
                        unsafe { self.jit.function::<extern "C" fn() -> f64>(line.name) }.map(|function| function());
                    self.jit.remove(code)?;
                    values.push(value?);
                }
            }
        }
        Ok(values)
    }

    /// Functions that were defined earlier go on calling the old version.
    fn add(&mut self, definition: &Definition) -> Result<()> {
        let name = definition.name.to_owned();
        let mut known = self.known.clone();
        known.insert(name.clone(), definition.parameters.len());
        let module = compile(&known, definition)?;
        if let Some(old) = self.code.remove(&name) {
            self.jit.remove(old)?;
            self.known.remove(&name);
        }
        let code = self.jit.add(&module)?;
        // SAFETY: Tally has no constructors.
        if let Err(error) = unsafe { self.jit.initialize(code) } {
            return self.jit.remove(code).and(Err(error));
        }
        self.code.insert(name, code);
        self.known = known;
        Ok(())
    }
}

/// Each function has a module of its own, so that it can be freed on its own.
fn compile(known: &Signatures, definition: &Definition) -> Result<Module> {
    let mut module = Module::for_host("line")?;
    define(&mut module, known, None, definition)?;
    Pipeline::new().add("default<O2>")?.run(&mut module)?;
    Ok(module)
}

pub fn run() -> Result<()> {
    let mut session = Session::new()?;
    let mut lines = std::io::stdin().lines();
    loop {
        if std::io::stdin().is_terminal() {
            print!("> ");
            std::io::stdout().flush().map_err(Error::new)?;
        }
        let Some(line) = lines.next() else { return Ok(()) };
        match session.run(&line.map_err(Error::new)?) {
            Ok(values) => values.iter().for_each(|value| println!("= {value}")),
            Err(error) => eprintln!("error: {error}"),
        }
    }
}
