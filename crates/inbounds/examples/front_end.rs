//! A tiny front end: compiles an expression in reverse Polish notation to a function of `x`.
//!
//! `cargo run --example front_end -- x abs 3 '*' x +`

use inbounds::{Block, Error, Function, Module, Pipeline, Result, Type, Value};

fn compile(source: &str) -> Result<Module> {
    let mut module = Module::new("expression", "x86_64-unknown-linux-gnu")?;
    let function = module.add_function("evaluate", Type::I64, &[Type::I64], false)?;
    let mut block = module.add_block(function, "entry")?;
    let x = module.parameters(function)?[0];
    module.set_name(x, "x")?;

    let mut stack = Vec::new();
    for word in source.split_whitespace() {
        let mut pop = || stack.pop().ok_or_else(|| Error::new(format!("'{word}' lacks an operand")));
        let operator = [("+", "add"), ("-", "sub"), ("*", "mul")].into_iter().find(|operator| operator.0 == word);
        let value = match (word, operator) {
            (_, Some((_, opcode))) => {
                let (right, left) = (pop()?, pop()?);
                module.at_end(block)?.binary(opcode, left, right)?
            }
            ("abs", _) => absolute(&mut module, function, &mut block, pop()?)?,
            ("x", _) => x,
            _ => {
                module.const_int(Type::I64, word.parse().map_err(|_| Error::new(format!("unknown word '{word}'")))?)?
            }
        };
        stack.push(value);
    }
    let [result] = stack[..] else { return Err(Error::new("the expression must leave one value")) };
    module.at_end(block)?.ret(Some(result))?;
    Ok(module)
}

/// Branches around a negation, and leaves `block` at the place where the two paths meet.
fn absolute(module: &mut Module, function: Function, block: &mut Block, value: Value) -> Result<Value> {
    let (negate, done) = (module.add_block(function, "negate")?, module.add_block(function, "done")?);
    let zero = module.const_int(Type::I64, 0)?;
    let mut builder = module.at_end(*block)?;
    let is_negative = builder.compare("slt", value, zero)?;
    builder.branch(is_negative, negate, done)?;

    let mut builder = module.at_end(negate)?;
    let negated = builder.binary("sub", zero, value)?;
    builder.jump(done)?;

    let result = module.at_end(done)?.phi(Type::I64)?;
    module.add_incoming(result, value, *block)?;
    module.add_incoming(result, negated, negate)?;
    *block = done;
    Ok(result)
}

fn optimized(source: &str) -> Result<String> {
    let mut module = compile(source)?;
    Pipeline::new().add("default<O2>")?.run(&mut module)?;
    module.to_text()
}

fn main() -> Result<()> {
    let words: Vec<String> = std::env::args().skip(1).collect();
    print!("{}", optimized(&words.join(" "))?);
    Ok(())
}

#[test]
fn compiles_and_folds() -> Result<()> {
    assert!(optimized("2 9 - abs 6 *")?.contains("ret i64 42"));
    assert!(compile("x abs")?.to_text()?.contains("phi i64 [ %x, %entry ]"));
    assert_eq!(compile("x +").unwrap_err().to_string(), "'+' lacks an operand");
    Ok(())
}
