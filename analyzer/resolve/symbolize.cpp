#include "analyzer/resolve/symbolize.hpp"

#include <absl/container/flat_hash_set.h>

#include <algorithm>
#include <atomic>
#include <future>
#include <thread>

#include "analyzer/model/importer.hpp"
#include "analyzer/resolve/notes.hpp"

namespace flamewright {
namespace {

// The frames of one module that are to be looked up.
struct ModuleJob {
  CodeSource* source = nullptr;
  std::vector<std::pair<std::uint64_t, FrameId>> frames;  // with their addresses
  std::vector<SymbolizedAddress> results;

  void run(bool with_dwarf) {
    std::ranges::sort(frames);
    std::vector<std::uint64_t> addresses;
    addresses.reserve(frames.size());
    for (const auto& frame : frames) addresses.push_back(frame.first);
    results = with_dwarf ? source->symbolize(addresses) : source->symbolize_without_dwarf(addresses);
  }
};

std::vector<ModuleJob> jobs_for(const Profile& profile, const CodeSources& sources) {
  // DWARF has been read for these already. A second lookup would repeat their inlined frames.
  absl::flat_hash_set<std::pair<ModuleId, LocationId>> done;
  for (const Frame& frame : profile.frames()) {
    if (frame.line != 0 || frame.type.inlined) done.emplace(frame.module, frame.location);
  }
  std::vector<ModuleJob> jobs(sources.size());
  for (std::size_t index = 0; index < profile.frames().size(); ++index) {
    const Frame& frame = profile.frames()[index];
    const std::uint64_t address = profile.location(frame.location).address;
    if (address == 0 || done.contains({frame.module, frame.location})) continue;
    ModuleJob& job = jobs[index_of(frame.module)];
    job.source = sources[index_of(frame.module)].get();
    job.frames.emplace_back(address, static_cast<FrameId>(index));
  }
  std::erase_if(jobs, [](const ModuleJob& job) { return job.source == nullptr; });
  return jobs;
}

void run_jobs(std::vector<ModuleJob>& jobs, bool with_dwarf) {
  std::atomic<std::size_t> next = 0;
  const auto work = [&] {
    for (std::size_t job = next++; job < jobs.size(); job = next++) jobs[job].run(with_dwarf);
  };
  const auto threads =
      std::min<std::size_t>({jobs.size(), std::thread::hardware_concurrency(), kMostDwarfAtOnce});
  std::vector<std::future<void>> others;
  for (std::size_t thread = 1; thread < threads; ++thread) {
    others.push_back(std::async(std::launch::async | std::launch::deferred, work));
  }
  work();
  for (auto& other : others) other.get();
}

// The frames that take the place of `old`, outermost first.
std::vector<FrameId> frames_for(const Profile& profile, const Frame& old, SymbolizedAddress found,
                                bool keep_address, ProfileBuilder& builder) {
  if (found.frames.empty()) found.frames.emplace_back();
  std::string& outermost = found.frames.front().function;
  const bool unsymbolized = old.unsymbolized && outermost.empty();
  // The binary that ran knew more than a debug file does of some names, such as Go's.
  if (!old.unsymbolized) outermost = profile.string(old.function);

  Location location = profile.location(old.location);
  if (!keep_address) location.address = 0;
  if (!unsymbolized || found.function_start != 0) location.function_start = found.function_start;
  const Module& module = profile.module(old.module);
  const std::string_view path = profile.string(module.path);
  Frame frame{.module = found.module.empty() ? builder.module(path, profile.string(module.build_id),
                                                              keep_address ? module.range : AddressRange())
                                             : builder.module(found.module),
              .location = builder.location(location),
              .type = old.type};
  std::vector<FrameId> frames;
  for (const SourceFrame& source : found.frames) {
    frame.unsymbolized = source.function.empty();
    frame.function = builder.string(frame.unsymbolized ? placeholder_name(path) : source.function);
    frame.file = builder.string(source.file);
    frame.line = source.line;
    frames.push_back(builder.frame(frame));
    frame.type.inlined = true;
  }
  return frames;
}

StackId without_innermost(const Profile& profile, StackId stack, InnermostFilter leaves_out) {
  for (; stack != StackId::root; stack = profile.stacks().parent(stack)) {
    const Frame& frame = profile.frame(profile.stacks().frame(stack));
    if (!is_code(frame.kind()) ||
        !leaves_out(profile.string(frame.function), profile.string(profile.module(frame.module).path)))
      break;
  }
  return stack;
}

}  // namespace

ProfileBuilder symbolize(const Profile& profile, const CodeSources& sources, RowDetail detail,
                         bool keep_addresses, InnermostFilter leaves_out, bool with_dwarf) {
  std::vector<ModuleJob> jobs = jobs_for(profile, sources);
  run_jobs(jobs, with_dwarf);

  ProfileBuilder builder = ProfileBuilder::like(profile, detail);
  std::vector<std::vector<FrameId>> replacements(profile.frames().size());
  std::vector<bool> unsymbolized;
  for (const Frame& frame : profile.frames()) unsymbolized.push_back(frame.unsymbolized);
  for (ModuleJob& finished : jobs) {
    ModuleJob job = std::move(finished);
    const bool keep = keep_addresses && job.source->range() != AddressRange();
    for (std::size_t index = 0; index < job.frames.size(); ++index) {
      const FrameId old = job.frames[index].second;
      const std::vector<FrameId>& frames = replacements[index_of(old)] =
          frames_for(profile, profile.frame(old), std::move(job.results[index]), keep, builder);
      unsymbolized[index_of(old)] = builder.peek().frame(frames.front()).unsymbolized;
    }
  }
  ProfileImporter importer(profile, builder);
  const auto extend = [&](StackId stack, FrameId old) {
    if (replacements[index_of(old)].empty()) return builder.stack(stack, importer.frame(old));
    for (const FrameId frame : replacements[index_of(old)]) stack = builder.stack(stack, frame);
    return stack;
  };
  std::vector<std::optional<StackId>> shortened(leaves_out != nullptr ? profile.stacks().size() : 0);
  for (std::size_t row = 0; row < profile.row_count(); ++row) {
    StackId stack = importer.stack(profile.row_stacks()[row], extend);
    if (leaves_out != nullptr) {
      std::optional<StackId>& known = shortened[index_of(profile.row_stacks()[row])];
      if (!known) known = without_innermost(builder.peek(), stack, leaves_out);
      stack = *known;
    }
    importer.add_row(row, stack);
  }
  update_symbol_notes(profile, sources, unsymbolized, builder.metadata().notes);
  return builder;
}

}  // namespace flamewright
