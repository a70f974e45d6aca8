//! Building, inspecting and removing all that the IR has.

use std::io::Write;
use std::process::{Command, Stdio};

use inbounds::*;

#[track_caller]
fn fails<T: std::fmt::Debug>(result: Result<T>, cause: &str) {
    let message = result.unwrap_err().to_string();
    assert!(message.contains(cause), "{message}");
}

/// The text has the parts, and reads back as itself, also through bitcode.
#[track_caller]
fn has(module: &Module, parts: &[&str]) -> Result<()> {
    let text = module.to_text()?;
    parts.iter().for_each(|part| assert!(text.contains(part), "no {part} in\n{text}"));
    assert_eq!(Module::read("m", &text)?.to_text()?, text);
    assert!(Module::read("m", module.to_bitcode()?)?.warnings().is_empty());
    Ok(())
}

fn start(result: Type, params: &[Type]) -> Result<(Module, Function, Block, Vec<Value>)> {
    let mut module = Module::new("m", "x86_64-unknown-linux-gnu")?;
    let function = module.add_function("f", result, params, false)?;
    let entry = module.add_block(function, "entry")?;
    let parameters = module.parameters(function)?;
    Ok((module, function, entry, parameters))
}

#[test]
fn keywords_are_enums_or_strings() -> Result<()> {
    let (mut module, f, entry, x) = start(Type::I1, &[Type::I32])?;
    let owned = String::from("mul");
    let mut builder = module.at_end(entry)?;
    let sum = builder.binary(Opcode::Add, x[0], x[0])?;
    let product = builder.binary(&owned, sum, sum)?;
    fails(builder.binary(Opcode::Load, sum, sum), "'load' is not a binary operation");
    fails(builder.compare(Predicate::Olt, sum, sum), "not a predicate for this type");
    let less = builder.compare(Predicate::Slt, sum, product)?;
    builder.ret(Some(less))?;
    module.add_flag(sum, Flag::Nsw)?;
    module.add_flag(sum, "nuw")?;
    module.remove_flag(sum, Flag::Nsw)?;
    module.set_flags(product, &[])?;
    fails(module.add_flag(sum, Flag::Exact), "not a flag");
    fails(module.set_linkage(f, "intern"), "'intern' is not a linkage");
    assert!(module.has_flag(sum, Flag::Nuw)? && module.opcode(sum)?.unwrap() == Opcode::Add);
    assert_eq!((module.opcode_of(product)?, module.predicate_of(less)?), (Some(Opcode::Mul), Some(Predicate::Slt)));
    for opcode in inbounds_ir::Opcode::ALL {
        opcode.name().parse::<Opcode>()?;
    }
    assert_eq!(AtomicOp::ALL.len(), inbounds_ir::RmwOp::ALL.len());
    has(&module, &["add nuw i32"])
}

#[test]
fn types_and_their_layout() -> Result<()> {
    let mut module = Module::new("m", "x86_64-unknown-linux-gnu")?;
    let node = module.add_struct("node")?;
    let head = module.declare_variable("head", node)?;
    fails(module.size_of(node), "no size");
    fails(module.set_fields(node, &[node], false), "no size");
    module.verify()?;
    let long = module.float_format_type(FloatFormat::X87)?;
    module.set_fields(node, &[Type::I8, long, Type::PTR], false)?;
    fails(module.set_fields(node, &[], false), "not an opaque struct");
    fails(module.add_struct("node"), "taken");
    let packed = module.packed_struct_type(&[Type::I8, Type::I64])?;
    assert_eq!([module.size_of(node)?, module.align_of(node)?, module.offset_of(node, 2)?], [48, 16, 32]);
    assert_eq!([module.size_of(packed)?, module.store_size_of(long)?, module.bit_size_of(Type::I1)?], [9, 10, 1]);
    fails(module.offset_of(packed, 2), "no member");
    let scalable = module.scalable_vector_type(Type::I8, 4)?;
    fails(module.size_of(scalable), "no fixed size");
    let fields = Some(vec![Type::I8, long, Type::PTR]);
    assert_eq!(
        module.type_kind(module.stated_type(head)?)?,
        TypeKind::Struct { name: Some("node".into()), fields, is_packed: false }
    );
    let read = Module::read("m", module.to_text()?)?;
    assert_eq!(read.size_of(read.named_struct("node").unwrap())?, 48);
    let small = Module::new("m", "i686-unknown-linux-gnu")?;
    assert_eq!((small.pointer_sized_int_type(), small.align_of(Type::F64)?), (Type::I32, 4));
    has(&module, &["%node = type { i8, x86_fp80, ptr }"])
}

