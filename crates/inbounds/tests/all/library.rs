//! The library's API, used rightly and wrongly.

use inbounds::{Block, Error, Function, Module, Pipeline, Result, Type, Value};

const SOURCE: &str = r#"
declare void @llvm.assume(i1)
declare i32 @print(ptr, ...)
define i32 @count(i32 %n, ptr %p) !dbg !2 {
entry:
  %twice = shl i32 %n, 1, !dbg !4
    #dbg_value(i32 %twice, !3, !DIExpression(), !4)
  call void asm "nop", ""()
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %next = add i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret i32 %next
}
!llvm.module.flags = !{!5}
!llvm.dbg.cu = !{!0}
!0 = distinct !DICompileUnit(language: DW_LANG_C11, file: !1, emissionKind: FullDebug)
!1 = !DIFile(filename: "count.c", directory: "")
!2 = distinct !DISubprogram(name: "count", file: !1, type: !DISubroutineType(types: !{}), spFlags: DISPFlagDefinition, unit: !0)
!3 = !DILocalVariable(name: "twice", scope: !2)
!4 = !DILocation(line: 1, scope: !2)
!5 = !{i32 2, !"Debug Info Version", i32 3}
"#;

fn fails<T: std::fmt::Debug>(result: Result<T>, cause: &str) {
    let message = result.unwrap_err().to_string();
    assert!(message.contains(cause), "{message}");
}

#[test]
fn faults_in_text_have_a_position() {
    let position = |text| Module::read("a.ll", text).unwrap_err().position();
    assert_eq!(position("\n  nonsense"), Some((2, 3)));
    assert_eq!(position("define void @f() {\n  %x = add i8 %x, 1\n  ret void\n}").map(|at| at.0), Some(2));
}

#[test]
fn inspects_and_edits() -> Result<()> {
    let mut module = Module::read("count.ll", SOURCE)?;
    assert_eq!(module.warnings(), [""; 0]);
    let blocks = module.blocks(module.function("count").unwrap())?;
    assert_eq!(module.successors(blocks[1])?, blocks[1..]);
    let [phi, next, more, _] = module.instructions(blocks[1])?[..] else { panic!() };
    assert_eq!(module.incoming(phi)?, [(module.const_int(Type::I32, 0)?, blocks[0]), (next, blocks[1])]);
    assert_eq!((module.opcode(more)?, module.predicate(more)?), (Some("icmp"), Some("slt")));
    assert_eq!((module.describe(next)?.as_str(), module.users(next)?.len()), ("%next = add i32 %i, 1", 3));
    fails(module.erase(next), "still used");

    let twice = module.instructions(blocks[0])?[0];
    module.erase(twice)?;
    fails(module.name(twice), "erased");
    assert!(module.to_text()?.contains("#dbg_value(i32 %n, "), "the record is rewritten");
    module.set_dialect("7")?;
    assert!(module.to_text()?.contains("declare i32 @print(i8*, ...)"));
    assert!(Pipeline::new().add("print<loops>")?.run(&mut module)?.contains("%loop"));
    fails(module.name(next), "before a pass");
    Ok(())
}

#[test]
fn builds_globals_and_aggregates() -> Result<()> {
    let mut module = Module::new("hello", "aarch64-unknown-linux-gnu")?;
    let pair = module.struct_type(&[Type::I8, Type::PTR])?;
    let text = module.add_variable("text", module.const_bytes(b"hi\0"), true)?;
    module.set_linkage(text, "private")?;
    let puts = module.add_function("puts", Type::I32, &[Type::PTR], false)?;
    let main = module.add_function("main", Type::I32, &[], false)?;
    let entry = module.add_block(main, "")?;
    let indices = [module.const_int(Type::I32, 0)?, module.const_int(Type::I32, 1)?];
    let mut builder = module.at_end(entry)?;
    let slot = builder.alloca(pair)?;
    let field = builder.gep(pair, slot, &indices)?;
    builder.store(text, field)?;
    let loaded = builder.load(Type::PTR, field)?;
    fails(builder.call(puts, &[]), "do not match");
    let result = builder.call(puts, &[loaded])?;
    fails(builder.module().verify(), "terminator");
    builder.ret(Some(result))?;
    fails(builder.unreachable(), "terminator already");
    Pipeline::new().add("sroa")?.run(&mut module)?;
    let text = module.to_text()?;
    assert!(text.contains("call i32 @puts(ptr @text)") && text.contains("@text = private constant"), "{text}");
    assert!(text.contains("target datalayout = \"e-m:e"), "{text}");
    fails(Module::new("other", "")?.array_type(pair, 2), "another module");
    fails((0..10_000).try_fold(pair, |inner, _| module.array_type(inner, 1)), "too deeply");
    Ok(())
}

