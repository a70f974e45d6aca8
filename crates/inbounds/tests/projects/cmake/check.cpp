#include <stdexcept>
#include <vector>

extern "C" int digit_sum(int number);

int main() {
  std::vector<int> sums;
  for (int number : {7, 1234, 99999}) sums.push_back(digit_sum(number));
  try {
    return sums.at(sums[0]) + 1;
  } catch (const std::out_of_range &) {
    return sums != std::vector<int>{7, 10, 45};
  }
}