fn globals() -> Result<Module> {
    let (mut module, f, entry, _) = start(Type::PTR, &[])?;
    module.at_end(entry)?.ret(Some(f.into()))?;
    module.declare_variable("stderr", Type::PTR)?;
    let pair = module.struct_type(&[Type::PTR, Type::I128])?;
    let ring = module.declare_variable("ring", pair)?;
    let wide = module.const_int_from_bytes(Type::I128, &[0xff; 9])?;
    module.set_initializer(ring, Some(module.const_aggregate(pair, &[ring, wide])?))?;
    assert_eq!(
        module.as_unsigned(module.member(module.initializer(ring)?.unwrap(), 1)?.unwrap())?,
        Some((1 << 72) - 1)
    );
    fails(module.set_initializer(ring, Some(wide)), "does not suit");
    module.set_linkage(ring, Linkage::LinkOnceOdr)?;
    module.set_visibility(ring, Visibility::Hidden)?;
    module.set_comdat(ring, Some(("ring", ComdatKind::Any)))?;
    module.set_section(ring, "rings")?;
    module.set_alignment(ring, 64)?;
    module.mark_used(ring)?;
    let indices = [module.const_int(Type::I32, 0)?, module.const_int(Type::I32, 1)?];
    let field = module.const_gep(pair, ring, &indices)?;
    let alias = module.add_alias("wide", Type::I128, field)?;
    let address = module.const_cast(Opcode::PtrToInt, alias, Type::I64)?;
    let moved = module.const_binary(Opcode::Add, address, module.const_int(Type::I64, 1)?)?;
    let own = module.add_variable("own", moved, false)?;
    module.set_thread_local(own, ThreadLocal::InitialExec)?;
    module.add_ifunc("chosen", module.function_type(Type::VOID, &[], false)?, f)?;
    module.add_string("hi")?;
    let setup = module.add_function("setup", Type::VOID, &[], false)?;
    module.add_constructor(setup, 101)?;
    module.add_constructor(setup, 65535)?;
    module.set_module_assembly(".globl marker");
    assert_eq!((module.linkage(ring)?, module.thread_local(own)?), (Linkage::LinkOnceOdr, ThreadLocal::InitialExec));
    assert_eq!((module.global_kind(alias)?, module.global("wide")), (Some(GlobalKind::Alias), Some(alias)));
    fails((0..10_000).try_fold(moved, |sum, _| module.const_binary("xor", sum, address)), "too deeply");
    Ok(module)
}

#[test]
fn globals_of_every_kind() -> Result<()> {
    let parts = [
        "@stderr = external global ptr",
        r#"@ring = linkonce_odr hidden global { ptr, i128 } { ptr @ring, i128 4722366482869645213695 }, section "rings", comdat, align 64"#,
        "@own = thread_local(initialexec) global i64 add (i64 ptrtoint (ptr @wide to i64), i64 1)",
        r#"private unnamed_addr constant [3 x i8] c"hi\00", align 1"#,
        "@llvm.global_ctors = appending global [2 x",
        "@chosen = ifunc void (), ptr @f",
        r#"module asm ".globl marker""#,
    ];
    has(&globals()?, &parts)
}