#[test]
fn bitcode_holds_the_same_module() -> Result<()> {
    let mut module = Module::read("count", SOURCE)?;
    let bitcode = module.to_bitcode()?;
    assert_eq!(Module::read("count", &bitcode)?.to_text()?, module.to_text()?);
    fails(Module::read("short.bc", &bitcode[..bitcode.len() / 2]), "short.bc: error: ");
    module.set_dialect("3.6")?;
    assert!(module.to_bitcode().is_err());
    Ok(())
}

#[test]
fn a_failing_pass_is_named() -> Result<()> {
    let run = |pass: fn(&mut Module) -> Result<()>| {
        Pipeline::new().add_custom("mine", pass).add("sroa")?.run(&mut Module::read("count.ll", SOURCE)?)
    };
    fails(run(|_| Err(Error::new("no luck"))), "pass 'mine': no luck");
    fails(run(|module| module.add_block(module.function("count").unwrap(), "").map(drop)), "pass 'mine': in @count");
    fails(Pipeline::new().add("sora"), "did you mean 'sroa'");
    Ok(())
}

/// Every handle that a run has seen, whether or not it is still good.
#[derive(Default)]
struct Handles {
    types: Vec<Type>,
    functions: Vec<Function>,
    blocks: Vec<Block>,
    values: Vec<Value>,
}

impl Handles {
    fn collect(&mut self, module: &Module) -> Result<()> {
        for function in module.functions() {
            self.functions.push(function);
            self.values.extend(module.parameters(function).unwrap_or_default());
            for block in module.blocks(function)? {
                self.blocks.push(block);
                for instruction in module.instructions(block)? {
                    self.values.extend(module.operands(instruction)?.into_iter().chain([instruction]));
                }
            }
        }
        Ok(())
    }

    fn random_call(&mut self, m: &mut Module, random: &mut fastrand::Rng) -> Result<()> {
        let [a, b, c] = [(); 3].map(|()| *random.choice(&self.values).unwrap());
        let [block, other] = [(); 2].map(|()| *random.choice(&self.blocks).unwrap());
        let (ty, function) = (*random.choice(&self.types).unwrap(), *random.choice(&self.functions).unwrap());
        let words = ["add", "fadd", "eq", "olt", "zext", "bitcast", "internal", "common", "llvm.trap", ""];
        let word = random.choice(words).unwrap();
        match random.u8(..24) {
            0 => self.types.push(m.type_of(a)?),
            1 => {
                self.types.extend([m.array_type(ty, random.u64(..))?, m.struct_type(&[ty, ty])?, m.vector_type(ty, 2)?])
            }
            2 => self.values.push(m.const_zero(ty)?),
            3 => self.functions.push(m.add_function(word, ty, &[ty], random.bool())?),
            4 => self.values.push(m.add_variable(word, a, random.bool())?),
            5 => self.blocks.push(m.add_block(function, word)?),
            6 => m.set_linkage(a, word)?,
            7 => m.set_name(a, word)?,
            8 => m.add_incoming(a, b, block)?,
            9..=11 => m.replace_uses(a, b)?,
            12 | 13 => m.erase(a)?,
            14 => drop((m.describe(a), m.describe_type(ty), m.successors(block), m.users(a), m.callee(a), m.as_int(a))),
            _ => {
                let mut at = if random.u8(..4) == 0 { m.at_end(block)? } else { m.before(c)? };
                self.values.push(match random.u8(..13) {
                    0 => at.binary(word, a, b),
                    1 => at.compare(word, a, b),
                    2 => at.cast(word, a, ty),
                    3 => at.select(a, b, b),
                    4 => at.alloca(ty),
                    5 => at.load(ty, a),
                    6 => at.store(a, b),
                    7 => at.gep(ty, a, &[b, c][..random.usize(..3)]),
                    8 => at.call(function, &[a, b][..random.usize(..3)]),
                    9 => at.phi(ty),
                    10 => at.jump(other),
                    11 => at.branch(a, other, block),
                    _ => at.ret(Some(a)),
                }?)
            }
        }
        Ok(())
    }
}

