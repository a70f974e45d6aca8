// What needs the linker's or the unwinder's help.
#include <cstdio>
#include <stdexcept>
#include <string>

thread_local int own = 3;
static thread_local std::string label = "thread";
extern "C" int absent() __attribute__((weak));

__attribute__((constructor(200))) static void second() { puts("second"); }
__attribute__((constructor(101))) static void first() { puts("first"); }
__attribute__((destructor)) static void last() { puts("last"); }

static int seven() { return 7; }
extern "C" void *resolve() { return (void *)seven; }
int chosen() __attribute__((ifunc("resolve")));
extern "C" int original(int x) { return x + 1; }
extern "C" int other_name(int) __attribute__((alias("original")));

__attribute__((section("listed"), used)) static const int one = 1, two = 2;
extern const int __start_listed[], __stop_listed[];

template <class T> struct Counter {
  static inline int count = puts("inline variable");
  ~Counter() { printf("unwound %d\n", ++count > 0); }
};

__attribute__((noinline)) static void raise(int kind) {
  Counter<int> counter;
  switch (kind) {
  case 0: throw 1;
  case 1: throw std::runtime_error("error");
  case 2: throw 2.5;
  case 3: puts("three"); break;
  case 4: printf("%f\n", kind * 1.5); break;
  }
}

__attribute__((noinline)) static void only_int(int kind) throw(int) { raise(kind); }

static int jump(int index) {
  static const int distances[] = {0, (int)((char *)&&odd - (char *)&&even)};
  goto *((char *)&&even + distances[index & 1]);
even:
  return puts("even");
odd:
  return printf("odd %d\n", index);
}

extern "C" int run() {
  for (int kind = 0; kind < 5; kind++) {
    try {
      kind ? raise(kind) : only_int(kind);
    } catch (int number) {
      printf("%d\n", number);
    } catch (std::exception &error) {
      puts(error.what());
    } catch (...) {
      puts("other");
    }
    jump(kind);
  }
  printf("%d %s %d %d %d\n", ++own, label.c_str(), absent != nullptr, chosen(), other_name(1));
  printf("%td %ls\n", __stop_listed - __start_listed, L"wide");
  return 0;
}

#ifndef LIBRARY
int main() { return run(); }
#endif