fn instructions() -> Result<Module> {
    let (mut module, f, entry, parameters) = start(Type::VOID, &[Type::PTR, Type::I32])?;
    let [p, n] = parameters[..] else { unreachable!() };
    let (lanes, pair) = (module.vector_type(Type::I32, 4)?, module.struct_type(&[Type::PTR, Type::I32])?);
    let [next, pad, last, side] = ["next", "pad", "last", "side"].map(|name| module.add_block(f, name).unwrap());
    let personality = module.add_function("__gxx_personality_v0", Type::I32, &[], true)?;
    module.set_personality(f, Some(personality))?;
    let target = module.block_address(last)?;
    let assembly = InlineAssembly {
        text: "jmp ${0:l}".into(),
        constraints: "!i".into(),
        has_side_effects: true,
        ..Default::default()
    };
    let assembly = Callee::Indirect(module.inline_assembly(&assembly), module.function_type(Type::VOID, &[], false)?);
    let null = module.const_zero(Type::PTR)?;

    let mut builder = module.at_end(entry)?;
    let buffer = builder.alloca_array(Type::I8, n)?;
    builder.memcpy(buffer, p, n)?;
    let field = builder.field_address(pair, p, 1)?;
    let old = builder.atomic_rmw(AtomicOp::UMax, field, n, Ordering::AcqRel)?;
    fails(builder.atomic_rmw("fadd", field, n, "seq_cst"), "does not apply");
    fails(builder.fence(Ordering::Monotonic), "not an ordering for a 'fence'");
    let exchange = builder.compare_exchange(field, old, n, Ordering::SeqCst, Ordering::Acquire)?;
    let fence = builder.fence("release")?;
    let (store, vector) = (builder.store(n, p)?, builder.load(lanes, p)?);
    let shuffled = builder.shuffle(vector, vector, &[Some(7), None])?;
    fails(builder.shuffle(vector, vector, &[Some(8)]), "mask");
    let lane = builder.extract_element(shuffled, n)?;
    builder.insert_element(vector, n, lane)?;
    builder.va_arg(p, Type::F64)?;
    let count = builder.call_intrinsic("ctpop", Type::I32, &[lane])?;
    fails(builder.call_intrinsic("ctpop", Type::F64, &[lane]), "does not have these types");
    fails(builder.call_intrinsic("ctpopp", Type::I32, &[lane]), "not an intrinsic");
    let invoke = builder.invoke(f, &[p, count], next, pad)?;
    module.at_end(next)?.call_branch(assembly, &[], side, &[last])?;
    module.at_end(side)?.jump_indirect(target, &[last])?;
    module.at_end(last)?.ret(None)?;
    let mut builder = module.at_end(pad)?;
    let exception = builder.landing_pad(pair, &[Clause::Cleanup, Clause::Catch(null)])?;
    builder.resume(exception)?;

    module.set_weak(exchange, true)?;
    module.set_sync_scope(fence, "singlethread")?;
    module.set_ordering(store, Ordering::Release)?;
    fails(module.set_ordering(store, Ordering::Acquire), "not an ordering");
    fails(module.set_ordering(lane, Ordering::Acquire), "cannot be atomic");
    module.set_alignment(vector, 1)?;
    module.set_tail_call(count, TailCall::Tail)?;
    module.add_bundle(invoke, "deopt", &[n])?;
    assert_eq!((module.atomic_op(old)?, module.failure_ordering(exchange)?), (AtomicOp::UMax, Ordering::Acquire));
    assert_eq!((module.bundles(invoke)?, module.clauses(exception)?.len()), (vec![("deopt".to_owned(), vec![n])], 2));
    Ok(module)
}

#[test]
fn the_whole_instruction_set() -> Result<()> {
    let parts = [
        "alloca i8, i32 %1",
        "call void @llvm.memcpy.p0.p0.i32(",
        "getelementptr inbounds { ptr, i32 }, ptr %0, i32 0, i32 1",
        "atomicrmw umax ptr %3, i32 %1 acq_rel, align 4",
        "cmpxchg weak ptr %3, i32 %4, i32 %1 seq_cst acquire",
        r#"fence syncscope("singlethread") release"#,
        "store atomic i32 %1, ptr %0 release",
        "<2 x i32> <i32 7, i32 poison>",
        "tail call i32 @llvm.ctpop.i32(",
        r#"[ "deopt"(i32 %1) ]"#,
        r#"callbr void asm sideeffect "jmp ${0:l}", "!i"()"#,
        "indirectbr ptr blockaddress(@f, %last), [label %last]",
        "catch ptr null",
    ];
    has(&instructions()?, &parts)
}

