//! Random C loops over arrays that may overlap. Csmith's programs seldom reach the loop passes or the vectorizer.

use fastrand::Rng;

const KERNELS: usize = 24;
const ELEMENTS: [&str; 7] =
    ["unsigned char", "signed char", "short", "unsigned short", "int", "unsigned", "unsigned long"];
/// Each keeps `i` between 0 and 100.
const HEADS: [&str; 10] = [
    "for (int i = 0; i < n; i++)",
    "for (int i = 1; i <= n; i++)",
    "for (int i = n - 1; i >= 0; i--)",
    "for (unsigned i = k & 3; i < n; i++)",
    "for (unsigned long i = 0; i != n; i++)",
    "for (int i = 0; i < n; i += 2)",
    "for (unsigned char i = n; i > 0; i--)",
    "for (int i = 0; i < 5; i++)",
    "for (int i = 0; i < 32; i++)",
    "for (int j = 0; j < 3; j++, a++) for (int i = j; i < n; i++)",
];
const INDICES: [&str; 12] =
    ["i", "i", "i", "i", "i + 1", "(long)i - 1", "i + 4", "(long)i - 9", "2 * i", "2 * i + 1", "100 - i", "k & 7"];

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
}

impl Writer<'_> {
    fn pick(&mut self, choices: &[&'static str]) -> &'static str {
        choices[self.rng.usize(..choices.len())]
    }

    fn element(&mut self) -> String {
        format!("{}[{}]", self.pick(&["a", "b", "c"]), self.pick(&INDICES))
    }

    fn condition(&mut self) -> String {
        let (cast, relation) = (self.pick(&["", "(int)", "(signed char)"]), self.pick(&["<", ">", "==", "<=", "!="]));
        format!("{cast}{} {relation} {cast}{}", self.value(0), self.value(0))
    }

    fn value(&mut self, depth: u32) -> String {
        let value = match self.rng.u8(if depth == 0 { 0..6 } else { 0..14 }) {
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
            _ => format!("{} ? {} : {}", self.condition(), self.value(depth - 1), self.value(depth - 1)),
        };
        format!("(({})({value}))", self.word)
    }

    fn statement(&mut self, may_branch: bool) -> String {
        match self.rng.u8(if may_branch { 0..16 } else { 0..12 }) {
            0..6 => format!("{} = {};", self.element(), self.value(2)),
            6 => format!("{} = {};", self.element(), self.value(0)),
            7 | 8 => format!("total {}= {};", self.pick(&["+", "+", "^", "|", "*"]), self.value(2)),
            9 => format!("{{ __auto_type v = {}; if (v > most) most = v; }}", self.value(1)),
            10 => format!("previous = {};", self.value(0)),
            11 => format!("last = {};", self.pick(&["i", "k"])),
            12 => format!("if ({}) {}", self.condition(), self.statement(false)),
            13 => format!("if ({}) {} else {}", self.condition(), self.statement(false), self.statement(false)),
            14 => format!("if (k & 1) {}", self.statement(false)),
            _ => format!("if ({}) break;", self.pick(&["i > (k & 63)", "k & 2", "b[i] == 0"])),
        }
    }
}

/// A program that must be compiled without strict aliasing, and prints a checksum for each kernel.
pub fn program(rng: &mut Rng) -> String {
    let mut text = String::new();
    for number in 0..KERNELS {
        let writer = &mut Writer { word: if rng.u8(..4) == 0 { "unsigned long" } else { "unsigned" }, rng };
        let (word, usual, head) = (writer.word, writer.pick(&ELEMENTS), writer.pick(&HEADS));
        let [a, b, c] = [(); 3].map(|()| if writer.rng.u8(..4) == 0 { writer.pick(&ELEMENTS) } else { usual });
        let body: Vec<String> = (0..writer.rng.usize(1..4)).map(|_| writer.statement(true)).collect();
        text += &format!(
            "unsigned long kernel{number}(void *x, void *y, void *z, int n, unsigned k) {{\n  {a} *a = x; {b} *b = y; {c} *c = z;\n  \
             {word} total = 1, most = 0, previous = 0, last = 0;\n  {head} {{\n    {}\n  }}\n  return total + 3 * most + 5 * previous + 7 * last;\n}}\n",
            body.join("\n    ")
        );
    }
    let names: Vec<String> = (0..KERNELS).map(|number| format!("kernel{number}")).collect();
    text + &format!(
        "unsigned long (*volatile kernels[])(void *, void *, void *, int, unsigned) = {{{}}};",
        names.join(", ")
    ) + MAIN
}
