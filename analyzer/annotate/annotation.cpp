#include "analyzer/annotate/annotation.hpp"

#include <absl/container/flat_hash_map.h>
#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "analyzer/base/error.hpp"
#include "analyzer/base/setting.hpp"
#include "analyzer/base/text.hpp"
#include "analyzer/resolve/binary_finder.hpp"
#include "analyzer/resolve/symbols/binary_symbolizer.hpp"

namespace flamewright {
namespace {

constexpr std::uint64_t kLongestFunction = 16 << 20;

// An address at which the function was on a stack.
struct SampledAddress {
  ModuleId module = ModuleId::none;
  std::uint64_t address = 0;
  bool inlined = false;
  Cost cost;
};

// Totals by the key that `key_of` gives each frame of the function. A sample counts once for a key.
template <class KeyOf>
CostTally totals_by(FunctionId function, const WeightedStacks& stacks, const FunctionTable& functions,
                    const KeyOf& key_of) {
  const Profile& profile = stacks.profile();
  CostTally totals;
  const auto when_ours = [&](StackId stack, const auto& act) {
    const FrameId frame = profile.stacks().frame(stack);
    if (functions.of(frame) == function) act(key_of(profile.frame(frame)));
  };
  stacks.walk(
      [&](StackId stack) {
        when_ours(stack, [&](std::size_t key) { totals.enter(key, stacks.total(stack)); });
      },
      [&](StackId stack) { when_ours(stack, [&](std::size_t key) { totals.leave(key); }); });
  return totals;
}

std::vector<SampledAddress> sampled_addresses(FunctionId function, const WeightedStacks& stacks,
                                              const FunctionTable& functions) {
  const Profile& profile = stacks.profile();
  const auto frame_at = [&](StackId stack) -> const Frame& {
    return profile.frame(profile.stacks().frame(stack));
  };
  std::vector<SampledAddress> sampled;
  absl::flat_hash_map<std::pair<ModuleId, LocationId>, std::size_t> positions;
  for (std::size_t index = 0; index < profile.frames().size(); ++index) {
    const Frame& frame = profile.frames()[index];
    if (functions.of(static_cast<FrameId>(index)) == function &&
        positions.try_emplace({frame.module, frame.location}, sampled.size()).second)
      sampled.push_back({frame.module, profile.location(frame.location).address, frame.type.inlined});
  }
  const CostTally totals = totals_by(function, stacks, functions, [&](const Frame& frame) {
    return positions.at({frame.module, frame.location});
  });
  for (std::size_t key = 0; key < sampled.size(); ++key) sampled[key].cost = totals[key];

  // The innermost frame may be a callee that is inlined here, which has the same location.
  const auto values = profile.row_values(stacks.metric());
  for (std::size_t row = 0; row < values.size(); ++row) {
    const StackId stack = profile.row_stacks()[row];
    const auto found = stack == StackId::root
                           ? positions.end()
                           : positions.find({frame_at(stack).module, frame_at(stack).location});
    if (found != positions.end()) sampled[found->second].cost.self += values[row];
  }
  std::erase_if(sampled, [](const SampledAddress& each) { return each.cost.total == 0; });
  return sampled;
}

// Keeps the addresses in the binary where the function costs most.
void keep_costliest_binary(std::vector<SampledAddress>& sampled, const Profile& profile,
                           std::vector<std::string>& caveats) {
  const auto binary_of_address = [&](const SampledAddress& each) {
    return std::pair(profile.module(each.module).path, profile.module(each.module).build_id);
  };
  std::map<std::pair<StringId, StringId>, double> costs;
  for (const SampledAddress& each : sampled) {
    if (each.address != 0) costs[binary_of_address(each)] += static_cast<double>(each.cost.total);
  }
  if (costs.empty()) return sampled.clear();
  const auto costliest =
      std::ranges::max_element(costs, {}, [](const auto& entry) { return entry.second; })->first;
  if (std::erase_if(sampled, [&](const SampledAddress& each) {
        return each.address == 0 || binary_of_address(each) != costliest;
      }) > 0) {
    caveats.emplace_back(
        fmt::format("Some of the function's samples are left out: they are in another binary or build, or "
                    "have no address. {} selects a binary.",
                    Setting::module));
  }
}

Error no_addresses(const Profile& profile, const Function& function) {
  const std::string what =
      fmt::format("the profile has no addresses for {}", elide(printable(function.name), 100));
  if (function.kind == FrameKind::kernel)
    return {{}, what + ", which is kernel code", "'perf annotate' can show the kernel's instructions."};
  return {
      {},
      what,
      profile.has_addresses()
          ? "JIT code can't be disassembled once its process has gone."
          : "Recordings have them since format 1.1, as have perf.data and most pprof files. Record again."};
}

// `own_address` gives a frame's address in the listed binary, or 0 when it is in another.
template <class OwnAddress>
void add_line_totals(std::vector<AnnotatedInstruction>& instructions, FunctionId function,
                     const WeightedStacks& stacks, const FunctionTable& functions,
                     const OwnAddress& own_address) {
  std::map<std::pair<std::string_view, std::uint32_t>, std::size_t> keys;  // from 1
  const auto key_of_line = [&](const AnnotatedInstruction& instruction) {
    return keys
        .try_emplace({instruction.positions.front().file, instruction.positions.front().line},
                     keys.size() + 1)
        .first->second;
  };
  const CostTally totals = totals_by(function, stacks, functions, [&](const Frame& frame) -> std::size_t {
    const auto after =
        std::ranges::upper_bound(instructions, own_address(frame), {}, &AnnotatedInstruction::address);
    return after == instructions.begin() || after[-1].cost.total == 0 ? 0 : key_of_line(after[-1]);
  });
  for (AnnotatedInstruction& instruction : instructions)
    instruction.line_total = totals[key_of_line(instruction)].total;
}

// The machine code of one binary.
class Listing {
 public:
  Listing(const FoundBinary& binary, const DebugSearch& search, std::string_view function, Syntax syntax)
      : elf_(*binary.elf),
        symbolizer_(binary.elf, binary.path, search, true),
        function_(function),
        syntax_(syntax) {}