fn funclets() -> Result<Module> {
    let (mut module, f, entry, _) = start(Type::VOID, &[])?;
    let [dispatch, handler, cleanup, done] =
        ["dispatch", "handler", "cleanup", "done"].map(|name| module.add_block(f, name).unwrap());
    let personality = module.add_function("__CxxFrameHandler3", Type::I32, &[], true)?;
    module.set_personality(f, Some(personality))?;
    module.at_end(entry)?.invoke(f, &[], done, dispatch)?;
    let switch = module.at_end(dispatch)?.catch_switch(None, &[handler], Some(cleanup))?;
    let mut builder = module.at_end(handler)?;
    let pad = builder.catch_pad(switch, &[builder.module().const_zero(Type::PTR)?])?;
    builder.catch_ret(pad, done)?;
    let mut builder = module.at_end(cleanup)?;
    let pad = builder.cleanup_pad(None, &[])?;
    builder.cleanup_ret(pad, None)?;
    module.at_end(done)?.ret(None)?;
    Ok(module)
}

#[test]
fn pads_of_funclets() -> Result<()> {
    has(
        &funclets()?,
        &["catchswitch within none [label %handler] unwind label %cleanup", "cleanupret from %2 unwind to caller"],
    )
}

#[test]
fn attributes_and_conventions() -> Result<()> {
    let (mut module, f, entry, p) = start(Type::VOID, &[Type::PTR, Type::PTR])?;
    let big = module.array_type(Type::I64, 4)?;
    module.add_parameter_attribute(f, 0, Attribute::StructReturn(big))?;
    module.add_parameter_attribute(f, 1, Attribute::ByVal(big))?;
    module.add_parameter_attribute(f, 1, "nonnull align 8 captures(none)")?;
    module.add_attribute(f, "memory(argmem: readwrite)")?;
    module.add_attribute(f, Attribute::String("key".into(), "value".into()))?;
    module.set_convention(f, Convention::Fast)?;
    for wrong in ["", "nounwnd", "nounwind )", "#0", "align 8", "nonnull"] {
        assert!(module.add_attribute(f, wrong).is_err(), "{wrong}");
    }
    fails(module.add_parameter_attribute(f, 0, Attribute::Align(3)), "align 3");
    fails(module.set_convention(f, "quickcc"), "a calling convention");
    let mut builder = module.at_end(entry)?;
    let call = builder.call(f, &p)?;
    builder.ret(None)?;
    module.add_attribute(call, Attribute::Cold)?;
    assert!(module.remove_attribute(call, AttributePlace::Parameter(1), "nonnull")?);
    let listed = [Attribute::ByVal(big), Attribute::Align(8), Attribute::Written("captures(none)".into())];
    assert_eq!(module.attributes(call, AttributePlace::Parameter(1))?, listed);
    assert_eq!(module.convention(call)?, "fastcc");
    has(
        &module,
        &[
            "call fastcc void @f(ptr sret([4 x i64]) %0, ptr byval([4 x i64]) align 8",
            r#"memory(argmem: readwrite) "key"="value""#,
        ],
    )
}

#[test]
fn what_is_removed_leaves_no_usable_handle() -> Result<()> {
    let (mut module, f, entry, x) = start(Type::I32, &[Type::I32])?;
    let sum = module.at_end(entry)?.binary("add", x[0], x[0])?;
    assert!(module.verify().is_err());
    module.remove_body(f)?;
    has(&module, &["declare i32 @f(i32)"])?;
    let again = module.add_block(f, "entry")?;
    fails(module.name(sum), "removed");
    fails(module.at_end(entry), "removed");

    let [dead, done] = ["dead", "done"].map(|name| module.add_block(f, name).unwrap());
    let x = module.parameters(f)?[0];
    module.at_end(again)?.jump(done)?;
    let mut builder = module.at_end(dead)?;
    let call = builder.call(f, &[x])?;
    builder.jump(done)?;
    let mut builder = module.at_end(done)?;
    let phi = builder.phi(Type::I32)?;
    builder.ret(Some(phi))?;
    module.add_incoming(phi, call, dead)?;
    module.add_incoming(phi, x, again)?;
    assert_eq!(module.users(f.into())?, [call]);
    fails(module.remove_blocks(&[done]), "still leads");
    module.remove_blocks(&[dead])?;
    assert_eq!(module.incoming(phi)?, [(x, again)]);
    fails(module.instructions(dead), "removed");

    let list = module.array_type(Type::PTR, 1)?;
    let members = module.const_aggregate(list, &[f.into()])?;
    let table = module.add_variable("table", members, true)?;
    fails(module.remove_global(f), "still used by @table");
    let g = module.add_function("g", Type::I32, &[], false)?;
    module.replace_uses(f.into(), g.into())?;
    module.remove_global(f)?;
    fails(module.blocks(f), "removed");
    fails(module.set_initializer(table, Some(members)), "removed");
    module.set_name(g, "f")?;
    has(&module, &["[ptr @f]", "declare i32 @f()"])
}

