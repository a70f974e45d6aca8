//! Random C loops over arrays that may overlap. Csmith's programs seldom reach the loop passes or the vectorizers.

use fastrand::Rng;

const KERNELS: usize = 24;
const ELEMENTS: [&str; 7] =
    ["unsigned char", "signed char", "short", "unsigned short", "int", "unsigned", "unsigned long"];
/// Each keeps `i` between 0 and 100.
const HEADS: [&str; 12] = [
    "for (int i = 0; i < n; i++)",
    "for (int i = 1; i <= n; i++)",
    "for (int i = n - 1; i >= 0; i--)",
    "for (unsigned i = k & 3; i < n; i++)",
    "for (unsigned long i = 0; i != n; i++)",
    "for (int i = 0; i < n; i += 2)",
    "for (unsigned char i = n; i > 0; i--)",
    "for (int i = 0; i < 5; i++)",
    "for (int i = 0; i < 32; i++)",
    "for (int i = k & 7, once = 1; once; once = 0)",
    "for (int i = 0; i < n; i += 4)",
    "for (int j = 0; j < 3; j++, a++) for (int i = j; i < n; i++)",
];
#[rustfmt::skip]
const INDICES: [&str; 14] = [
    "i", "i", "i", "i", "i", "i + 1", "(long)i - 1", "i + 4", "(long)i - 9", "2 * i", "2 * i + 1", "100 - i", "k & 7",
    "i * step",
];
/// Stands for the number of a lane in a statement that is repeated.
const LANE: &str = "LANE";

const PRELUDE: &str = "
#ifdef __x86_64__
#define WIDE __attribute__((target(\"avx2\")))
#else
#define WIDE
#endif
long steps[] = {1, 1, 2, 0};
unsigned table[128] = {5, 3, 9, 1, 9, 4, 1, 7, 200, 2, 2, 100, [40] = 3, [77] = 255, [99] = 8};
";

const MAIN: &str = "
static unsigned long memory[1024];
int main(void) {
  static const int counts[] = {0, 1, 2, 3, 7, 8, 15, 16, 17, 33, 64, 99};
  static const int places[][2] = {{300, 600}, {0, 0}, {1, 300}, {-1, 2}, {300, -4}, {5, 301}};
  unsigned long state = 1;
  for (unsigned kernel = 0; kernel < sizeof kernels / sizeof *kernels; kernel++) {
    unsigned long sum = 0;
    for (int trial = 0; trial < 72; trial++) {
      for (int i = 0; i < 1024; i++) memory[i] = (state = state * 6364136223846793005 + 1) >> (trial & 16 ? 0 : 7);
      unsigned long *a = memory + 50;
      sum = sum * 31 + kernels[kernel](a, a + places[trial % 6][0], a + places[trial % 6][1], counts[trial / 6], state >> 40);
      for (int i = 0; i < 1024; i++) sum = sum * 31 + memory[i];
    }
    __builtin_printf(\"%u %lx\\n\", kernel, sum);
  }
}
";

struct Writer<'a> {
    rng: &'a mut Rng,
    /// The unsigned type in which the kernel computes, so that nothing overflows.
    word: &'static str,
    /// Whether the statement at hand is to be repeated for some lanes.
    has_lanes: bool,
}

