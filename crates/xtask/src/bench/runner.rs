//! `inbounds test` with its built-in tools, beside lit with LLVM's, on a folder of small tests.

use std::fs;

use anyhow::Result;

use super::process::{measure, median};
use super::{Bench, llvm};
use crate::tools::output;

const TESTS: usize = 500;
const FUNCTIONS: usize = 20;
const RUNS: usize = 3;

/// A test that both optimizers pass.
fn test(number: usize) -> String {
    let function = |index: usize| {
        format!(
            "; CHECK-LABEL: @f{index}(\n; CHECK-NEXT: [[SUM:%.*]] = add i32 %x, {number}\n; CHECK-NEXT: ret i32 [[SUM]]\n\
             define i32 @f{index}(i32 %x) {{\n  %slot = alloca i32\n  %sum = add i32 %x, {number}\n  store i32 %sum, ptr %slot\n  \
             %back = load i32, ptr %slot\n  ret i32 %back\n}}\n"
        )
    };
    "; RUN: opt -S -passes=sroa < %s | FileCheck %s\n".to_owned() + &(0..FUNCTIONS).map(function).collect::<String>()
}

pub fn run(bench: &Bench) -> Result<()> {
    let folder = bench.scratch.join("tests");
    fs::create_dir_all(&folder)?;
    (0..TESTS).try_for_each(|number| fs::write(folder.join(format!("{number}.ll")), test(number)))?;
    let config = "import os, lit.formats\nconfig.name = 'bench'\nconfig.test_format = lit.formats.ShTest()\nconfig.suffixes = ['.ll']\n\
                  config.test_exec_root = os.path.dirname(__file__) + '-output'\nconfig.environment['PATH'] = lit_config.params['tools']\n";
    fs::write(folder.join("lit.cfg.py"), config)?;
    let tools = String::from_utf8(output(llvm("llvm-config").arg("--bindir"))?.stdout)?;
    let wall = |command: &mut std::process::Command| {
        (0..RUNS).map(|_| Ok(measure(command)?.wall)).collect::<Result<_>>().map(median)
    };
    let theirs = wall(llvm("lit").arg(format!("--param=tools={}", tools.trim())).arg(&folder))?;
    let ours = wall(bench.inbounds("test").arg(&folder))?;
    println!(
        "\n| Tests | lit s | inbounds test s | Times faster |\n|---|---|---|---|\n| {TESTS} | {theirs:.2} | {ours:.2} | {:.1} |",
        theirs / ours
    );
    Ok(())
}