#[test]
fn random_calls_give_errors_or_valid_text() -> Result<()> {
    let mut written = 0;
    for seed in 0..400 {
        let (mut random, mut module) = (fastrand::Rng::with_seed(seed), Module::read("count.ll", SOURCE)?);
        let mut handles = Handles { types: vec![Type::VOID, Type::I1, Type::I32, Type::PTR], ..Handles::default() };
        handles.types.push(module.float_type(64)?);
        for _ in 0..2 {
            handles.collect(&module)?;
            for _ in 0..random.usize(..40) {
                let _ = handles.random_call(&mut module, &mut random);
            }
            if let Ok(text) = module.to_text() {
                assert!(Module::read("written.ll", &text).inspect_err(|error| eprintln!("{error}")).is_ok(), "{text}");
                Module::read("written.bc", module.to_bitcode()?)?;
                Pipeline::new().add("default<O2>,verify")?.run(&mut module)?;
                written += 1;
            }
        }
    }
    assert!(written > 80, "{written}");
    Ok(())
}

#[test]
fn flags_and_attributes_are_checked_and_written() -> Result<()> {
    let mut module = Module::new("m", "")?;
    let function = module.add_function("f", Type::I8, &[Type::I8, Type::PTR], false)?;
    let block = module.add_block(function, "")?;
    let [x, p] = module.parameters(function)?[..] else { panic!() };
    let mut builder = module.at_end(block)?;
    let (sum, load) = (builder.binary("add", x, x)?, builder.load(Type::I8, p)?);
    builder.ret(Some(sum))?;

    module.set_flags(sum, &["nsw", "nuw"])?;
    assert!(module.set_flags(sum, &["exact"]).is_err() && module.set_volatile(sum, true).is_err());
    assert_eq!(module.flags(sum)?, ["nuw", "nsw"]);
    assert!(!module.is_volatile(load)? && module.ordering(load)?.is_none());
    module.set_volatile(load, true)?;
    assert!(module.is_volatile(load)?);

    module.add_attribute(function, "nounwind")?;
    module.add_result_attribute(function, "signext")?;
    module.add_parameter_attribute(function, 1, "noalias")?;
    assert!(module.add_attribute(function, "noalias").is_err() && module.add_attribute(function, "memory").is_err());
    assert!(module.add_parameter_attribute(function, 2, "noundef").is_err());
    let text = module.to_text()?;
    for part in ["define signext i8 @f(i8 %0, ptr noalias %1) #0", "add nuw nsw", "load volatile", "{ nounwind }"] {
        assert!(text.contains(part), "{text}");
    }
    module.add_parameter_attribute(function, 0, "nonnull")?;
    assert!(module.verify().is_err());

    let atomic =
        Module::read("a", "define i8 @f(ptr %p) {\n %v = load atomic i8, ptr %p acquire, align 1\n ret i8 %v\n}")?;
    assert_eq!(atomic.ordering(atomic.instructions(atomic.blocks(atomic.functions()[0])?[0])?[0])?, Some("acquire"));
    Ok(())
}

#[test]
fn members_switches_and_indirect_calls() -> Result<()> {
    let mut module = Module::new("m", "")?;
    let (pair, lanes) = (module.struct_type(&[Type::I8, Type::PTR])?, module.vector_type(Type::I8, 2)?);
    let function = module.add_function("f", Type::I8, &[Type::PTR], false)?;
    let [entry, taken, other] = ["entry", "taken", "other"].map(|name| module.add_block(function, name).unwrap());
    let (p, [one, two]) = (module.parameters(function)?[0], [1, 2].map(|n| module.const_int(Type::I8, n).unwrap()));
    let (empty, vector) = (module.const_poison(pair)?, module.const_aggregate(lanes, &[one, two])?);
    assert!(module.const_aggregate(lanes, &[one]).is_err() && module.const_aggregate(pair, &[one, p]).is_err());
    assert!(module.const_aggregate(Type::I8, &[]).is_err());

    let mut builder = module.at_end(entry)?;
    assert!(
        builder.insert(empty, 0, p).is_err() && builder.extract(vector, 2).is_err() && builder.extract(p, 0).is_err()
    );
    assert!(builder.unary("fneg", one).is_err() && builder.switch(one, other, &[(two, taken), (two, other)]).is_err());
    let filled = builder.insert(empty, 1, p)?;
    let (callee, lane) = (builder.extract(filled, 1)?, builder.extract(vector, 1)?);
    let frozen = builder.unary("freeze", lane)?;
    builder.switch(frozen, other, &[(one, other), (two, taken)])?;
    module.at_end(other)?.ret(Some(one))?;
    let mut builder = module.at_end(taken)?;
    let result = builder.call_indirect(Type::I8, callee, &[lane])?;
    builder.ret(Some(result))?;

    Pipeline::new().add("default<O1>")?.run(&mut module)?;
    let text = module.to_text()?;
    assert!(text.contains("call i8 %0(i8 2)") && !text.contains("switch"), "{text}");
    Ok(())
}

