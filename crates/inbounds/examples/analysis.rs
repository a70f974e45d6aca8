//! An analysis: lists the functions that can reach themselves through direct calls.
//!
//! `cargo run --example analysis -- module.ll`

use std::collections::{HashMap, HashSet};

use inbounds::{Error, Function, Module, Result};

fn callees(module: &Module, function: Function) -> Result<Vec<Function>> {
    let mut callees = Vec::new();
    for block in module.blocks(function)? {
        for instruction in module.instructions(block)? {
            callees.extend(module.callee(instruction)?);
        }
    }
    Ok(callees)
}

fn recursive_functions(module: &Module) -> Result<Vec<String>> {
    let functions = module.functions();
    let graph: HashMap<_, _> = functions.iter().map(|&f| Ok((f, callees(module, f)?))).collect::<Result<_>>()?;
    let reaches_itself = |start: &Function| {
        let (mut pending, mut seen) = (vec![start], HashSet::new());
        while let Some(function) = pending.pop() {
            pending.extend(graph[function].iter().filter(|&callee| seen.insert(callee)));
        }
        seen.contains(start)
    };
    functions.into_iter().filter(reaches_itself).map(|function| module.name(function)).collect()
}

fn main() -> Result<()> {
    let path = std::env::args().nth(1).ok_or_else(|| Error::new("name a .ll or .bc file"))?;
    let module = Module::read(&path, std::fs::read(&path).map_err(Error::new)?)?;
    recursive_functions(&module)?.iter().for_each(|name| println!("{name}"));
    Ok(())
}

#[test]
fn finds_a_cycle_but_not_its_caller() -> Result<()> {
    let text = "
        declare void @log()
        define void @main() { call void @ping()  ret void }
        define void @ping() { call void @pong()  ret void }
        define void @pong() { call void @log()  call void @ping()  ret void }";
    assert_eq!(recursive_functions(&Module::read("game.ll", text)?)?, ["ping", "pong"]);
    Ok(())
}
