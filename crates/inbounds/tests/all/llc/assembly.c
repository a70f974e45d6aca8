// Inline and module assembly with each kind of constraint.
#include <cpuid.h>
#include <stdio.h>

int counter = 5;
static long table[4] = {1, 2, 3, 4};

__asm__(".text\n.globl twice\n.type twice,@function\ntwice:\n.cfi_startproc\n"
        "lea (%rdi,%rdi),%eax\nret\n.cfi_endproc\n.size twice,.-twice\n"
        ".macro addn r, n=1\n.rept \\n\ninc \\r\n.endr\n.endm\n"
        ".section .rodata\n.globl message\nmessage: .asciz \"hi;#\\n\"\n"
        ".set K, 3*4+1\n.balign 4\n.globl words\nwords: .long K, 1f-words\n.byte 1\n1:\n.text");
int twice(int);
extern char message[];
extern int words[];

static int classify(int x) {
  int y;
  __asm__ goto("mov %1,%0; test %1,%1; jz %l[zero]; js %l[negative]" : "=&r"(y) : "r"(x) : "cc" : zero, negative);
  return y + 1;
zero:
  return 100 + y;
negative:
  return -100 + y;
}

static void integers(int one) {
  unsigned a, b, c, d;
  __cpuid(0, a, b, c, d);
  int x = one;
  __asm__("addn %0, 3" : "+r"(x));
  __asm__ volatile("lock; addl %1,%0" : "+m"(counter) : "ir"(7));
  __asm__ volatile("addl %1,%0" : "+g"(counter) : "r"(one));
  _Bool less;
  __asm__("cmp %2,%1" : "=@ccl"(less) : "r"(one), "r"(x));
  unsigned long low, high;
  __asm__("mulq %3" : "=a"(low), "=d"(high) : "0"(~0ul), "rm"(one + 2ul));
  unsigned short word = 0x1234 * one;
  __asm__("xchgb %b0,%h0" : "+Q"(word));
  printf("%x %d %d %d %lx %lx %x\n", b, x, counter, less, low, high, word);
  __asm__("1: dec %0; jnz 1b; jmp .Lpast%=; ud2\n"
          ".Lpast%=: .pushsection .data; 2: .quad 42; .popsection; add 2b(%%rip),%k0"
          : "+r"(x));
  printf("%d\n", x);
}

static void floats(int one) {
  double root, difference;
  long double angle;
  __asm__("sqrtsd %1,%0" : "=x"(root) : "x"(one * 16.0));
  __asm__("fpatan" : "=t"(angle) : "0"((long double)one), "u"(1.0L) : "st(1)");
  __asm__("fsub %2,%0" : "=t"(difference) : "0"(one * 8.0), "f"(3.0));
  printf("%f %Lf %f\n", root, angle, difference);
}

static void memory(int one) {
  char buffer[8] = "abcdefg", *to = buffer;
  const char *from = "xyz";
  unsigned long count = 3;
  __asm__ volatile("rep movsb" : "+D"(to), "+S"(from), "+c"(count) : : "memory");
  long shifted, product, *address;
  __asm__(".intel_syntax noprefix\nmov rax, qword ptr [rdi + 8*rsi - 8]\nshl rax, 1 + 1\n.att_syntax"
          : "=a"(shifted)
          : "D"(table), "S"(one + 2l));
  __asm__("mov %H1,%0; add $%c2,%0; imul %2,%0" : "=r"(product) : "o"(table[one]), "i"(3));
  __asm__("lea %a1,%0" : "=r"(address) : "i"(&table[1]));
  printf("%s %ld %ld %ld\n", buffer, shifted, product, *address);
}

int main(int one, char **arguments) {
  integers(one);
  floats(one);
  memory(one);
  printf("%d %d %d %d\n", classify(one), classify(one - 1), classify(-one), twice(21));
  printf("%s%d %d\n", message, words[0], words[1]);
}