  // `costs` are by address. Those that fall in no listed instruction are left in it.
  std::vector<AnnotatedInstruction> list(std::map<std::uint64_t, SampledAddress>& costs,
                                         std::vector<std::string>& caveats);

 private:
  // The start and size of each function that holds a sample, and whether ours is only inlined there.
  using Hosts = std::map<std::pair<std::uint64_t, std::uint64_t>, bool>;

  Hosts hosts_of(const std::map<std::uint64_t, SampledAddress>& costs);
  std::vector<SourcePosition> positions_in(SymbolizedAddress symbolized, bool only_inlined) const;
  std::string with_target_name(const DecodedInstruction& instruction, std::uint64_t start,
                               std::uint64_t size);

  const ElfFile& elf_;
  BinarySymbolizer symbolizer_;
  std::string_view function_;
  Syntax syntax_;
};

Listing::Hosts Listing::hosts_of(const std::map<std::uint64_t, SampledAddress>& costs) {
  Hosts hosts;
  for (const auto& [address, sampled] : costs) {
    const auto host = symbolizer_.function_at(address);
    if (!host || host->second > kLongestFunction) continue;
    bool& only_inlined = hosts.try_emplace(*host, true).first->second;
    only_inlined = only_inlined && sampled.inlined;
  }
  return hosts;
}

// Empty for an instruction of the host that is not the function's.
std::vector<SourcePosition> Listing::positions_in(SymbolizedAddress symbolized, bool only_inlined) const {
  std::vector<SourceFrame>& frames = symbolized.frames;
  if (frames.empty()) frames.emplace_back();
  std::vector<SourcePosition> positions;
  for (auto frame = only_inlined ? std::ranges::find(frames, function_, &SourceFrame::function)
                                 : frames.begin();
       frame != frames.end(); ++frame)
    positions.push_back({positions.empty() ? std::string(function_) : std::move(frame->function),
                         std::move(frame->file), frame->line});
  return positions;
}

std::string Listing::with_target_name(const DecodedInstruction& instruction, std::uint64_t start,
                                      std::uint64_t size) {
  if (!instruction.target || (!instruction.is_call && *instruction.target - start < size))
    return instruction.text;
  const std::string name = symbolizer_.symbol_at(*instruction.target);
  return name.empty() ? instruction.text : fmt::format("{} <{}>", instruction.text, name);
}

std::vector<AnnotatedInstruction> Listing::list(std::map<std::uint64_t, SampledAddress>& costs,
                                                std::vector<std::string>& caveats) {
  std::map<std::uint64_t, std::pair<DecodedInstruction, bool>> decoded;
  for (const auto& [host, only_inlined] : hosts_of(costs)) {
    const auto [start, size] = host;
    for (DecodedInstruction& instruction :
         disassemble(elf_.machine(), elf_.read_loaded(start, size), start, syntax_)) {
      instruction.text = with_target_name(instruction, start, size);
      const std::uint64_t address = instruction.address;
      decoded.try_emplace(address, std::move(instruction), only_inlined);
    }
  }
  std::vector<std::uint64_t> addresses;
  addresses.reserve(decoded.size());
  for (const auto& entry : decoded) addresses.push_back(entry.first);
  std::vector<SymbolizedAddress> symbolized = symbolizer_.symbolize(addresses);

  std::vector<AnnotatedInstruction> listed;
  std::int64_t unknown = 0;
  for (std::size_t index = 0; index < addresses.size(); ++index) {
    auto& [instruction, only_inlined] = decoded.at(addresses[index]);
    AnnotatedInstruction made{.address = instruction.address,
                              .text = std::move(instruction.text),
                              .jump_target = instruction.is_call ? std::nullopt : instruction.target,
                              .positions = positions_in(std::move(symbolized[index]), only_inlined)};
    // A caller's address is inside its call.
    for (auto at = costs.lower_bound(made.address);
         at != costs.end() && at->first - made.address < instruction.size; at = costs.erase(at)) {
      made.cost.self += at->second.cost.self;
      made.cost.total += at->second.cost.total;
    }
    if (made.positions.empty() && made.cost.total == 0) continue;
    if (made.positions.empty()) made.positions.push_back({std::string(function_)});
    unknown += instruction.is_known ? 0 : 1;
    listed.push_back(std::move(made));
  }
  if (unknown > 0)
    caveats.push_back(
        fmt::format("Capstone does not know {}, shown as .byte.", counted(unknown, "instruction")));
  if (!symbolizer_.dwarf_problem().empty()) caveats.push_back(symbolizer_.dwarf_problem());
  return listed;
}

}  // namespace

bool has_only_source(FunctionId function, const Profile& profile, const FunctionTable& functions) {
  bool has_lines = false;
  for (std::size_t index = 0; index < profile.frames().size(); ++index) {
    const Frame& frame = profile.frames()[index];
    if (functions.of(static_cast<FrameId>(index)) != function) continue;
    if (frame.type.runtime == Runtime::native) return false;
    has_lines = has_lines || frame.line != 0;
  }
  return has_lines;
}

Annotation annotate(FunctionId function, const WeightedStacks& stacks, const FunctionTable& functions,
                    const AnnotateOptions& options) {
  const Profile& profile = stacks.profile();
  Annotation annotation;
  std::vector<SampledAddress> sampled = sampled_addresses(function, stacks, functions);
  keep_costliest_binary(sampled, profile, annotation.caveats);
  if (sampled.empty()) throw no_addresses(profile, functions[function]);

  const BinaryFinder finder(options.symbol_paths);
  const ModuleId module = sampled.front().module;
  const FoundBinary binary = finder.find(profile, module, BinaryFinder::Need::code);
  const std::string recorded_path = printable(profile.string(profile.module(module).path));
  if (!binary.elf) {
    throw Error({}, fmt::format("the build of {} that ran can't be found", recorded_path),
                binary.trouble + (profile.module(module).build_id == StringId::empty
                                      ? ""
                                      : fmt::format(" Give {} the binary that ran, or set DEBUGINFOD_URLS.",
                                                    Setting::symbol_paths)));
  }
  if (binary.elf->machine() != EM_X86_64 && binary.elf->machine() != EM_AARCH64)
    throw Error({}, fmt::format("{} is not for x86-64 or arm64, so it can't be disassembled", recorded_path),
                fmt::format("{} shows its lines.", Setting::rows_by_line));
  annotation.binary = binary.path;
  if (!binary.trouble.empty()) annotation.caveats.push_back(binary.trouble);

  std::map<std::uint64_t, SampledAddress> costs;
  std::map<ModuleId, std::uint64_t>
      biases;  // a binary is several modules when processes loaded it at other addresses
  for (const SampledAddress& each : sampled) {
    const std::uint64_t bias = biases[each.module] =
        load_bias_of(*binary.elf, profile.module(each.module).range);
    SampledAddress& sum =
        costs.try_emplace(each.address - bias, SampledAddress{.inlined = each.inlined}).first->second;
    sum.cost.self += each.cost.self;
    sum.cost.total += each.cost.total;
  }
  annotation.instructions = Listing(binary, finder.debug_search(), functions[function].name, options.syntax)
                                .list(costs, annotation.caveats);
  if (annotation.instructions.empty()) {
    throw Error({},
                fmt::format("neither a symbol nor an unwind table of {} says where the function begins",
                            recorded_path),
                fmt::format("Give {} its debug file.", Setting::symbol_paths));
  }
  add_line_totals(annotation.instructions, function, stacks, functions, [&](const Frame& frame) {
    const std::uint64_t address = profile.location(frame.location).address;
    return address != 0 && biases.contains(frame.module) ? address - biases[frame.module] : 0;
  });
  if (!costs.empty()) {
    annotation.caveats.push_back(fmt::format(
        "{} of the sampled addresses are in no function that the binary describes, and are left out.",
        with_commas(std::ssize(costs))));
  }
  return annotation;
}

}  // namespace flamewright
