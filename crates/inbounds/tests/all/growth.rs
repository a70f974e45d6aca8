//! Inputs of awkward shape. The work that they take shows in counts and sizes, so nothing here is timed.

#![cfg(feature = "cli")]

use std::process::Command;

fn inbounds(args: &[&str], module: &str) -> String {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("in.ll");
    std::fs::write(&path, module).unwrap();
    let output = Command::new(env!("CARGO_BIN_EXE_inbounds")).args(args).arg(&path).output().unwrap();
    let [stdout, stderr] = [output.stdout, output.stderr].map(|text| String::from_utf8(text).unwrap());
    assert!(output.status.success(), "{args:?}: {stderr}");
    stdout
}

fn lines(count: usize, line: impl Fn(usize) -> String) -> String {
    (1..=count).map(|number| line(number) + "\n").collect()
}

/// Optimizes a program, and checks that it prints the same afterwards.
fn optimized(passes: &str, module: &str) -> String {
    let module = format!(
        "@format = constant [5 x i8] c\"%ld\\0A\\00\"
        declare i32 @printf(ptr, ...)
        define void @show(i64 %value) noinline {{
          call i32 (ptr, ...) @printf(ptr @format, i64 %value)
          ret void
        }}
        {module}"
    );
    let output = inbounds(&["opt", "-S", &format!("-passes={passes},verify")], &module);
    assert_eq!(inbounds(&["run"], &output), inbounds(&["run"], &module));
    output
}

fn phi_values(module: &str) -> usize {
    module.lines().filter(|line| line.contains(" = phi ")).map(|line| line.matches('[').count()).sum()
}

/// `call_attributes` are those of the call in the middle of the chain.
fn inline_chain(length: usize, call_attributes: &str) -> String {
    let link = |number| {
        format!(
            "define internal void @link{number}(i64 %value) alwaysinline {{
              %next = add i64 %value, {number}
              call void @link{}(i64 %next) {}
              call void @show(i64 %value)
              ret void
            }}",
            number - 1,
            if number == length / 2 { call_attributes } else { "" }
        )
    };
    let ends = format!(
        "define void @link0(i64 %value) {{ ret void }}
        define i32 @main() {{
          call void @link{length}(i64 1)
          ret i32 0
        }}"
    );
    lines(length, link) + &ends
}

#[test]
fn a_long_chain_of_mandatory_calls_is_inlined_whole() {
    for passes in ["always-inline", "default<O2>"] {
        assert!(!optimized(passes, &inline_chain(600, "")).contains("@link1"));
    }
}

#[test]
fn a_link_that_stays_has_all_below_it_inlined() {
    let output = optimized("always-inline", &inline_chain(100, "noinline"));
    let links: Vec<&str> = output.lines().filter(|line| line.starts_with("define internal")).collect();
    assert!(links.len() == 1 && links[0].contains("@link49("), "{links:?}");
}

const VARIABLES: usize = 600;

/// A `main` whose `body` sets the variables and goes to `done`, where they are printed.
fn with_variables(body: &str) -> String {
    let slots = lines(VARIABLES, |number| format!("%slot{number} = alloca i64\nstore i64 0, ptr %slot{number}"));
    let shown = lines(VARIABLES, |number| {
        format!("%last{number} = load i64, ptr %slot{number}\ncall void @show(i64 %last{number})")
    });
    format!("@input = global i64 77\ndefine i32 @main() {{\nentry:\n{slots}{body}done:\n{shown}ret i32 0\n}}")
}

#[test]
fn many_ways_to_one_cleanup_need_few_phis() {
    let step = |number| {
        format!(
            "%read{number} = load volatile i64, ptr @input
            store i64 %read{number}, ptr %slot{number}
            %fails{number} = icmp eq i64 %read{number}, {number}
            br i1 %fails{number}, label %done, label %after{number}
            after{number}:"
        )
    };
    let module = with_variables(&(lines(VARIABLES, step) + "br label %done\n"));
    for passes in ["mem2reg", "sroa,simplifycfg"] {
        assert!(phi_values(&optimized(passes, &module)) < 64 * VARIABLES);
    }
}

#[test]
fn a_wide_switch_in_a_loop_needs_few_phis() {
    let labels = lines(VARIABLES, |number| format!("i64 {number}, label %case{number}"));
    let cases = lines(VARIABLES, |number| format!("case{number}:\nstore i64 %next, ptr %slot{number}\nbr label %loop"));
    let counters = lines(VARIABLES, |number| format!(", [ %next, %case{number} ]"));
    let body = format!(
        "br label %loop
        loop:
        %count = phi i64 [ 1, %entry ] {counters}
        %next = add i64 %count, 7
        switch i64 %count, label %done [ {labels} ]
        {cases}"
    );
    assert!(phi_values(&optimized("sroa,simplifycfg,ipsccp", &with_variables(&body))) < 64 * VARIABLES);
}