#[test]
fn code_is_rearranged() -> Result<()> {
    let (mut module, f, entry, x) = start(Type::I32, &[Type::I32])?;
    let [exit, other] = ["exit", "other"].map(|name| module.add_block(f, name).unwrap());
    let one = module.const_int(Type::I32, 1)?;
    let mut builder = module.at_end(entry)?;
    let sum = builder.binary("add", x[0], one)?;
    let switch = builder.switch(x[0], exit, &[])?;
    let mut builder = module.at_end(exit)?;
    let phi = builder.phi(Type::I32)?;
    builder.ret(Some(phi))?;
    module.add_incoming(phi, sum, entry)?;
    module.add_case(switch, one, exit)?;
    fails(module.add_case(switch, one, other), "equal");
    fails(module.set_operand(switch, 1, x[0]), "cannot be replaced");
    module.set_successor(entry, 1, other)?;
    let mut builder = module.at_end(other)?;
    let copy = builder.copy(sum)?;
    builder.ret(Some(copy))?;
    module.set_operand(copy, 1, x[0])?;
    let tail = module.split_block(switch, "tail")?;
    module.before(switch)?.take(sum)?;
    module.move_block(other, Some(exit))?;
    assert_eq!((module.blocks(f)?, module.block_of(sum)?), (vec![entry, tail, other, exit], tail));
    assert_eq!((module.predecessors(exit)?, module.block_name(tail)?), (vec![tail], "tail".to_owned()));
    has(&module, &["i32 1, label %other", "add i32 %0, %0", "phi i32 [ %1, %tail ]"])
}

fn described() -> Result<Module> {
    let (mut module, f, entry, p) = start(Type::I64, &[Type::PTR])?;
    let file = module.debug_file("list.x", "/src")?;
    let unit = module.add_compile_unit(file, "DW_LANG_C", "test")?;
    let int = module.debug_basic_type("int", Type::I64, Encoding::Signed)?;
    let (stored, placeholder) = (module.struct_type(&[Type::I64, Type::PTR])?, module.metadata_placeholder());
    let pointer = module.debug_pointer_type(Some(placeholder))?;
    let node = module.debug_struct_type("node", stored, &[("value", int), ("next", pointer)])?;
    module.replace_metadata(placeholder, node)?;
    assert_eq!(module.metadata_field(pointer, "baseType")?, Field::Node(node));
    let color = module.debug_enum_type("color", Type::I64, int, &[("none", -1)])?;
    let colors = module.array_type(Type::I64, 3)?;
    for (name, stored, ty) in [("head", stored, node), ("colors", colors, module.debug_array_type(colors, color)?)] {
        let variable = module.add_variable(name, module.const_zero(stored)?, false)?;
        module.describe_global(variable, DebugVariable { name, scope: unit, line: 1, ty })?;
    }
    let ty = module.debug_function_type(Some(int), &[pointer])?;
    let scope = module.describe_function(f, DebugFunction { name: "first", scope: file, line: 2, ty })?;
    let parameter = module.debug_parameter(DebugVariable { name: "list", scope, line: 2, ty: pointer }, 0)?;
    let location = module.debug_location(scope, 3, 5)?;
    let mut builder = module.at_end(entry)?;
    builder.bind(parameter, p[0], None)?;
    builder.set_location(Some(location))?;
    let value = builder.load(Type::I64, p[0])?;
    let ret = module.at_end(entry)?.ret(Some(value))?;
    assert_eq!(module.metadata(ret, "dbg")?, Some(location));
    let range = module.metadata_tuple(&[0.into(), 10.into()])?;
    module.set_metadata(value, "range", Some(range))?;
    let cycle = module.metadata_placeholder();
    module.replace_metadata(cycle, module.distinct(module.metadata_tuple(&[cycle.into(), "mine".into()])?)?)?;
    module.set_metadata(value, "my.kind", Some(cycle))?;
    fails(module.debug_location(file, 1, 1), "a function or a block");
    fails(module.debug_node("DIFile", &[("filename", "a".into())]), "needs the field 'directory'");
    fails(module.debug_node("DIBasicType", &[("encoding", "DW_ATE_sined".into())]), "'DW_ATE_sined' is not one");
    fails(module.debug_expression(&["DW_OP_plus_uconst".into()]), "not valid");
    fails(module.set_metadata(ret, "dbg", Some(range)), "not a DILocation");
    Ok(module)
}

