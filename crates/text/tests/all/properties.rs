//! Properties of reading and printing, on the `.ll` tests and on seeded random input.

use std::fmt::Write;

use inbounds_text::{Diagnostic, Options, Printer, parse, print};

const SAMPLES: [&str; 6] = [
    include_str!("../../../../tests/text/instructions.ll"),
    include_str!("../../../../tests/text/globals.ll"),
    include_str!("../../../../tests/text/debug-info.ll"),
    include_str!("../../../../tests/text/metadata.ll"),
    include_str!("../../../../tests/text/folding.ll"),
    include_str!("../../../../tests/text/upgrades.ll"),
];

fn reprint(source: &[u8]) -> Result<String, Diagnostic> {
    let mut text = Vec::new();
    print(&parse(source, &Options::default())?, &mut text).unwrap();
    Ok(String::from_utf8(text).expect("the printer escapes all other bytes"))
}

/// The order of predecessors follows that of the source, which printing may change.
fn without_comments(text: &str) -> String {
    text.lines().flat_map(|line| [line.split(';').next().unwrap_or("").trim_end(), "\n"]).collect()
}

#[test]
fn line_ends_and_encodings_change_nothing() {
    for sample in SAMPLES {
        let expected = reprint(sample.as_bytes()).unwrap();
        for variant in [
            sample.replace('\n', "\r\n").into_bytes(),
            sample.replace("\n  ", "\n\t").into_bytes(),
            without_comments(sample).trim_end().into(),
            [b"\xef\xbb\xbf; \xff\xfe \" {\n/* ( */", sample.as_bytes()].concat(),
        ] {
            assert_eq!(reprint(&variant).unwrap(), expected);
        }
    }
}

#[test]
fn mutated_input_is_refused_or_printed_readably() {
    let mut rng = fastrand::Rng::with_seed(1);
    let samples = SAMPLES.map(without_comments);
    let samples =
        samples.each_ref().map(|sample| sample.split_inclusive([' ', '\n', '(', ')', ',']).collect::<Vec<_>>());
    let (mut accepted, rounds) = (0, 3000);
    for _ in 0..rounds {
        let mut pieces = rng.choice(&samples).unwrap().clone();
        for _ in 0..rng.u8(1..3) {
            let (here, there) = (rng.usize(..pieces.len()), rng.usize(..pieces.len()));
            match rng.u8(..8) {
                0 => pieces.truncate(here + 1),
                1 => pieces[here] = "",
                2 => pieces.insert(here, pieces[there]),
                3 => pieces[here] = &pieces[here][..rng.usize(..=pieces[here].len())],
                _ => pieces[here] = pieces[there],
            }
        }
        let source = pieces.concat();
        let outcome = std::panic::catch_unwind(|| reprint(source.as_bytes())).unwrap_or_else(|_| panic!("{source}"));
        if let Ok(printed) = outcome {
            accepted += 1;
            assert!(
                reprint(printed.as_bytes())
                    .map_err(|error| error.render(""))
                    .inspect_err(|error| eprintln!("{error}"))
                    .is_ok(),
                "{source}"
            );
        }
    }
    assert!((rounds / 100..rounds / 2).contains(&accepted), "{accepted}");
}

#[test]
fn numbers_of_every_length_survive() {
    let mut rng = fastrand::Rng::with_seed(2);
    let numbers = (0..5000).map(|_| rng.i64(..) >> rng.u32(..64));
    let source =
        numbers.enumerate().fold("\n".to_owned(), |text, (index, n)| text + &format!("@{index} = global i64 {n}\n"));
    assert_eq!(reprint(source.as_bytes()).unwrap(), source);
}

#[test]
fn threads_change_neither_the_text_nor_the_error() {
    const COUNT: usize = 12_000;
    let mut rng = fastrand::Rng::with_seed(3);
    let mut source = String::new();
    for index in 0..COUNT {
        let [first, second] = [(); 2].map(|()| (index + COUNT + rng.usize(..9) - 3) % COUNT);
        let (distinct, kind, group) = (if rng.u8(..9) == 0 { "distinct" } else { "" }, rng.u8(..), rng.u8(..9));
        let operands = if rng.bool() { format!("!{first}, !{second}") } else { format!("i8 {group}") };
        writeln!(source, "!{index} = {distinct} !{{{operands}}}").unwrap();
        let call = format!("call i{0} @llvm.ctpop(i{0} 0) \"{group}\", !kind{kind} !{first}", rng.u8(1..));
        writeln!(source, "define void @f{index}() {{\n  {call}\n  ret void\n}}").unwrap();
    }
    for source in [source.clone(), source.replace("i77 0", "i77 null")] {
        let [one, many] = [1, 5].map(|threads| {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
            pool.install(|| reprint(source.as_bytes()))
        });
        assert!(one == many && one.is_ok() != source.contains("null"));
    }
}

#[test]
fn a_long_chain_of_metadata_needs_no_stack() {
    let links = (0..100_000).map(|index| format!("!{index} = !{{!{}}}\n", index + 1));
    let source = links.fold("\n!chain = !{!0}\n\n".to_owned(), |text, link| text + &link) + "!100000 = !{}\n";
    assert!(reprint(source.as_bytes()).unwrap() == source);
}

#[test]
fn nested_vectors_do_not_multiply_the_text() {
    let index = "i64 ptrtoint (ptr @g to i64)";
    let splat = |lane: String, _| format!("extractelement (<4 x i64> splat (i64 {lane}), {index})");
    let shuffle = |lane: String, _| {
        let mixed =
            format!("shufflevector (<2 x i64> <i64 {lane}, i64 1>, <2 x i64> poison, <3 x i32> <i32 0, i32 0, i32 1>)");
        format!("extractelement (<3 x i64> {mixed}, {index})")
    };
    for constant in [(0..40).fold("1".to_owned(), splat), (0..40).fold("1".to_owned(), shuffle)] {
        assert!(reprint(format!("@g = global i64 {constant}").as_bytes()).unwrap().len() < 2 * constant.len());
    }
}

#[test]
fn duplicate_names_get_a_free_suffix() {
    let source = b"define i8 @f(i8 %x, i8 %x1) {\n  %y = add i8 %x, %x1\n  ret i8 %y\n}";
    let mut module = parse(source, &Options::default()).unwrap();
    let mut body = module.take_body(module.globals()[0]).unwrap();
    let sum = body.first_inst(body.entry()).unwrap();
    body.set_name(sum.into(), b"x");
    let mut printer = Printer::new(&module, Some(&body));
    assert_eq!(printer.instruction(sum), "%x2 = add i8 %x, %x1");
    assert_eq!(printer.function(), "define i8 @f(i8 %x, i8 %x1) {\n  %x2 = add i8 %x, %x1\n  ret i8 %x2\n}\n");
}
