//! An index never changes a result, whatever happens to the tree or to the index.

use std::fs;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use fastrand::Rng;
use inbounds_search::{Budget, Event, FileMatches, Goal, Index, Options, Query, Shortlist, Summary, search};

const PIECES: [&str; 16] = [
    "add",
    "Add",
    "ADD_1",
    "0x1f",
    "café",
    "CAFÉ",
    "@f",
    "%v = ",
    "define void @g() {",
    "}",
    "loop:",
    "[[VAR:%.*]]",
    "; ",
    "\n",
    "\r\n",
    "%struct.S = type {}",
];
const TERMS: [&str; 18] = [
    "add",
    "refs:Add",
    "refs:x1f",
    "refs:caf",
    "café",
    "ad*",
    "refs:*D_?",
    "/ca.*/",
    "defs:g",
    "defs:%v",
    "defs:VAR",
    "defs:S",
    "defs:l*",
    "\"add add\"",
    "path:1",
    "path:*.c",
    "refs:long*",
    "absent",
];

fn text(random: &mut Rng) -> Vec<u8> {
    let mut text: Vec<u8> =
        (0..random.usize(..12)).flat_map(|_| [random.choice(PIECES).unwrap(), " "]).flat_map(str::bytes).collect();
    match random.usize(..12) {
        0 => text.extend("long".repeat(100).bytes()),
        1 => text.push(0),
        2 => text.extend(b"\xffadd"),
        _ => {}
    }
    text
}

fn query(random: &mut Rng, depth: u32) -> String {
    match if depth == 0 { 0 } else { random.usize(..5) } {
        0 | 1 => random.choice(TERMS).unwrap().into(),
        2 => format!("NOT {}", query(random, depth - 1)),
        kind => format!("({} {} {})", query(random, depth - 1), ["AND", "OR"][kind - 3], query(random, depth - 1)),
    }
}

fn change(random: &mut Rng, root: &Path) {
    let path = root.join(format!(
        "{}/{}/{}.{}",
        random.usize(..2),
        random.usize(..3),
        random.usize(..5),
        random.choice(["ll", "c"]).unwrap()
    ));
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    match random.usize(..10) {
        0 => drop(fs::remove_file(path)),
        1 => drop(fs::rename(path.parent().unwrap(), root.join("moved"))),
        _ => fs::write(path, text(random)).unwrap(),
    }
}

fn run(query: &str, root: &Path, shortlist: Option<&Shortlist>, budget: Budget) -> (Vec<FileMatches>, Summary) {
    let (goal, mut found) = (Goal { query: Some(Query::parse(query).unwrap()), pattern: None }, Vec::new());
    let summary = search(&goal, root, &Options { budget, shortlist, path_prefix: Path::new("") }, |event| {
        let Event::Found(file) = event else { panic!("{event:?}") };
        found.push(file.clone());
        ControlFlow::Continue(())
    });
    (found, summary)
}

/// Checks the result against a scan, and returns it with the bytes that were read.
fn indexed(index: &Index, query: &str, root: &Path) -> (Vec<FileMatches>, u64) {
    let shortlist = index.shortlist(&Query::parse(query).unwrap()).unwrap();
    let (found, summary) = run(query, root, Some(&shortlist), Budget::UNLIMITED);
    assert_eq!(found, run(query, root, None, Budget::UNLIMITED).0, "{query}");
    (found, summary.bytes)
}

fn setting() -> (tempfile::TempDir, PathBuf, Index) {
    let scratch = tempfile::tempdir().unwrap();
    let root = scratch.path().join("tree");
    fs::create_dir_all(root.join("0")).unwrap();
    let index = Index::of(&scratch.path().join("cache"), &root).unwrap();
    (scratch, root, index)
}

#[test]
fn random_trees_queries_and_changes() {
    let ((_scratch, root, index), mut random) = (setting(), Rng::with_seed(7));
    let mut matches = 0;
    for _ in 0..5 {
        (0..40).for_each(|_| change(&mut random, &root));
        index.update(|_| {}).unwrap();
        assert_eq!(indexed(&index, "absent", &root).1, 0);
        for _ in 0..40 {
            let folder = if random.bool() { root.clone() } else { root.join("0") };
            matches += indexed(&index, &query(&mut random, 3), &folder).0.len();
            change(&mut random, &root);
        }
    }
    assert!(matches > 500);
}