#[test]
fn metadata_and_debug_information() -> Result<()> {
    let mut module = described()?;
    let parts = [
        "#dbg_value(ptr %0, ",
        r#"!DIDerivedType(tag: DW_TAG_member, name: "next", baseType: "#,
        "size: 64, offset: 64)",
        r#"!DIEnumerator(name: "none", value: -1)"#,
        r#"distinct !DISubprogram(name: "first", linkageName: "f""#,
        "emissionKind: FullDebug, globals: !",
        "!{i64 0, i64 10}",
        r#", !"mine"}"#,
    ];
    let text = module.to_text()?;
    parts.iter().for_each(|part| assert!(text.contains(part), "no {part} in\n{text}"));
    assert_eq!(text.matches("DICompileUnit").count(), 1);
    assert!(Module::read("m", module.to_bitcode()?)?.warnings().is_empty());
    Pipeline::new().add("default<O2>")?.run(&mut module)?;
    assert!(module.to_object()?.windows(7).any(|bytes| bytes == b"colors\0"));
    module.strip_debug_info()?;
    assert!(!module.to_text()?.contains("!DI"));
    Ok(())
}

#[test]
fn a_definition_is_no_weak_reference() -> Result<()> {
    for text in ["@g = global i32 0", "define void @g() { ret void }"] {
        let mut module = Module::read("m", text)?;
        module.set_linkage(module.global("g").unwrap(), Linkage::ExternWeak)?;
        fails(module.to_text(), "in @g: a definition cannot have 'extern_weak' linkage");
    }
    Ok(())
}

#[test]
fn linking_validating_and_choosing_a_processor() -> Result<()> {
    let (mut module, _, entry, x) = start(Type::I8, &[Type::I8])?;
    let mut builder = module.at_end(entry)?;
    let count = builder.call_intrinsic("ctpop", Type::I8, &x)?;
    let ret = builder.ret(Some(count))?;
    let before = module.clone();
    fails(before.name(count), "another module");
    assert_eq!(before.validate(&module)?[0].verdict(), Verdict::Exhaustive);
    assert!(!module.to_assembly(&CodeOptions::new())?.contains("popcnt"));
    fails(module.set_processor("x86-46", &[]), "unknown processor");
    module.set_processor("x86-64-v2", &["+bmi"])?;
    assert!(module.to_assembly(&CodeOptions::new())?.contains("popcnt"));
    module.set_operand(ret, 0, x[0])?;
    let found = &before.validate(&module)?[0];
    assert!(
        (found.function(), found.verdict()) == ("f", Verdict::Wrong) && found.to_string().contains("counterexample")
    );
    fails(Module::link_modules(&[&before, &module]), "@f");
    module.set_name(module.function("f").unwrap(), "g")?;
    has(&Module::link_modules(&[&before, &module])?, &["define i8 @f(", "define i8 @g(", r#""target-features"="+bmi""#])
}

#[test]
#[ignore = "needs LLVM 22"]
fn llvm_accepts_what_is_built() -> Result<()> {
    for module in [globals()?, instructions()?, funclets()?, described()?] {
        for file in [module.to_text()?.into_bytes(), module.to_bitcode()?] {
            let mut opt = Command::new("opt-22");
            let mut opt = opt
                .args(["-passes=verify", "-disable-output"])
                .stdin(Stdio::piped())
                .stderr(Stdio::piped())
                .spawn()
                .unwrap();
            opt.stdin.take().unwrap().write_all(&file).unwrap();
            assert_eq!(String::from_utf8_lossy(&opt.wait_with_output().unwrap().stderr), "", "{}", module.to_text()?);
        }
    }
    Ok(())
}
