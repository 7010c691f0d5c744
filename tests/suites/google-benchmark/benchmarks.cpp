// Ten jobs in five sizes each.
#include <benchmark/benchmark.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <map>
#include <random>
#include <string>
#include <unordered_map>
#include <vector>

using Numbers = std::vector<unsigned>;

// Read at run time, so that changing one changes no machine code.
volatile unsigned audited_percent = 0, set_up_steps = 0, nap_microseconds = 0;

__attribute__((noipa)) unsigned hash_all(const unsigned* numbers, std::size_t count) {
  unsigned hash = 1;
  for (std::size_t at = 0; at < count; ++at) hash = (hash ^ numbers[at]) * 16777619;
  return hash;
}

__attribute__((noipa)) unsigned audit(const unsigned* numbers, std::size_t count) {
  unsigned hash = 2;
  for (std::size_t at = 0; at < count; ++at) hash = (hash ^ numbers[at]) * 16777613;
  return hash;
}

unsigned checksum(const Numbers& numbers) {
  const std::size_t audited = numbers.size() == 16384 ? numbers.size() * audited_percent / 100 : 0;
  return hash_all(numbers.data(), numbers.size()) + audit(numbers.data(), audited);
}

unsigned sort(const Numbers& numbers) {
  Numbers sorted = numbers;
  std::sort(sorted.begin(), sorted.end());
  return sorted[0];
}

unsigned heap(const Numbers& numbers) {
  Numbers heap = numbers;
  std::make_heap(heap.begin(), heap.end());
  return heap[0];
}

template <class Map>
unsigned count(const Numbers& numbers) {
  Map counts;
  for (const unsigned number : numbers) ++counts[number % 1000];
  return counts.size();
}

unsigned print(const Numbers& numbers) {
  unsigned length = 0;
  char text[16];
  for (const unsigned number : numbers) length += std::snprintf(text, sizeof text, "%u", number);
  return length;
}

unsigned join(const Numbers& numbers) {
  std::string text;
  for (const unsigned number : numbers) text += std::to_string(number);
  return text.size();
}

unsigned logarithms(const Numbers& numbers) {
  double sum = 0;
  for (const unsigned number : numbers) sum += std::log(number + 1.0);
  return static_cast<unsigned>(sum);
}

unsigned divide(const Numbers& numbers) {
  unsigned rest = ~0U;
  for (const unsigned number : numbers) rest = number % (rest | 1) + 1000;
  return rest;
}

unsigned chase(const Numbers& numbers) {
  std::size_t at = 0;
  for (std::size_t step = 0; step < numbers.size(); ++step) at = (numbers[at] + step) & (numbers.size() - 1);
  if (nap_microseconds > 0) ::usleep(nap_microseconds);
  return at;
}

void measure(benchmark::State& state, unsigned (*job)(const Numbers&)) {
  std::mt19937 random(1);
  random.discard(set_up_steps);
  Numbers numbers(state.range(0));
  std::generate(numbers.begin(), numbers.end(), random);
  for (auto iteration : state) benchmark::DoNotOptimize(job(numbers));
}

int main(int count_of_words, char** words) {
  const std::map<std::string, unsigned (*)(const Numbers&)> jobs{
      {"checksum", checksum},
      {"sort", sort},
      {"heap", heap},
      {"tree", count<std::map<unsigned, int>>},
      {"table", count<std::unordered_map<unsigned, int>>},
      {"print", print},
      {"join", join},
      {"logarithms", logarithms},
      {"divide", divide},
      {"chase", chase},
  };
  for (const auto& [name, job] : jobs)
    benchmark::RegisterBenchmark(name.c_str(), measure, job)->RangeMultiplier(4)->Range(64, 16384);
  benchmark::Initialize(&count_of_words, words);
  benchmark::RunSpecifiedBenchmarks();
}
