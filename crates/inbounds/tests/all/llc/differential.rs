//! Compiled programs must print what the interpreter does.

use std::arch::is_x86_feature_detected;

use super::random::Program;
use super::{folder_with, run};

/// Those that this machine has.
fn feature_sets() -> Vec<&'static str> {
    let has_all = is_x86_feature_detected!("avx2")
        && is_x86_feature_detected!("bmi2")
        && is_x86_feature_detected!("fma")
        && is_x86_feature_detected!("lzcnt");
    let sets = [
        (true, "+sse2"),
        (is_x86_feature_detected!("sse4.2"), "+sse4.2,+popcnt"),
        (is_x86_feature_detected!("avx"), "+avx"),
        (has_all, "+avx2,+bmi,+bmi2,+fma,+lzcnt,+popcnt,+f16c"),
    ];
    sets.into_iter().filter(|set| set.0).map(|set| set.1).collect()
}

/// Each way to compile gets a program of its own, for which `fill` is told the way's number and how many there are.
fn compare(fill: impl Fn(&mut Program, usize, usize)) {
    let ways: Vec<_> = feature_sets().into_iter().flat_map(|features| [("-O0", features), ("-O2", features)]).collect();
    for (index, (level, features)) in ways.iter().enumerate() {
        let mut program = Program::new(index as u64);
        fill(&mut program, index, ways.len());
        let text = program.finish();
        let folder = folder_with("in.ll", &text);
        let folder = folder.path();
        run(
            folder,
            &format!("inbounds llc -verify-each {level} -mattr={features} -relocation-model=pic -filetype=obj in.ll"),
        );
        run(folder, "cc in.o -lm -o program");
        let expected = run(folder, "inbounds run in.ll");
        let found = run(folder, "./program");
        assert_eq!(found.lines().count(), expected.lines().count());
        if let Some((own, other)) = found.lines().zip(expected.lines()).find(|(own, other)| own != other) {
            let start = text.find(&format!("@{}(", own.split(' ').next().unwrap())).unwrap();
            panic!("{own}, and not {other}, with {level} {features}:\n{}", text[start..].split("\n}").next().unwrap());
        }
    }
}

#[test]
fn each_operation_on_each_scalar() {
    compare(Program::add_scalars);
}

#[test]
fn expressions_on_vectors_and_scalars() {
    compare(|program, _, _| program.add_expressions(100));
}

#[test]
fn control_flow_under_register_pressure() {
    compare(|program, _, _| program.add_flows(3));
}
