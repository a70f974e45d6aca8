// Finds shortest routes between named stops, through the standard library's containers, streams and exceptions.
#include <algorithm>
#include <iostream>
#include <map>
#include <queue>
#include <regex>
#include <sstream>
#include <unordered_map>

using Network = std::unordered_map<std::string, std::vector<std::pair<std::string, int>>>;

static std::map<std::string, long> distances(const Network &network, const std::string &start) {
  std::map<std::string, long> known;
  std::priority_queue<std::pair<long, std::string>, std::vector<std::pair<long, std::string>>, std::greater<>> open;
  for (open.emplace(0, start); !open.empty();) {
    auto [distance, stop] = open.top();
    open.pop();
    if (known.emplace(stop, distance).second)
      for (auto &[next, length] : network.at(stop)) open.emplace(distance + length, next);
  }
  return known;
}

int main() {
  std::stringstream timetable;
  for (int i = 0; i < 90000; i++) timetable << 's' << i % 30000 << " -> s" << (i * 7 + i / 30000 + 1) % 30000 << " in " << i % 97 << '\n';
  Network network;
  std::regex link(R"((\w+) -> (\w+) in (\d+))");
  std::smatch parts;
  for (std::string line; std::getline(timetable, line) && std::regex_match(line, parts, link);)
    network[parts[1]].emplace_back(parts[2], std::stoi(parts[3]));
  for (auto start : {"s0", "s17", "nowhere", "s29999", "s4242"}) try {
    auto known = distances(network, start);
    std::cout << known.size() << ' ' << std::max_element(known.begin(), known.end(), [](auto &a, auto &b) { return a.second < b.second; })->first << '\n';
  } catch (const std::out_of_range &) {
    std::cout << "no such stop\n";
  }
}