#[test]
fn a_rewrite_of_the_same_size_and_time_is_noticed() {
    let (_scratch, root, index) = setting();
    let path = root.join("a.ll");
    fs::write(&path, "before").unwrap();
    let modified = path.metadata().unwrap().modified().unwrap();
    assert_eq!(index.update(|_| {}).unwrap().new_files, 1);
    assert_eq!(index.update(|_| {}).unwrap().new_files, 0);
    fs::write(&path, "latter").unwrap();
    if cfg!(unix) {
        fs::File::options().write(true).open(&path).unwrap().set_modified(modified).unwrap();
    }
    assert_eq!(indexed(&index, "latter", &root).0.len(), 1);
    assert_eq!(index.update(|_| {}).unwrap().new_files, 1);
}

/// A few changes go into a second segment, and many are merged into the first.
#[test]
fn refreshes_of_any_size_forget_old_words() {
    let (_scratch, root, index) = setting();
    let write = |count: usize, word: &str| {
        (0..count).for_each(|number| fs::write(root.join(format!("{number}.ll")), word).unwrap());
        assert_eq!(index.update(|_| {}).unwrap().new_files, count as u64);
    };
    write(64, "first");
    for (count, word) in [(1, "second"), (2, "third"), (30, "fourth"), (31, "fifth")] {
        write(count, word);
        for (word, count) in [(word, count), ("first", 64 - count)] {
            let (found, bytes_read) = indexed(&index, word, &root);
            assert_eq!((found.len(), bytes_read), (count, (count * word.len()) as u64));
        }
    }
}

#[test]
fn any_damage_is_noticed_and_repaired() {
    let (_scratch, root, index) = setting();
    fs::write(root.join("a.ll"), "word").unwrap();
    index.update(|_| {}).unwrap();
    let whole = fs::read(&index.file).unwrap();
    for at in (0..whole.len()).step_by(7) {
        let mut flipped = whole.clone();
        flipped[at] ^= 1;
        for damaged in [&flipped, &whole[..at]] {
            fs::write(&index.file, damaged).unwrap();
            assert!(index.check().is_err());
            if index.shortlist(&Query::parse("word").unwrap()).is_ok() {
                assert_eq!(indexed(&index, "word", &root).0.len(), 1);
            }
        }
    }
    assert_eq!(index.update(|_| {}).unwrap().new_files, 1);
    assert_eq!(indexed(&index, "word", &root).0.len(), 1);
}

/// The parts of the index span several blocks here, of which a query reads only some.
#[test]
fn damage_deep_in_a_large_index_changes_no_result() {
    let ((_scratch, root, index), mut random) = (setting(), Rng::with_seed(3));
    for number in 0..40 {
        let words: String = (0..1500).map(|_| format!("w{} ", random.u32(..30_000))).collect();
        fs::write(root.join(format!("{number}.ll")), words).unwrap();
    }
    index.update(|_| {}).unwrap();
    let (whole, query, mut noticed) = (fs::read(&index.file).unwrap(), "w17 OR refs:w2999? OR defs:w*", 0);
    assert!(!indexed(&index, "w*", &root).0.is_empty());
    for at in (0..whole.len()).step_by(whole.len() / 60) {
        fs::write(&index.file, [&whole[..at], &[!whole[at]], &whole[at + 1..]].concat()).unwrap();
        match index.shortlist(&Query::parse(query).unwrap()) {
            Ok(_) => assert!(!indexed(&index, query, &root).0.is_empty()),
            Err(_) => noticed += 1,
        }
    }
    assert!(noticed > 0);
}

#[test]
fn order_and_budgets_do_not_depend_on_threads() {
    let (_scratch, root, _) = setting();
    (0..400).for_each(|number| {
        fs::write(
            root.join(format!("{number:03}.ll")),
            "word\n".repeat(if number % 50 == 0 { 90_000 } else { 1 }) + "end",
        )
        .unwrap()
    });
    for (budget, count) in [
        (Budget::UNLIMITED, 400),
        (Budget { results: 150, ..Budget::UNLIMITED }, 150),
        (Budget { files: 9, ..Budget::UNLIMITED }, 9),
    ] {
        let on = |threads| {
            rayon::ThreadPoolBuilder::new()
                .num_threads(threads)
                .build()
                .unwrap()
                .install(|| run("end", &root, None, budget))
        };
        let (found, summary) = on(1);
        assert!(
            found.is_sorted_by_key(|file| &file.path) && found.len() == count && summary.is_cut_short == (count < 400)
        );
        assert_eq!((found, summary), on(4));
    }
}

#[test]
fn files_as_people_save_them() {
    let (_scratch, root, _) = setting();
    let lines = |contents: &[u8]| {
        fs::write(root.join("a.ll"), contents).unwrap();
        run("defs:g OR last", &root, None, Budget::UNLIMITED).0.remove(0).lines
    };
    assert_eq!(lines(b"\xef\xbb\xbf@g = global i8 0\r\n; \xe9\r\n; last"), lines(b"@g = global i8 0\n;\n; last\n"));
}
