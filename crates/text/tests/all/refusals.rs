//! What the reader refuses, and what it says.

use inbounds_text::{MAX_NESTING, Options, locate, parse};

#[track_caller]
fn assert_refused(source: &str, cause: &str) {
    let found = parse(source.as_bytes(), &Options::default()).err().map(|error| error.cause);
    assert!(found.as_ref().is_some_and(|found| found.contains(cause)), "{found:?} for {source:.300}");
}

#[test]
fn invalid_modules() {
    for (source, cause) in [
        ("hello", "expected a top-level definition"),
        ("@g = global i8 0 junk", "expected a top-level definition"),
        ("@g = global [1 x i8] c\"a", "never closed"),
        ("define void @f() {\n  call void @f(\n  ret void\n}\ndefine void @g() {", "never closed"),
        ("@g = global i8 0\n@g = global i8 0", "defined twice"),
        ("@1 = global i8 0\n@0 = global i8 0", "number must be from 2"),
        ("@\"a\\00\" = global i8 0", "zero byte"),
        ("@g = global ptr @h", "undefined global '@h'"),
        ("@g = external global %t", "undefined type '%t'"),
        ("@g = global i8 0, comdat", "undefined comdat"),
        ("@g = global i0 0", "1 to 8388608 bits"),
        ("@g = global float 0.1", "not exactly a value"),
        ("@g = global [2 x i8] [i8 1]", "a list of 1 members"),
        ("@g = global i8 freeze (i8 1)", "not a constant expression"),
        ("@g = global i8 mul (i8 1, i16 2)", "do not suit 'mul'"),
        ("@g = global i8 0, align 3", "power of two"),
        ("@g = global ptr blockaddress(@f, %b)\ndeclare void @f()", "a function that is defined"),
        ("@g = internal hidden global i8 0", "local linkage"),
        ("%t = type { [1 x %t] }", "contains itself"),
        ("%t = type opaque\n@g = global %t undef", "expected a constant"),
        ("declare internal void @f()", "cannot have 'internal' linkage"),
        ("declare void @f(i8 cold)", "does not apply to parameters"),
        ("declare void @f(i8 range(i8 0, 256))", "does not fit in 8 bits"),
        ("declare void @f(ptr captures(none, address))", "cannot be combined"),
        ("!a = !{!0}", "undefined metadata '!0'"),
        ("!0 = !{}\n!0 = !{}", "defined twice"),
        ("!0 = !DILocation(line: 1)", "'scope' is missing"),
        ("!0 = !DIFile(filename: \"\", filename: \"\")", "given twice"),
        ("!0 = !DIBasicType(colour: 1)", "has no field 'colour'"),
        ("!0 = !DISubprogram(spFlags: DISPFlagDefinition)", "must be 'distinct'"),
        ("target datalayout = \"q\"", "invalid data layout"),
    ] {
        assert_refused(source, cause);
    }
}

#[test]
fn invalid_instructions() {
    for (body, cause) in [
        ("add i32 %missing, 1", "undefined value '%missing'"),
        ("br label %missing\nnext:", "undefined block '%missing'"),
        ("br label %x\nnext:", "not a basic block"),
        ("%x = add i32 1, 1", "already taken"),
        ("%0 = add i32 1, 1", "number must be from 1"),
        ("%a = add i32 %b, 1\n%b = add i64 1, 1", "expected the type 'i32'"),
        ("%a = store i32 1, ptr %p", "cannot have a name"),
        ("fadd i32 %x, %x", "floating-point operands"),
        ("zext i32 %x to i8", "cannot cast 'i32' to 'i8'"),
        ("select nnan i1 true, i32 1, i32 2", "fast-math"),
        ("getelementptr { i8 }, ptr %p, i32 0, i32 %x", "selects no member"),
        ("extractvalue [1 x i8] undef, 1", "has no member 1"),
        ("shufflevector <1 x i8> undef, <1 x i8> undef, <1 x i32> <i32 2>", "in range"),
        ("load atomic i32, ptr %p release, align 4", "an ordering"),
        ("switch i32 %x, label %b [ i32 1, label %b i32 1, label %b ]\nb:", "a different integer"),
        ("call void (i32) @f(i8 1)", "do not fit"),
        ("musttail call void @f(i32 1, ptr %p, ...)", "variadic"),
        ("call void @llvm.no.such.thing()", "unknown intrinsic"),
        ("call i8 @llvm.ctpop(i16 1)", "does not fit the signature"),
        ("ret i32 1", "expected the type 'void'"),
    ] {
        assert_refused(&format!("define void @f(i32 %x, ptr %p) {{\n{body}\nret void\n}}"), cause);
    }
}

#[test]
fn nesting_is_read_and_printed_up_to_its_limit() {
    let shapes: [fn(usize) -> String; 4] = [
        |depth| format!("@g = external global {}i8{}", "[1 x ".repeat(depth), "]".repeat(depth)),
        |depth| format!("@g = global ptr {}@g{}", "getelementptr (i8, ptr ".repeat(depth), ", i64 1)".repeat(depth)),
        |depth| format!("!a = !{{!0}}\n!0 = {}{}", "!{".repeat(depth), "}".repeat(depth)),
        |depth| {
            (1..depth).fold("%t0 = type {i8}".to_owned(), |text, n| format!("%t{n} = type {{%t{}}}\n{text}", n - 1))
        },
    ];
    for shape in shapes {
        let module = parse(shape(MAX_NESTING as usize - 1).as_bytes(), &Options::default()).unwrap();
        inbounds_text::print(&module, &mut std::io::sink()).unwrap();
        assert_refused(&shape(MAX_NESTING as usize + 1), "deeper than the limit");
    }
    let doubling = (1..40).map(|n| format!("%t{n} = type [1 x {{%t{0}, %t{0}}}]\n", n - 1));
    assert_refused(&doubling.fold("%t0 = type i8\n".to_owned(), |text, line| text + &line), "alias is made of more");
}

#[test]
fn a_huge_line_is_shortened() {
    let source = format!("@g = global [0 x i8] [{0}?{0}]", " ".repeat(10_000));
    let text = parse(source.as_bytes(), &Options::default()).err().unwrap().render("a.ll");
    let [message, line, caret] = *text.lines().collect::<Vec<_>>() else { panic!("{text}") };
    assert!(message.starts_with("a.ll:1:10023: error: ") && line.len() < 300);
    assert_eq!(line.find('?'), caret.find('^'));
}

#[test]
fn instructions_are_located_by_their_place() {
    let source =
        b"define { i8 } @\"a b\"(ptr %p) {\nentry:\n  %x = atomicrmw add ptr %p, i8 add (i8 1, i8 2) monotonic\n  \
        #dbg_label(!0, !1)\n  tail call void @g()\n  ret { i8 } { i8 1 }\n}\n";
    let place = |index| locate(source, b"a b", index, "").map(|found| (found.line, found.column));
    assert_eq!([None, Some(0), Some(1), Some(2)].map(place), [(1, 15), (3, 3), (5, 3), (6, 3)].map(Some));
    assert_eq!(locate(source, b"g", None, ""), None);
}
