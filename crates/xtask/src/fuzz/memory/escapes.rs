//! Stores to variables, locals and private heap blocks, between which control may leave for a handler that reads them.

use fastrand::Rng;

use super::choice::pick;

#[derive(Clone, Copy, PartialEq)]
pub enum Escape {
    Throw,
    Jump,
}

struct Writer<'a> {
    rng: &'a mut Rng,
    escape: Escape,
}

impl Writer<'_> {
    fn place(&mut self) -> &'static str {
        pick(self.rng, &["heap[0]", "heap[0]", "heap[1]", "heap[k & 3]", "block[0]", "block[n]", "shared[0]", "local"])
    }

    fn value(&mut self) -> String {
        match self.rng.u8(..4) {
            0 => pick(self.rng, &["0", "1", "k", "n"]).to_owned(),
            1 => self.place().to_owned(),
            _ => format!("{} * 3 + {}", self.place(), pick(self.rng, &["1", "k", "shared[1]"])),
        }
    }

    fn leave(&mut self) -> String {
        let functions = match self.escape {
            Escape::Throw => ["throw_if", "throw_far_if"],
            Escape::Jump => ["jump_if", "jump_far_if"],
        };
        let condition = match self.rng.u8(..6) {
            0 => "true".to_owned(),
            _ => format!("({}) % 3 == k % 3", self.value()),
        };
        format!("{}({condition}, {});", pick(self.rng, &functions), self.value())
    }

    fn statement(&mut self, depth: u32) -> String {
        let may_unwind = self.escape == Escape::Throw;
        match self.rng.u8(if depth == 0 { 0..8 } else { 0..14 }) {
            0..4 => format!("{} = {};", self.place(), self.value()),
            4..7 => self.leave(),
            7 => format!("{{ Record draft = original; put(&draft, {}); local += digest(&draft); }}", self.value()),
            8 | 9 => format!("for (int i = 0; i < n; i++) {{ {} }}", self.statements(depth - 1)),
            10 | 11 if may_unwind => {
                format!("{{ Guard guard{{&{}, k}}; {} }}", self.place(), self.statements(depth - 1))
            }
            12 if may_unwind => {
                let (body, handler) = (self.statements(depth - 1), self.statements(0));
                let end = pick(self.rng, &["", "", "throw;"]);
                format!("try {{ {body} }} catch (unsigned code) {{ local += code; {handler} {end} }}")
            }
            _ => format!("if (({}) & 1) {{ {} }}", self.value(), self.statements(depth - 1)),
        }
    }

    fn statements(&mut self, depth: u32) -> String {
        (0..self.rng.usize(1..4)).map(|_| self.statement(depth)).collect::<Vec<_>>().join(" ")
    }
}

pub fn kernel(rng: &mut Rng, name: &str, escape: Escape) -> String {
    let mut writer = Writer { rng, escape };
    let body = format!("{} {}", writer.statements(2), writer.statements(2));
    let handler = "local += heap[0] + 3 * heap[1] + digest(&original);";
    // Only a volatile local keeps a change across `longjmp`.
    let (qualifier, guarded) = match escape {
        Escape::Throw => ("", format!("try {{ {body} }} catch (unsigned code) {{ local ^= code; {handler} }}")),
        Escape::Jump if writer.rng.bool() => {
            ("volatile", format!("if (setjmp(landing)) {{ {handler} }} else {{ {body} }}"))
        }
        Escape::Jump => ("volatile", format!("if (!setjmp(landing)) {{ {body} }} else {{ {handler} }}")),
    };
    format!(
        "unsigned {name}(unsigned *block, int n, unsigned k) {{
  unsigned *const heap = (unsigned *)__builtin_calloc(4, 4);
  Record original = {{}};
  put(&original, k);
  {qualifier} unsigned local = k;
  {guarded}
  __builtin_free(heap);
  return local;
}}
"
    )
}
