/* The freestanding program of va_arg.rs. It exits with 0, or with 1 + 2 * list + (whether clang's callee failed). */

#define INCLUDE(name) \
  extern char name[]; \
  asm(".text\n.balign 4096\n" #name ": .incbin \"" #name ".bin\"\n.balign 16")
INCLUDE(callers);
INCLUDE(ours);
INCLUDE(theirs);
INCLUDE(copies);

typedef CONVENTION void Function(char *out, char *in, char *callee);
enum { SIZE = 2048 };
static _Alignas(64) char in[SIZE], out[SIZE], expected[SIZE], found[SIZE];

static int receives(int list, char *callees) {
  static unsigned seed;
  for (int i = 0; i < SIZE; i++) {
    seed = seed * 1664525 + 1013904223;
    /* No float is a NaN, whose bits a conversion may change. */
    in[i] = seed >> 24 & 0xbf;
    out[i] = expected[i] = found[i] = 0;
  }
  Function *call = (Function *)(callers + list * STRIDE), *copy = (Function *)(copies + list * STRIDE);
  call(out, in, callees + list * STRIDE);
  copy(expected, in, 0);
  copy(found, out, 0);
  for (int i = 0; i < SIZE; i++)
    if (found[i] != expected[i]) return 0;
  return 1;
}

static long first_failure(void) {
  for (int list = 0; CLANG_READS[list]; list++) {
    if (!receives(list, ours)) return 1 + 2 * list;
    if (CLANG_READS[list] == '1' && !receives(list, theirs)) return 2 + 2 * list;
  }
  return 0;
}

#ifdef __x86_64__
__attribute__((force_align_arg_pointer)) void _start(void) { asm volatile("syscall" ::"a"(60), "D"(first_failure())); }
#else
void _start(void) { asm volatile("mov x0, %0\nmov x8, 93\nsvc 0" ::"r"(first_failure())); }
#endif
