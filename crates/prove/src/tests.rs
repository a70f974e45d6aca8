//! The encoding against the interpreter. On constant operands all terms fold, so this needs no solver.

use fastrand::Rng;
use inbounds_interp::Verdict;
use inbounds_ir::{Float, FloatKind, Module};

use crate::encode::{Settings, Version};
use crate::refinement::Problem;

/// `I` and `F` stand for a type, and `i` and `f` for a constant of it. Each group in brackets is one of its members.
const SHAPES: [(&str, &str); 19] = [
    ("I", "[add|sub|mul|shl] [|nuw] [|nsw] I i, i"),
    ("I", "[udiv|sdiv|lshr|ashr] [|exact] I i, i"),
    ("I", "[urem|srem|and|xor|or|or_disjoint] I i, i"),
    ("i1", "icmp [|samesign] [eq|ne|ult|ule|ugt|uge|slt|sle|sgt|sge] I i, i"),
    ("i2", "trunc [|nuw] [|nsw] I i to i2"),
    ("i70", "[zext|zext_nneg|sext] I i to i70"),
    ("I", "call I @llvm.[smax|smin|umax|umin|sadd.sat|uadd.sat|ssub.sat|usub.sat|sshl.sat|ushl.sat] ( I i, I i )"),
    ("I", "call I @llvm.[abs|ctlz|cttz] ( I i, i1 [true|false] )"),
    ("I", "call I @llvm.[ctpop|bitreverse] ( I i )"),
    ("I", "call I @llvm.[fshl|fshr] ( I i, I i, I i )"),
    ("i2", "call i2 @llvm.[scmp|ucmp] ( I i, I i )"),
    ("F", "[fadd|fsub|fmul|fdiv|frem] [|nnan] [|ninf] F f, f"),
    ("i1", "fcmp [oeq|ogt|oge|olt|ole|one|ord|uno|ueq|ugt|uge|ult|ule|une] F f, f"),
    ("I", "[fptosi|fptoui] F f to I"),
    ("F", "[sitofp|uitofp] I i to F"),
    ("I", "call I @llvm.[fptosi.sat|fptoui.sat] ( F f )"),
    ("F", "call F @llvm.[fabs|sqrt|floor|ceil|trunc|round|roundeven] ( F f )"),
    ("F", "call F @llvm.[copysign|minimum|maximum|minimumnum|maximumnum] ( F f, F f )"),
    ("i1", "call i1 @llvm.is.fpclass ( F f, i32 [1|2|4|8|16|32|64|128|256|512|264] )"),
];

fn instantiate(shape: &str, rng: &mut Rng, int: u32, float: &str) -> String {
    let word = |word: &str| {
        let (stem, comma) = word.strip_suffix(',').map_or((word, ""), |stem| (stem, ","));
        let edge = (1i128 << rng.u32(..int)) - rng.i128(0..2);
        let text = match stem {
            "I" => format!("i{int}"),
            "F" => float.to_owned(),
            "i" => [edge, -edge, rng.i128(-3..4), rng.i64(..) as i128 >> (64 - int)][rng.usize(..4)].to_string(),
            "f" => {
                let half = [rng.u16(..), rng.u16(..) & 0xfe00, rng.u16(..) & 0xd400, 0x7c00, 0x8000][rng.usize(..5)];
                let number = Float::from_bits(FloatKind::Half, half.into());
                if float == "half" { format!("0xH{half:04X}") } else { format!("0x{:016X}", number.to_f64().to_bits()) }
            }
            _ => match stem.split_once('[') {
                Some((start, group)) => {
                    start.to_owned() + rng.choice(group.trim_end_matches(']').split('|').collect::<Vec<_>>()).unwrap()
                }
                None => stem.to_owned(),
            },
        };
        text.replace('_', " ") + comma
    };
    shape.split(' ').map(word).collect::<Vec<_>>().join(" ")
}

fn module(ty: &str, body: &str) -> Module {
    let text = format!("define {ty} @f() {{\n{body}\n}}");
    inbounds_text::parse(text.as_bytes(), &Default::default()).unwrap_or_else(|_| panic!("cannot read {text}"))
}

#[test]
fn the_encoding_computes_what_the_interpreter_does() {
    let mut compared = 0;
    for seed in 0..2000 {
        let mut rng = Rng::with_seed(seed);
        let (int, float) = ([3, 8, 33, 64][rng.usize(..4)], ["half", "float", "double"][rng.usize(..3)]);
        let (ty, shape) = SHAPES[rng.usize(..SHAPES.len())];
        let (ty, instruction) = (instantiate(ty, &mut rng, int, float), instantiate(shape, &mut rng, int, float));
        let m = module(&ty, &format!("%r = {instruction}\nret {ty} %r"));
        let version = Version { m: &m, f: m.body(m.definitions().next().unwrap()).unwrap() };
        let Ok(problem) = Problem::new(version, version, Settings { unroll: 0, has_same_callees: true }, false) else {
            panic!("{instruction} is not encoded");
        };
        let lane = problem.old.exit.as_ref().unwrap().result[0];
        let body = match lane.bits.as_int() {
            _ if problem.old.is_undefined.is_true() => "unreachable".to_owned(),
            _ if lane.poison.is_true() => format!("ret {ty} poison"),
            Some(bits) => format!("%r = bitcast i{} {} to {ty}\nret {ty} %r", bits.width(), bits.to_signed_string()),
            // A NaN, which is left open.
            None => continue,
        };
        let encoded = module(&ty, &body);
        for (before, after) in [(&m, &encoded), (&encoded, &m)] {
            let report = &inbounds_interp::validate(
                before,
                after,
                &inbounds_interp::Options { samples: 2, ..Default::default() },
            )[0];
            assert!(!report.is_wrong(), "{instruction} is encoded as {body}: {report}");
            compared += usize::from(matches!(report.verdict, Verdict::Exhaustive { .. }));
        }
    }
    assert!(compared > 3000, "{compared}");
}
