#pragma once

#include <cstdint>
#include <cstdlib>
#include <optional>
#include <string_view>

#include "analyzer/formats/save.hpp"
#include "analyzer/formats/table.hpp"

namespace flamewright::test {

// Tells the format of any bytes, then reads them as `name` whatever that was. They may be refused with an
// Error, but what is read must be writable, and must come back from pprof with the same total.
inline int fuzz_reader(std::string_view name, const std::uint8_t* data, std::size_t size) {
  struct Deaf final : Observer {
    void warn(const Problem& /*problem*/) override {}
  } observer;
  const ReadOptions options{size % 2 == 0 ? RowDetail::summed : RowDetail::per_sample, 1};
  std::optional<Profile> profile;
  try {
    Input input = Input::from_memory("fuzz", {reinterpret_cast<const char*>(data), size});
    Reading reading(input, options, observer);
    for (const Format& format : formats()) format.sniff(input.head());
    for (const Format& format : formats()) {
      if (format.name == name) format.read(reading);
    }
    profile = std::move(reading).finish(name).profile;
  } catch (const Error&) {
    return 0;
  }
  for (const std::string& format : writable_formats()) {
    StringSink sink;
    save_profile(*profile, format, sink);
    if (format != "pprof") continue;
    const Profile copy = load_bytes("copy", sink.text, options, observer).profile;
    if (copy.total(profile->default_metric()) != profile->total(profile->default_metric())) std::abort();
  }
  return 0;
}

}  // namespace flamewright::test
