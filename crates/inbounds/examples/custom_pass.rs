//! A custom pass between built-in ones: for a processor without a divider, 32-bit divisions become calls.
//!
//! `cargo run --example custom_pass -- module.ll`

use inbounds::{Error, Module, Pipeline, Result, Type};

const ROUTINES: [(&str, &str); 4] =
    [("udiv", "__udivsi3"), ("sdiv", "__divsi3"), ("urem", "__umodsi3"), ("srem", "__modsi3")];

fn call_for_divisions(module: &mut Module) -> Result<()> {
    for function in module.functions() {
        for block in module.blocks(function)? {
            for instruction in module.instructions(block)? {
                let opcode = module.opcode(instruction)?;
                let Some(&(_, name)) = ROUTINES.iter().find(|routine| Some(routine.0) == opcode) else { continue };
                if module.type_of(instruction)? != Type::I32 {
                    continue;
                }
                let routine = match module.function(name) {
                    Some(routine) => routine,
                    None => module.add_function(name, Type::I32, &[Type::I32; 2], false)?,
                };
                let operands = module.operands(instruction)?;
                let call = module.before(instruction)?.call(routine, &operands)?;
                module.replace_uses(instruction, call)?;
                module.erase(instruction)?;
            }
        }
    }
    Ok(())
}

fn compile(mut module: Module) -> Result<String> {
    let mut pipeline = Pipeline::new();
    pipeline.add("default<O2>")?.add_custom("call-for-divisions", call_for_divisions).add("tailcallelim")?;
    pipeline.run(&mut module)?;
    module.to_text()
}

fn main() -> Result<()> {
    let path = std::env::args().nth(1).ok_or_else(|| Error::new("name a .ll or .bc file"))?;
    print!("{}", compile(Module::read(&path, std::fs::read(&path).map_err(Error::new)?)?)?);
    Ok(())
}

#[test]
fn calls_only_for_what_the_optimizer_leaves() -> Result<()> {
    let text = "
        define i32 @any(i32 %x, i32 %y) { %q = sdiv i32 %x, %y  ret i32 %q }
        define i32 @eighth(i32 %x) { %q = udiv i32 %x, 8  ret i32 %q }";
    let result = compile(Module::read("divide.ll", text)?)?;
    assert!(result.contains("tail call i32 @__divsi3(i32 %x, i32 %y)"), "{result}");
    assert!(result.contains("lshr i32 %x, 3") && !result.contains("__udivsi3"), "{result}");
    Ok(())
}
