//! Everyday C++ and Rust, built with `-g`, must come out as modules that LLVM's verifier accepts, in every dialect.

use std::fs;

use anyhow::{Result, ensure};
use fastrand::Rng;

use super::fuzzer::{Fuzzer, describe};
use crate::tools::UNOPTIMIZED;

const STATEMENTS: usize = 6;

/// In a statement, `#` stands for a small number.
struct Language {
    file: &'static str,
    start: &'static str,
    statements: &'static [&'static str],
    /// What may go around a statement, at the `@`.
    frames: &'static [&'static str],
    end: &'static str,
}

const CPP: Language = Language {
    file: "in.cpp",
    start: "#include <algorithm>\n#include <map>\n#include <memory>\n#include <string>\n#include <vector>
struct Shape { virtual ~Shape() {} virtual long area() const = 0; };
struct Square : Shape { long side; explicit Square(long side) : side(side) {} long area() const override { return side * side; } };
long checked(long);
static long twice(long value) { long once = checked(value); return checked(once); }
static std::pair<long, double> halves(long value) { auto half = twice(value) / 2; return {half, half * 0.5}; }
long work(std::vector<long> &numbers, std::string text) {
  long total = 0;
",
    statements: &[
        "numbers.push_back(total + #);",
        "for (long number : numbers) total += number * #;",
        "std::sort(numbers.begin(), numbers.end(), [&](long a, long b) { return a % # < b % #; });",
        "text += std::to_string(total + #); total += text.size();",
        "std::map<long, std::string> names; names[total] = text; total += names.count(#);",
        "std::unique_ptr<Shape> shape(new Square(total + #)); total += shape->area();",
        "auto shared = std::make_shared<std::string>(text); auto copy = shared; total += checked(copy->size());",
        "std::string kept = text; long result = twice(total + #); total += result + kept.size();",
        "std::string kept = text; long ignored = twice(total); auto end = kept.insert(kept.end(), #); total += kept.size();",
        "auto pair = halves(total); total += pair.first + (long)pair.second;",
        "std::vector<long> copy(numbers); copy.resize(#); total += copy.at(total);",
    ],
    frames: &["{ @ }", "if (total & #) { @ }", "for (int i = 0; i < #; i++) { @ }", "try { @ } catch (...) { total--; }"],
    end: "  return total;\n}\n",
};

const RUST: Language = Language {
    file: "in.rs",
    start: "#![allow(unused)]
enum Token { Number(u64), Word(String), End }
fn token(text: &str) -> Token {
    if text.is_empty() { Token::End } else { text.parse().map_or_else(|_| Token::Word(text.to_owned()), Token::Number) }
}
pub fn work(mut numbers: Vec<u64>, mut text: String, checked: fn(u64) -> u64) -> u64 {
    let mut total = 0u64;
    let twice = |value: u64| { let once = checked(value); checked(once) };
",
    statements: &[
        "numbers.push(total + #);",
        "total += numbers.iter().map(|number| number * #).filter(|number| number & 1 == 0).sum::<u64>();",
        "text = format!(\"{text}{total}\"); total += text.len() as u64;",
        "let copy = numbers.clone(); let result = twice(total + #); total += result + copy[#];",
        "let kept = text.clone(); let ignored = twice(total + #); total += kept.len() as u64;",
        "let boxed: Box<dyn Fn(u64) -> u64> = Box::new(move |value| value + total); total = boxed(#);",
        "total += match token(&text) { Token::Number(n) => n, Token::Word(word) => checked(word.len() as u64), Token::End => # };",
        "for (index, pair) in numbers.windows(2).enumerate() { total ^= pair[0] * pair[1] + index as u64; }",
        "let shared = std::rc::Rc::new(text.clone()); let other = shared.clone(); total += checked(other.len() as u64);",
        "numbers.retain(|&number| checked(number) > #);",
        "let wide = u128::from(total) * #; total = (wide >> 7) as u64 + numbers.pop().unwrap_or(#);",
    ],
    frames: &["{ @ }", "if total & # != 0 { @ }", "for _ in 0..# { @ }"],
    end: "    total\n}\n",
};

const RUSTC: [&str; 7] = [
    "--edition=2021",
    "--crate-type=lib",
    "--emit=llvm-ir",
    "-Copt-level=2",
    "-Cno-prepopulate-passes",
    "-Ccodegen-units=1",
    "-g",
];

/// The dialects that are written, each with a verifier that reads it.
const DIALECTS: [(&str, &str); 3] = [("22", "opt-22"), ("18", "opt-22"), ("14", "opt-14")];

fn program(language: &Language, rng: &mut Rng) -> String {
    let mut text = language.start.to_owned();
    for _ in 0..STATEMENTS {
        let statement = language.statements[rng.usize(..language.statements.len())];
        let framed = language.frames[rng.usize(..language.frames.len())].replace('@', statement);
        text += &format!("    {}\n", framed.replace('#', &rng.u8(2..9).to_string()));
    }
    text + language.end
}

/// Successive seeds take the front ends in turn.
pub fn try_seed(fuzzer: &mut Fuzzer, seed: u64) -> Result<()> {
    let mut rng = Rng::with_seed(seed);
    let clang = [&UNOPTIMIZED[..], &["-g"]].concat();
    let (compiler, flags, language) = match seed % 3 {
        0 => ("clang-22", &clang[..], &CPP),
        1 => ("clang-14", &clang[..], &CPP),
        _ => ("rustc", &RUSTC[..], &RUST),
    };
    fs::write(fuzzer.scratch.join(language.file), program(language, &mut rng))?;
    let compiled = fuzzer.command(compiler, 120, &[flags, &[language.file, "-o", "in.ll"]].concat())?;
    ensure!(compiled.status.success(), "{compiler}: {}", describe(&compiled));

    for (dialect, verifier) in DIALECTS {
        for format in ["text", "bitcode"] {
            let level = ["-O2", "-O2", "-O1", "-O3", "-Os"][rng.usize(..5)];
            let dialect_flag = format!("--dialect={dialect}");
            let mut args = vec![level, &dialect_flag];
            args.extend((format == "text").then_some("-S"));
            let mut outcome = fuzzer.opt_in_any_format(&[&args[..], &["in.ll", "-o", "out"]].concat())?;
            if outcome.status.success() {
                outcome = fuzzer.command(verifier, 60, &["-disable-output", "out"])?;
            }
            // LLVM only warns of invalid debug information, and drops it.
            if !outcome.status.success() || !outcome.stderr.is_empty() {
                fuzzer.report_in_any_format(
                    &format!("debug-{seed}-{dialect}-{format}"),
                    "in.ll",
                    &args,
                    &describe(&outcome),
                )?;
            }
        }
    }
    Ok(())
}
