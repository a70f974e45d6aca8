//! Takes the project's own tests through bitcode, whole and damaged.

use std::path::{Path, PathBuf};

use fastrand::Rng;
use inbounds_bitcode::{Options, read, write};
use inbounds_ir::{Module, Release, verify};

fn valid_modules(folders: &[&str]) -> Vec<(PathBuf, Module)> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests");
    let entries = folders.iter().flat_map(|folder| root.join(folder).read_dir().unwrap());
    let mut paths: Vec<PathBuf> = entries.map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    let parse = |path: PathBuf| {
        let module = inbounds_text::parse(&std::fs::read(&path).ok()?, &Options::default()).ok()?;
        (verify(&module).is_ok() && !module.layout.is_unknown).then_some((path, module))
    };
    paths.into_iter().filter_map(parse).collect()
}

fn lowered(mut module: Module, major: u8) -> Option<Module> {
    module.output_dialect = module.output_dialect.at(Release::v(major));
    inbounds_dialect::lower(&mut module, &|_| {}).is_ok().then_some(module)
}

fn print(module: &Module) -> String {
    let mut text = Vec::new();
    inbounds_text::print(module, &mut text).unwrap();
    // The order of predecessors in comments follows that of the uses.
    let lines = String::from_utf8_lossy(&text).into_owned();
    lines.lines().map(|line| line.split("; preds").next().unwrap_or(line).to_owned() + "\n").collect()
}

/// As in LLVM, only the reader of bitcode upgrades these old spellings.
fn is_upgraded_only_in_bitcode(line: &str) -> bool {
    ["target datalayout", "frame-pointer", "null-pointer-is-valid", "DISubrange("]
        .iter()
        .any(|word| line.contains(word))
}

#[test]
fn bitcode_says_what_text_says_in_every_release() {
    let mut count = 0;
    for (path, module) in valid_modules(&["bitcode", "text", "debug-info", "inline", "simplifycfg"]) {
        for major in [7, 9, 12, 14, 16, 18, 20, 22] {
            let Some(module) = lowered(module.clone(), major) else { continue };
            let from_text = inbounds_text::parse(print(&module).as_bytes(), &Options::default()).unwrap();
            let from_bitcode = read(&write(&module).unwrap(), &Options::default()).unwrap();
            let [expected, found] = [from_text, from_bitcode].map(|module| print(&lowered(module, 22).unwrap()));
            let difference =
                expected.lines().zip(found.lines()).find(|(a, b)| a != b && !is_upgraded_only_in_bitcode(a));
            assert!(
                difference.is_none() && expected.lines().count() == found.lines().count(),
                "{path:?} for LLVM {major}: {difference:#?}"
            );
            count += 1;
        }
    }
    assert!(count > 100, "only {count} modules were tried");
}

#[test]
fn the_bytes_are_the_same_on_any_number_of_threads() {
    let function =
        |n| format!("define i{n} @f{n}(ptr %p) {{\n  %v = load i{n}, ptr %p, !note !{{i32 {n}}}\n  ret i{n} %v\n}}\n");
    let source: String = (1..300).map(function).collect();
    let [one, many] = [1, 5].map(|threads| {
        rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(|| {
            let bytes = write(&inbounds_text::parse(source.as_bytes(), &Options::default()).unwrap()).unwrap();
            write(&read(&bytes, &Options::default()).unwrap()).unwrap()
        })
    });
    assert_eq!(one, many);
}

#[test]
fn damage_is_refused_with_its_place_or_gives_a_module_that_can_be_written() {
    // A constant that contains itself is followed to the limit of nesting, for which a test's own stack is too small.
    rayon::ThreadPoolBuilder::new().stack_size(64 << 20).build().unwrap().install(read_damaged_files);
}

fn read_damaged_files() {
    let (mut rng, mut refused, mut accepted) = (Rng::with_seed(1), 0, 0);
    let rounds = std::env::var("INBOUNDS_MUTANTS").map_or(150, |count| count.parse().unwrap());
    for (_, module) in valid_modules(&["bitcode", "text"]) {
        for whole in [7, 14, 22].into_iter().filter_map(|major| write(&lowered(module.clone(), major)?).ok()) {
            for _ in 0..rounds {
                let mut bytes = whole.clone();
                (0..rng.usize(1..3)).for_each(|_| bytes[rng.usize(4..whole.len())] ^= 1 << rng.u8(..8));
                bytes.truncate(if rng.u8(..16) == 0 { rng.usize(..whole.len()) } else { whole.len() });
                match read(&bytes, &Options::default()) {
                    Err(error) => {
                        assert!(error.bit_offset().is_some_and(|bit| bit <= bytes.len() * 8), "{error}");
                        refused += 1;
                    }
                    Ok(module) if verify(&module).is_ok() => {
                        let Some(module) = lowered(module, 22) else { continue };
                        print(&module);
                        accepted += usize::from(write(&module).is_ok());
                    }
                    Ok(_) => refused += 1,
                }
            }
        }
    }
    assert!(refused > 100 && accepted > 100, "{refused} were refused and {accepted} accepted");
}

#[test]
fn a_type_that_doubles_at_each_step_is_refused() {
    use inbounds_ir::{Global, GlobalKind, Type};
    let mut module = Module::new(Default::default());
    let ty = (0..60).fold(Type::I8, |ty, _| module.struct_type(&[ty, ty], false));
    module.add_global(Global::new(module.sym("huge"), ty, GlobalKind::Variable(Default::default())));
    let error = read(&write(&module).unwrap(), &Options::default()).err().unwrap();
    assert_eq!(error.cause(), "a type is made of more than 1048576 types");
}
