//! Random C++ programs that are valid only just: their pointers overlap as far as `restrict` and strict aliasing allow,
//! and control leaves their functions by exceptions and `longjmp`. Csmith writes none of that.

mod choice;
mod escapes;
mod restrict;
mod retyping;

use fastrand::Rng;

use self::escapes::Escape;

const KERNELS_OF_EACH_KIND: usize = 5;

/// A kernel gets a block of `BLOCK` bytes, and an `n` from 1 to 9.
const PRELUDE: &str = "
#include <setjmp.h>
enum { BLOCK = 384 };
inline void *operator new(__SIZE_TYPE__, void *place) noexcept { return place; }
template <class T> static T hidden(T value) { volatile T copy = value; return copy; }
struct Left { unsigned value; };
struct Right { unsigned value; };
struct Record { unsigned fields[6]; };
unsigned shared[2];
struct Guard { unsigned *place, step; ~Guard() { *place = *place * 3 + step; } };
jmp_buf landing;
static inline void throw_if(bool fails, unsigned code) { if (fails) throw code; }
[[gnu::noinline]] static void throw_far_if(bool fails, unsigned code) { if (fails) throw code; }
static inline void jump_if(bool fails, unsigned code) { if (fails) longjmp(landing, code | 1); }
[[gnu::noinline]] static void jump_far_if(bool fails, unsigned code) { if (fails) longjmp(landing, code | 1); }
[[gnu::noinline]] static void put(Record *record, unsigned value) { record->fields[value % 6] = value; }
[[gnu::noinline]] static unsigned digest(const Record *record) {
  unsigned sum = 0;
  for (unsigned field : record->fields) sum = sum * 7 + field;
  return sum;
}
";

const MAIN: &str = "
int main() {
  static const int counts[] = {1, 2, 3, 4, 8, 9};
  unsigned state = 1;
  for (unsigned kernel = 0; kernel < sizeof kernels / sizeof *kernels; kernel++) {
    unsigned sum = 0;
    for (int trial = 0; trial < 6; trial++) {
      unsigned *block = (unsigned *)__builtin_malloc(BLOCK);
      for (int i = 0; i < BLOCK / 4; i++) block[i] = (state = state * 1664525 + 1013904223) >> 9;
      sum = sum * 31 + kernels[kernel](block, counts[trial], state >> 12);
      for (int i = 0; i < BLOCK / 4; i++) {
        unsigned word;
        __builtin_memcpy(&word, block + i, 4);
        sum = sum * 31 + word;
      }
      __builtin_free(block);
    }
    __builtin_printf(\"%u %x %x %x\\n\", kernel, sum, shared[0], shared[1]);
  }
}
";

/// A program that prints a checksum for each kernel. A kernel is an `unsigned NAME(unsigned *block, int n, unsigned k)`.
pub fn program(rng: &mut Rng) -> String {
    let mut text = PRELUDE.to_owned();
    let mut names = Vec::new();
    for number in 0..4 * KERNELS_OF_EACH_KIND {
        let name = format!("kernel{number}");
        text += &match number % 4 {
            0 => restrict::kernel(rng, &name),
            1 => retyping::kernel(rng, &name),
            2 => escapes::kernel(rng, &name, Escape::Throw),
            _ => escapes::kernel(rng, &name, Escape::Jump),
        };
        names.push(name);
    }
    text + &format!("unsigned (*volatile kernels[])(unsigned *, int, unsigned) = {{{}}};", names.join(", ")) + MAIN
}
