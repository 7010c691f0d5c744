// access_log ROUNDS: writes a web server's log, matches it with RE2, counts its visitors in a table that is
// larger than the CPU's own caches, and compresses it with zstd.
#include <fmt/format.h>
#include <re2/re2.h>
#include <zstd.h>

#include <string>
#include <vector>

#include "change.h"

#ifdef RENAMED
#define count_visitors tally_clients
#endif

namespace {

constexpr int kMeanLines = 300;
constexpr std::size_t kSlots = 1 << 20;

FRAME std::string write_log(std::uint64_t seed) {
  std::string log;
  for (int line = varied(kMeanLines, &seed); line > 0; --line) {
    const std::uint32_t bits = next_random(&seed);
    fmt::format_to(std::back_inserter(log), "{} GET /shop/{}/item/{:x} {} {:.3f}\n", bits, bits % 40,
                   bits % 5000, bits % 11 == 0 ? 404 : 200, bits % 9999 / 7.0);
  }
  return log;
}

FRAME std::vector<std::uint32_t> match_lines(const std::string& log) {
  static thread_local const RE2 kLine(R"((\d+) GET /shop/\d+/item/\w+ (\d+) [\d.]+\n)");
  std::vector<std::uint32_t> visitors;
  re2::StringPiece rest(log.data(), log.size());
  int status = 0;
  for (std::uint32_t visitor = 0; RE2::Consume(&rest, kLine, &visitor, &status);)
    visitors.push_back(visitor + status);
  return visitors;
}

// A count-min sketch.
HOT std::uint64_t count_visitors(const std::vector<std::uint32_t>& visitors, long more_rows) {
  static thread_local std::vector<std::uint32_t> slots(kSlots);
  std::uint64_t seen = 0;
  for (long row = 0; row < 16 + more_rows; ++row) {
    if (row == 16) time_added_work(-1);
    for (const std::uint32_t visitor : visitors) {
      std::uint64_t state = visitor + (seen << 32) + row;
      seen += ++slots[next_random(&state) % kSlots];
    }
  }
  if (more_rows > 0) time_added_work(1);
  return seen;
}

FRAME std::uint64_t pack(const std::string& log, int level) {
  std::string packed(ZSTD_compressBound(log.size()), '\0');
  return ZSTD_compress(packed.data(), packed.size(), log.data(), log.size(), level);
}

FRAME std::uint64_t audit(const std::string& log) {
  static thread_local const RE2 kTraversal(R"([./]\./|%2e)");
  time_added_work(-1);
  const bool found = RE2::PartialMatch({log.data(), log.size()}, kTraversal);
  time_added_work(1);
  return found ? 1 : 0;
}

}  // namespace

static FRAME std::uint64_t do_round(long round) {
  const std::string log = write_log(round);
  std::uint64_t sum = count_visitors(match_lines(log), times_in(round, HOT_FUNCTION));
  for (long more = times_in(round, NEW_FUNCTION); more > 0; --more) sum += audit(log);
#ifdef FASTER
  return sum + pack(log, 1);
#else
  return sum + pack(log, 6);
#endif
}

int main(int count, char** arguments) try { return run_rounds(count, arguments); } catch (...) {
  return 1;
}
