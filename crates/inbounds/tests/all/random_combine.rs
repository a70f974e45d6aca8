//! Random expressions on narrow integers, which the validator can compare on every input, must survive `instcombine`.

use std::process::Command;

use fastrand::Rng;

const BINARY: [&str; 34] = [
    "add",
    "add",
    "add nsw",
    "add nuw",
    "sub",
    "sub",
    "sub nsw",
    "sub nuw",
    "mul",
    "mul nsw",
    "mul nuw",
    "and",
    "and",
    "and",
    "or",
    "or",
    "or disjoint",
    "xor",
    "xor",
    "xor",
    "shl",
    "shl nuw",
    "shl nsw",
    "lshr",
    "lshr",
    "lshr exact",
    "ashr",
    "ashr",
    "ashr exact",
    "udiv",
    "sdiv",
    "sdiv exact",
    "urem",
    "srem",
];
const PREDICATES: [&str; 14] =
    ["eq", "eq", "ne", "ne", "ult", "ugt", "ule", "uge", "slt", "sgt", "sle", "sge", "samesign ult", "samesign sgt"];
const INTRINSICS: [&str; 8] = ["smin", "smax", "umin", "umax", "uadd.sat", "usub.sat", "sadd.sat", "ssub.sat"];
const WIDTHS: [u32; 3] = [1, 4, 6];

struct Body {
    rng: Rng,
    /// Each value's name and width.
    values: Vec<(String, u32)>,
    text: String,
}

impl Body {
    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())]
    }

    /// Late values are likelier, so that expressions grow deep.
    fn value(&mut self, width: u32) -> String {
        let mut fitting = self.values.iter().rev().filter(|value| value.1 == width);
        let found = fitting.clone().find(|_| self.rng.u8(..5) < 3).or(fitting.next_back());
        found.map_or("1".into(), |value| value.0.clone())
    }

    fn operand(&mut self, width: u32, constants_in_8: u8) -> String {
        if self.rng.u8(..8) >= constants_in_8 {
            return self.value(width);
        }
        let any = self.rng.u32(..);
        (self.pick(&[0, 1, 1, 2, 3, u32::MAX, u32::MAX, 1 << (width - 1), any, any, any]) & ((1 << width) - 1))
            .to_string()
    }

    fn add_instruction(&mut self) {
        let width = self.pick(&[4, 4, 4, 4, 6]);
        let (a, b) = (self.operand(width, 1), self.operand(width, 4));
        let (code, result) = match self.rng.u8(..20) {
            0..8 => (format!("{} i{width} {a}, {b}", self.pick(&BINARY)), width),
            8..12 => (format!("icmp {} i{width} {a}, {b}", self.pick(&PREDICATES)), 1),
            12..14 => (format!("{} i1 {}, {}", self.pick(&["and", "or", "xor"]), self.value(1), self.operand(1, 1)), 1),
            14 => (format!("select i1 {}, i1 {}, i1 {}", self.value(1), self.operand(1, 4), self.operand(1, 4)), 1),
            15..17 => {
                (format!("select i1 {}, i{width} {}, i{width} {b}", self.value(1), self.operand(width, 3)), width)
            }
            17 => match self.pick(&["abs", "ctlz", "cttz", "", "", "", ""]) {
                "" => (format!("call i{width} @llvm.{}(i{width} {a}, i{width} {b})", self.pick(&INTRINSICS)), width),
                name => (format!("call i{width} @llvm.{name}(i{width} {a}, i1 {})", self.rng.bool()), width),
            },
            _ => {
                let from = self.rng.usize(..3);
                let (from, to) = (WIDTHS[from], WIDTHS[(from + self.rng.usize(1..3)) % 3]);
                let cast = self.pick(if from < to {
                    &["zext", "sext", "zext", "zext nneg"]
                } else {
                    &["trunc", "trunc", "trunc nuw", "trunc nsw"]
                });
                (format!("{cast} i{from} {} to i{to}", self.value(from)), to)
            }
        };
        let name = format!("%v{}", self.values.len());
        self.text += &format!("  {name} = {code}\n");
        self.values.push((name, result));
    }
}

fn function(seed: u64) -> String {
    let values = [("%c", 1), ("%y", 4), ("%x", 4)].map(|(name, width)| (name.into(), width)).to_vec();
    let mut body = Body { rng: Rng::with_seed(seed), values, text: String::new() };
    (0..body.rng.u8(3..14)).for_each(|_| body.add_instruction());
    let (result, width) = body.values.pop().unwrap();
    format!("define i{width} @f{seed}(i4 %x, i4 %y, i1 %c) {{\n{}  ret i{width} {result}\n}}\n", body.text)
}

/// `COMBINE_SEEDS` asks for a longer search.
#[test]
fn random_expressions_keep_their_meaning() {
    let count = std::env::var("COMBINE_SEEDS").map_or(800, |text| text.parse().unwrap());
    let path = std::path::Path::new(env!("CARGO_TARGET_TMPDIR")).join("random-combine.ll");
    std::fs::write(&path, (0..count).map(function).collect::<String>()).unwrap();
    let args = ["opt", "--validate", "-disable-output", "-passes=instcombine,verify"];
    let output =
        Command::new(env!("CARGO_BIN_EXE_inbounds")).args(args).arg(&path).env("INBOUNDS_Z3", "").output().unwrap();
    assert!(output.status.success(), "{}: {}", path.display(), String::from_utf8_lossy(&output.stderr));
}
