// More variables than registers, which change between the calls of `probe`.
volatile int sink;
int table[3] = {1, 2, 3};

__attribute__((noinline)) void probe(void) { sink++; }

static inline __attribute__((always_inline)) long mix(long left, short right) {
  long mixed = left * 3 + right;
  probe();
  return mixed ^ left;
}

struct pair {
  int first;
  unsigned char second : 5;
};

__attribute__((noinline)) long work(int count, long seed, double scale) {
  long a = seed, b = seed + 1, c = seed * 2, d = 7, e = -seed, f = seed ^ 5, g = 0, h = count;
  signed char small = -seed;
  _Bool odd = 0;
  struct pair pair = {count, 3};
  probe();
  for (int round = 0; round < count; round++) {
    long old = a;
    a = b + sink;
    b = old;
    probe();
    odd = (a + round) & 1;
    if (odd) {
      c += mix(d, small);
      scale *= 1.5;
    } else {
      d = e - f;
      pair.first += sink;
      probe();
    }
    e += g++;
    f = f * 5 + h--;
    small += 50;
    probe();
  }
  return a + b + c + d + e + f + g + h + small + odd + pair.first + (long)scale;
}

int main(int one, char **arguments) { return work(5 + one, 11 * one + sink, table[one]) == 0; }
