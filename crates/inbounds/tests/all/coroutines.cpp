// Prints "ok" if coroutines behave. Each check names its line if not.
#include <coroutine>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <stdexcept>
#include <string>
#include <thread>
#include <utility>

#define CHECK(condition) ((condition) ? void() : (std::printf("line %d\n", __LINE__), std::exit(1)))

static int frames;

struct Counted {
  static void *operator new(std::size_t size) { return ++frames, std::malloc(size); }
  static void operator delete(void *memory) { --frames, std::free(memory); }
};

template <class T> struct Generator {
  struct promise_type : Counted {
    T value;
    Generator get_return_object() { return {std::coroutine_handle<promise_type>::from_promise(*this)}; }
    std::suspend_always initial_suspend() { return {}; }
    std::suspend_always final_suspend() noexcept { return {}; }
    std::suspend_always yield_value(T next) { return value = std::move(next), std::suspend_always{}; }
    void return_void() {}
    void unhandled_exception() { throw; }
  };
  std::coroutine_handle<promise_type> handle;
  Generator(std::coroutine_handle<promise_type> handle) : handle(handle) {}
  Generator(Generator &&other) : handle(std::exchange(other.handle, {})) {}
  ~Generator() { if (handle) handle.destroy(); }
  bool next() { return handle.resume(), !handle.done(); }
  T &value() { return handle.promise().value; }
};

struct Task {
  struct promise_type : Counted {
    long result = 0;
    std::coroutine_handle<> waiter = std::noop_coroutine();
    struct Return : std::suspend_always {
      auto await_suspend(std::coroutine_handle<promise_type> own) noexcept { return own.promise().waiter; }
    };
    Task get_return_object() { return {std::coroutine_handle<promise_type>::from_promise(*this)}; }
    std::suspend_always initial_suspend() { return {}; }
    Return final_suspend() noexcept { return {}; }
    void return_value(long value) { result = value; }
    void unhandled_exception() { std::abort(); }
  };
  std::coroutine_handle<promise_type> handle;
  Task(std::coroutine_handle<promise_type> handle) : handle(handle) {}
  Task(Task &&other) : handle(std::exchange(other.handle, {})) {}
  ~Task() { if (handle) handle.destroy(); }
  bool await_ready() { return false; }
  auto await_suspend(std::coroutine_handle<> waiter) { return handle.promise().waiter = waiter, handle; }
  long await_resume() { return handle.promise().result; }
  long run() { return handle.resume(), handle.promise().result; }
};

struct Detached {
  struct promise_type : Counted {
    Detached get_return_object() { return {}; }
    std::suspend_never initial_suspend() { return {}; }
    std::suspend_never final_suspend() noexcept { return {}; }
    void return_void() {}
    void unhandled_exception() { std::abort(); }
  };
};

static Generator<int> squares(int count) {
  for (int i = 0; i < count; i++) co_yield i * i;
}

struct Large { long words[8]; };

static Generator<std::string> words(Large large, std::string tail) {
  for (long word : large.words) co_yield std::to_string(word) + tail;
  throw std::runtime_error("no more");
}

static Generator<std::uintptr_t> aligned() {
  alignas(256) volatile char line[3] = {1, 2, 3};
  co_yield reinterpret_cast<std::uintptr_t>(line);
  co_yield line[2];
}

static Task one() { co_return 1; }

// Without tail calls this would run out of stack.
static Task count_to(long limit) {
  long sum = 0;
  while (sum < limit) sum += co_await one();
  co_return sum;
}

static thread_local int here;

struct Hop : std::suspend_always {
  std::thread &thread;
  void await_suspend(std::coroutine_handle<> own) {
    std::thread &place = thread;
    place = std::thread([own] { own.resume(); });
  }
};

static Detached migrate(std::thread &thread, bool &has_moved) {
  int *first = &here;
  co_await Hop{{}, thread};
  has_moved = first != &here;
}

int main() {
  {
    int sum = 0;
    for (auto numbers = squares(10); numbers.next();) sum += numbers.value();
    CHECK(sum == 285);
  }
  {
    auto text = words({{1, 2, 3, 4, 5, 6, 7, 8}}, std::string(40, '.'));
    std::size_t length = 0;
    try {
      while (text.next()) length += text.value().size();
      CHECK(false);
    } catch (const std::runtime_error &) {
      CHECK(length == 8 * 41 && text.handle.done());
    }
    auto abandoned = words({}, std::string(40, '.'));
    CHECK(abandoned.next());
  }
  {
    auto addresses = aligned();
    CHECK(addresses.next() && addresses.value() % 256 == 0);
    CHECK(addresses.next() && addresses.value() == 3);
  }
  CHECK(count_to(1000000).run() == 1000000);
  std::thread thread;
  bool has_moved = false;
  migrate(thread, has_moved);
  thread.join();
  CHECK(has_moved && frames == 0);
  std::puts("ok");
}