#[test]
fn the_layout_of_old_bitcode_follows_the_dialect() -> Result<()> {
    let source = r#"target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-f80:128-n8:16:32:64-S128"
        target triple = "x86_64-unknown-linux-gnu"
        define ptr @f(ptr %p) {
          %field = getelementptr { i64, i128 }, ptr %p, i64 0, i32 1
          ret ptr %field
        }"#;
    let bitcode = Module::read_for("old", source, "17")?.to_bitcode()?;
    for (release, is_upgraded) in [("17", false), ("22", true)] {
        let mut module = Module::read_for("old", &bitcode, release)?;
        Pipeline::new().add("instcombine")?.run(&mut module)?;
        let text = module.to_text()?;
        assert_eq!(text.contains("i128:128"), is_upgraded);
        // The field stays where its producer has put it.
        assert!(text.contains("ptr %p, i64 8"), "{text}");
    }
    assert!(Module::read("old", &bitcode)?.set_dialect("17").is_err());
    assert!(Module::read_for("old", &bitcode, "17")?.set_dialect("22").is_err());
    assert!(Module::read("two", bitcode.repeat(2)).unwrap_err().to_string().contains("several modules"));
    Ok(())
}

#[test]
fn an_intrinsic_has_its_attributes_and_one_type() -> Result<()> {
    let mut module = Module::new("m", "")?;
    assert!(module.add_function("llvm.ctpop.i32", Type::I8, &[Type::I8], false).is_err());
    let count = module.add_function("llvm.ctpop.i8", Type::I8, &[Type::I8], false)?;
    let function = module.add_function("f", Type::VOID, &[Type::I8], false)?;
    let (block, x) = (module.add_block(function, "")?, module.parameters(function)?[0]);
    let call = module.at_end(block)?.call(count, &[x])?;
    module.at_end(block)?.ret(None)?;
    assert_eq!(module.arguments(call)?, [x]);
    Pipeline::new().add("dce")?.run(&mut module)?;
    assert!(!module.to_text()?.contains("call i8"));
    Ok(())
}

#[test]
fn a_pass_freezes_a_value_drops_an_edge_and_adds_a_call_under_debug_info() -> Result<()> {
    let source = r#"define i8 @f(i1 %c, i8 %x) !dbg !2 {
        entry:
          br i1 %c, label %side, label %join
        side:
          br label %join
        join:
          %r = phi i8 [ 0, %entry ], [ %x, %side ]
          ret i8 %r
        }
        !llvm.module.flags = !{!3}
        !llvm.dbg.cu = !{!0}
        !0 = distinct !DICompileUnit(language: DW_LANG_C, file: !1, emissionKind: FullDebug)
        !1 = !DIFile(filename: "f.c", directory: "")
        !2 = distinct !DISubprogram(name: "f", unit: !0, spFlags: DISPFlagDefinition)
        !3 = !{i32 2, !"Debug Info Version", i32 3}"#;
    let mut module = Module::read("m", source)?;
    let function = module.functions()[0];
    let ([entry, side, join], [c, x]) =
        (module.blocks(function)?.try_into().unwrap(), module.parameters(function)?.try_into().unwrap());
    module.erase(module.instructions(entry)?[0])?;
    let mut builder = module.at_end(entry)?;
    let frozen = builder.unary("freeze", x)?;
    builder.call(function, &[c, x])?;
    builder.jump(side)?;
    module.replace_uses(x, frozen)?;
    module.remove_incoming(join, entry)?;
    assert!(module.remove_incoming(join, entry).is_err());
    let text = module.to_text()?;
    assert!(text.contains("%0 = freeze i8 %x") && text.contains("phi i8 [ %0, %side ]"), "{text}");
    Ok(())
}