impl Writer<'_> {
    fn pick(&mut self, choices: &[&'static str]) -> &'static str {
        choices[self.rng.usize(..choices.len())]
    }

    fn element(&mut self) -> String {
        let array = self.pick(&["a", "b", "c"]);
        let index = self.pick(&INDICES);
        let lane =
            if self.has_lanes { self.pick(&["+ LANE", "+ LANE", "+ LANE", "- LANE", "+ (LANE ^ 1)", ""]) } else { "" };
        format!("{array}[(long)({index}) {lane}]")
    }

    fn condition(&mut self) -> String {
        let (cast, relation) = (self.pick(&["", "(int)", "(signed char)"]), self.pick(&["<", ">", "==", "<=", "!="]));
        format!("{cast}{} {relation} {cast}{}", self.value(0), self.value(0))
    }

    fn value(&mut self, depth: u32) -> String {
        let value = match self.rng.u8(if depth == 0 { 0..6 } else { 0..17 }) {
            0..4 => self.element(),
            4 => self.pick(&["i", "k", "k", "previous"]).to_owned(),
            5 => self.pick(&["0", "1", "3", "100", "255", "-1"]).to_owned(),
            6..11 => format!(
                "{} {} {}",
                self.value(depth - 1),
                self.pick(&["+", "+", "-", "*", "&", "|", "^"]),
                self.value(depth - 1)
            ),
            11 | 12 => {
                format!("{} {}", self.value(depth - 1), self.pick(&[">> 3", "<< 2", "/ 7", "% 5", ">> (k & 15)"]))
            }
            13 => format!("table[{} & 127]", self.value(depth - 1)),
            14 => format!("(int)((float)({} & 255) * 1.5f + (float)({} & 63))", self.value(0), self.value(0)),
            15 if self.has_lanes => format!("LANE & 1 ? {0} + {1} : {1} - {0}", self.value(0), self.value(0)),
            _ => format!("{} ? {} : {}", self.condition(), self.value(depth - 1), self.value(depth - 1)),
        };
        format!("(({})({value}))", self.word)
    }

    /// One or two statements, once for each lane in any order.
    fn lanes(&mut self) -> String {
        self.has_lanes = true;
        let pattern: String = (0..self.rng.u8(1..3)).map(|_| self.statement(false)).collect();
        self.has_lanes = false;
        let mut lanes: Vec<u8> = (0..self.rng.u8(2..9)).collect();
        if self.rng.bool() {
            self.rng.shuffle(&mut lanes);
        }
        lanes.iter().map(|lane| pattern.replace(LANE, &lane.to_string())).collect()
    }

    fn statement(&mut self, may_branch: bool) -> String {
        match self.rng.u8(if may_branch { 0..24 } else { 0..12 }) {
            0..6 => format!("{} = {};", self.element(), self.value(2)),
            6 => format!("{} = {};", self.element(), self.value(0)),
            7 | 8 => format!("total {}= {};", self.pick(&["+", "+", "^", "|", "*"]), self.value(2)),
            9 => format!("{{ __auto_type v = {}; if (v > most) most = v; }}", self.value(1)),
            10 => format!("previous = {};", self.value(0)),
            11 => format!("last = {};", self.pick(&["i", "k"])),
            12 => format!("if ({}) {}", self.condition(), self.statement(false)),
            13 => format!("if ({}) {} else {}", self.condition(), self.statement(false), self.statement(false)),
            14 => format!("if (k & 1) {}", self.statement(false)),
            15..19 => self.lanes(),
            19 | 20 => {
                let relation = self.pick(&["<", "<=", ">", ">="]);
                format!("{{ __auto_type v = {}; if (v {relation} best) best = v, last = i; }}", self.value(1))
            }
            21 => format!("if (i {}) {}", self.pick(&["== 0", "> 0", "> 1"]), self.statement(false)),
            22 => self.pick(&[
                "{ int j = 0; while (j < 100 && table[j] != (k & 7)) j++; total += j; }",
                "for (__auto_type p = a + (k & 3), q = a + n; p < q; p++, q--) { __auto_type t = *p; *p = *q; *q = t; }",
            ]).to_owned(),
            _ => format!("if ({}) break;", self.pick(&["i > (k & 63)", "k & 2", "b[i] == 0"])),
        }
    }
}

/// A program that must be compiled without strict aliasing, and prints a checksum for each kernel.
pub fn program(rng: &mut Rng) -> String {
    let mut text = PRELUDE.to_owned();
    for number in 0..KERNELS {
        let writer =
            &mut Writer { word: if rng.u8(..4) == 0 { "unsigned long" } else { "unsigned" }, rng, has_lanes: false };
        let features = writer.pick(&["", "WIDE"]);
        let (word, usual, head) = (writer.word, writer.pick(&ELEMENTS), writer.pick(&HEADS));
        let [a, b, c] = [(); 3].map(|()| if writer.rng.u8(..4) == 0 { writer.pick(&ELEMENTS) } else { usual });
        let body: Vec<String> = (0..writer.rng.usize(1..4)).map(|_| writer.statement(true)).collect();
        text += &format!(
            "{features} unsigned long kernel{number}(void *x, void *y, void *z, int n, unsigned k) {{\n  {a} *a = x; {b} *b = y; {c} *c = z;\n  \
             {word} total = 1, most = 0, previous = 0, last = 0, best = k;\n  long step = steps[k & 3];\n  {head} {{\n    {}\n  }}\n  return total + 3 * most + 5 * previous + 7 * last + 9 * best;\n}}\n",
            body.join("\n    ")
        );
    }
    let names: Vec<String> = (0..KERNELS).map(|number| format!("kernel{number}")).collect();
    text + &format!(
        "unsigned long (*volatile kernels[])(void *, void *, void *, int, unsigned) = {{{}}};",
        names.join(", ")
    ) + MAIN
}
