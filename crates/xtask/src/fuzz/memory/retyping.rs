//! Memory whose type changes with each store, through three pointers of which the optimizer cannot tell which are equal.
//! Every read has the type of the last store.

use fastrand::Rng;

use super::choice::pick;

const POINTERS: [&str; 3] = ["x", "y", "z"];

/// A type, and the member that holds its number.
type Holder = (&'static str, &'static str);

const NARROW: [Holder; 4] = [("unsigned", ""), ("float", ""), ("Left", ".value"), ("Right", ".value")];
const WIDE: [Holder; 3] = [("unsigned long", ""), ("double", ""), ("unsigned long long", "")];

struct Writer<'a> {
    rng: &'a mut Rng,
    holders: Vec<Holder>,
    /// The array that each pointer points to.
    arrays: [usize; 3],
    /// What each array holds, where that is the same on all paths.
    held: [Option<Holder>; 3],
    index: &'static str,
    /// Whether types change by assignment to a member of a union, and not by placement new.
    is_union: bool,
}

impl Writer<'_> {
    fn store(&mut self, pointer: usize, holder: Holder) -> String {
        self.held[self.arrays[pointer]] = Some(holder);
        let (ty, member) = holder;
        let value = pick(self.rng, &["0", "0", "19", "k & 255", "total & 255"]);
        let place = format!("({ty} *){} + {}", POINTERS[pointer], self.index);
        if self.is_union && self.rng.u8(..3) == 0 {
            return format!("{{ union Cell {{ {ty} as; char byte; }}; (new ({place}) Cell)->as{member} = {value}; }} ");
        }
        format!("(*new ({place}) {ty}){member} = {value}; ")
    }

    fn statement(&mut self) -> String {
        let pointer = self.rng.usize(..3);
        let array = self.arrays[pointer];
        let holder = self.holders[self.rng.usize(..self.holders.len())];
        match (self.rng.u8(..8), self.held[array]) {
            (0..3, Some((ty, member))) => {
                format!("total = total * 3 + (unsigned)(({ty} *){})[{}]{member}; ", POINTERS[pointer], self.index)
            }
            (3, before) => {
                let store = self.store(pointer, holder);
                if before != Some(holder) {
                    self.held[array] = None;
                }
                format!("if ({}) {store}", pick(self.rng, &["k & 1", "total & 2", "n > 100"]))
            }
            _ => self.store(pointer, holder),
        }
    }

    fn statements(&mut self) -> String {
        (0..self.rng.usize(1..5)).map(|_| self.statement()).collect()
    }

    /// A loop that runs at least once.
    fn repeated(&mut self) -> String {
        let is_one_cell = self.index == "0";
        if is_one_cell && self.rng.bool() {
            self.held = [None; 3];
        }
        let at_head = self.held;
        let mut body = self.statements();
        for pointer in 0..3 {
            let array = self.arrays[pointer];
            if let Some(holder) = at_head[array]
                && is_one_cell
                && self.held[array] != at_head[array]
            {
                body += &self.store(pointer, holder);
            }
        }
        format!("for (int i = 0; i < n; i++) {{ {body}}}")
    }
}

pub fn kernel(rng: &mut Rng, name: &str) -> String {
    let index = pick(rng, &["0", "i"]);
    let holders = match rng.u8(..3) {
        0 if index == "0" => [&NARROW[..], &WIDE].concat(),
        1 => WIDE.to_vec(),
        _ => NARROW.to_vec(),
    };
    let arrays = [0, rng.usize(..2), rng.usize(..3)];
    let is_union = rng.u8(..4) == 0;
    let mut writer = Writer { rng, holders, arrays, held: [None; 3], index, is_union };
    let mut body = String::new();
    for _ in 0..writer.rng.usize(1..5) {
        let part = if index == "0" && writer.rng.bool() { writer.statements() } else { writer.repeated() };
        body += &format!("  {part}\n");
    }
    let [x, y, z] = arrays.map(|array| format!("hidden(block + {})", 32 * array));
    format!(
        "unsigned {name}(unsigned *block, int n, unsigned k) {{
  void *x = {x}, *y = {y}, *z = {z};
  unsigned total = 1;
{body}  return total;
}}
"
    )
}
