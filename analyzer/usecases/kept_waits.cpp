#include "analyzer/usecases/kept_waits.hpp"

#include <array>
#include <filesystem>

#include "analyzer/formats/load.hpp"
#include "analyzer/query/filter.hpp"

namespace flamewright {

void add_kept_waits(const std::string& base, const std::string& head, Comparer& comparer,
                    Observer& observer) {
  const std::array directories{std::filesystem::path(base) / kWaitsDirectory,
                               std::filesystem::path(head) / kWaitsDirectory};
  std::error_code absent;
  if (!std::filesystem::is_directory(directories[0], absent) ||
      !std::filesystem::is_directory(directories[1], absent))
    return;
  for (const Side side : {Side::base, Side::head}) {
    for (const std::string& file : expand_directories({directories[index_of(side)]}, observer))
      comparer.add_waits(side, fold_interpreter(load_profile(file, {}, observer).profile), file);
  }
}

}  // namespace flamewright
