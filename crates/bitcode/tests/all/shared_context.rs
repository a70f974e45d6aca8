//! Both readers can read a module into the context of another.

use inbounds_bitcode::Options;
use inbounds_ir::{Global, Module, Type, Value};

const FIRST: &str = r#"
target datalayout = "e-p:32:32"
%Inner = type { i32, ptr }
%Outer = type { [2 x %Inner], i8 }
%Clash = type { i8 }
%Holder = type { %Clash }
%Hidden = type opaque
@outer = global %Outer { [2 x %Inner] zeroinitializer, i8 7 }, !note !0
@holder = global %Holder zeroinitializer
@hidden = external global %Hidden
@pointer = global ptr getelementptr (i8, ptr @outer, i32 4), !note !1
declare %Inner @make(ptr byval(%Outer)) nounwind
!0 = !{!"same", i32 1}
!1 = distinct !{}
"#;

/// Its globals come in another order, so their ids differ from those in `FIRST`.
const SECOND: &str = r#"
target datalayout = "e-p:32:32"
%Outer = type { [2 x %Inner], i8 }
%Inner = type { i32, ptr }
%Clash = type { i64 }
%Holder = type { %Clash }
%Hidden = type { i16 }
@hidden = global %Hidden zeroinitializer
@pointer = global ptr getelementptr (i8, ptr @hidden, i32 4), !note !7
@holder = global %Holder zeroinitializer
@outer = global %Outer { [2 x %Inner] zeroinitializer, i8 7 }, !note !5
define %Inner @make(ptr byval(%Outer) %p) nounwind {
  %inner = load %Inner, ptr %p
  ret %Inner %inner
}
!5 = !{!"same", i32 1}
!7 = distinct !{}
"#;

fn alone(text: &str) -> Module {
    inbounds_text::parse(text.as_bytes(), &Options::default()).unwrap()
}

fn beside(first: &Module) -> Options<'_> {
    Options { context: Some(first.context()), ..Options::default() }
}

fn bitcode(text: &str) -> Vec<u8> {
    let mut module = alone(text);
    module.output_dialect.release = module.output_dialect.release.max(inbounds_bitcode::OLDEST_WRITTEN);
    inbounds_dialect::lower(&mut module, &|_| {}).unwrap();
    inbounds_bitcode::write(&module).unwrap()
}

/// The module as each reader gives it in the context of `first`.
fn read_both_ways(first: &Module, text: &str) -> [Module; 2] {
    let from_text = inbounds_text::parse(text.as_bytes(), &beside(first)).unwrap();
    let from_bitcode = inbounds_bitcode::read(&bitcode(text), &beside(first)).unwrap();
    [from_text, from_bitcode].map(|module| {
        inbounds_ir::verify(&module).unwrap();
        module
    })
}

fn global<'m>(module: &'m Module, name: &str) -> &'m Global {
    module.global(module.lookup(module.sym(name)).unwrap())
}

fn type_of(module: &Module, name: &str) -> Type {
    global(module, name).value_type
}

fn initializer(module: &Module, name: &str) -> Value {
    global(module, name).as_variable().unwrap().initializer.unwrap()
}

fn printed(module: &Module) -> String {
    let mut text = Vec::new();
    inbounds_text::print(module, &mut text).unwrap();
    String::from_utf8(text).unwrap()
}

#[test]
fn equal_things_have_equal_handles() {
    let first = alone(FIRST);
    for second in read_both_ways(&first, SECOND) {
        assert_eq!(type_of(&second, "outer"), type_of(&first, "outer"));
        assert_eq!(type_of(&second, "make"), type_of(&first, "make"));
        assert_eq!(initializer(&second, "outer"), initializer(&first, "outer"));
        let attributes = |module| global(module, "make").as_function().unwrap().attrs;
        assert_eq!(attributes(&second), attributes(&first));
        assert_eq!(global(&second, "outer").metadata, global(&first, "outer").metadata);
        assert_ne!(global(&second, "pointer").metadata, global(&first, "pointer").metadata);
    }
}

#[test]
fn structs_that_clash_are_renamed_once() {
    let first = alone(FIRST);
    let [from_text, from_bitcode] = read_both_ways(&first, SECOND);
    for name in ["holder", "hidden"] {
        assert_ne!(type_of(&from_text, name), type_of(&first, name));
        assert_eq!(type_of(&from_text, name), type_of(&from_bitcode, name));
    }
    let text = printed(&from_text);
    for line in ["%Clash.0 = type { i64 }", "%Holder.0 = type { %Clash.0 }", "%Hidden.0 = type { i16 }"] {
        assert!(text.contains(line), "{text}");
    }

    let third = "%Clash = type <{ i8 }>  %Clash.0 = type { i1 }  @g = external global { %Clash, %Clash.0 }";
    for third in read_both_ways(&first, third) {
        assert!(printed(&third).contains("global { %Clash.1, %Clash.0.0 }"), "{}", printed(&third));
    }
}

#[test]
fn each_module_keeps_its_own_globals_and_text() {
    let first = alone(FIRST);
    let before = printed(&first);
    for second in read_both_ways(&first, SECOND) {
        assert!(printed(&second).contains("(i8, ptr @hidden, i32 4)"));
    }
    assert_eq!(printed(&first), before);
    assert_eq!(printed(&inbounds_text::parse(FIRST.as_bytes(), &beside(&first)).unwrap()), before);
}

#[test]
fn typed_pointers_share_their_opaque_structs() {
    let first = alone("%List = type { i32, ptr }  %Flat = type { i8 }  @g = external global { %List, %Flat }");
    let typed = "%List = type { i32, %List* }  %Flat = type { i8 }  @g = external global { %List, %Flat }";
    for mut second in read_both_ways(&first, typed) {
        assert_eq!(type_of(&second, "g"), type_of(&first, "g"));
        inbounds_dialect::lower(&mut second, &|_| {}).unwrap();
        assert!(printed(&second).contains("%List = type { i32, %List* }"), "{}", printed(&second));
    }
}

#[test]
fn another_layout_is_refused_and_none_is_inherited() {
    let first = alone(FIRST);
    let other = "target datalayout = \"E\"";
    let cause = "the data layout \"E\" is not the other module's \"e-p:32:32\"";
    let error = inbounds_text::parse(other.as_bytes(), &beside(&first)).err().unwrap();
    assert!(error.render("b.ll").contains(cause));
    let error = inbounds_bitcode::read(&bitcode(other), &beside(&first)).err().unwrap();
    assert!(error.to_string().contains(cause));
    for second in read_both_ways(&first, "@g = global ptr null") {
        assert_eq!(second.layout, first.layout);
    }
}
