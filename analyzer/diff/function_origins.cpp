#include "analyzer/diff/function_origins.hpp"

#include <algorithm>

namespace flamewright {

void FunctionOrigins::add(Side side, FrameId function, const Profile& profile, FrameId source,
                          const Cost& cost) {
  const Frame& frame = profile.frame(source);
  const std::string_view build_id = profile.string(profile.module(frame.module).build_id);
  if (frame.line == 0 && build_id.empty()) return;
  Origin& origin = origins_[index_of(side)][function];
  origin.inlined = origin.inlined || frame.type.inlined;
  if (!build_id.empty()) build_ids_[index_of(side)].insert(origin.build_id = strings_.intern(build_id));
  if (frame.line == 0 || frame.file == StringId::empty) return;
  auto& [self, total] = origin.lines[{strings_.intern(profile.string(frame.file)), frame.line}];
  self += static_cast<double>(cost.self);
  total += static_cast<double>(cost.total);
}

void FunctionOrigins::add_digests(Side side, std::map<std::string, std::string> digests) {
  digests_[index_of(side)].merge(digests);
}

void FunctionOrigins::rename(FrameId before, FrameId after) {
  auto& of_base = origins_[index_of(Side::base)];
  if (auto origin = of_base.extract(before)) of_base[after] = std::move(origin.mapped());
}

const FunctionOrigins::Origin* FunctionOrigins::find(Side side, FrameId function) const {
  const auto found = origins_[index_of(side)].find(function);
  return found == origins_[index_of(side)].end() ? nullptr : &found->second;
}

SourceLine FunctionOrigins::hottest_line(FrameId function, bool by_self) const {
  const Origin* origin = find(Side::head, function);
  if (origin == nullptr) origin = find(Side::base, function);
  if (origin == nullptr || origin->lines.empty()) return {};
  const auto cost = [by_self](const auto& line) { return by_self ? line.second.first : line.second.second; };
  const auto [file, line] = std::ranges::max_element(origin->lines, {}, cost)->first;
  return {std::string(strings_[file]), line};
}

bool FunctionOrigins::is_inlined(FrameId function) const {
  return std::ranges::any_of(std::array{Side::base, Side::head}, [&](Side side) {
    return find(side, function) != nullptr && find(side, function)->inlined;
  });
}

std::string_view FunctionOrigins::digest(Side side, std::string_view function) const {
  const auto found = digests_[index_of(side)].find(function);
  return found == digests_[index_of(side)].end() ? std::string_view() : found->second;
}

bool FunctionOrigins::in_common_binary(FrameId function) const {
  const Origin *base = find(Side::base, function), *head = find(Side::head, function);
  if (base != nullptr && head != nullptr)
    return base->build_id == head->build_id && base->build_id != StringId::empty;
  if (base != nullptr) return build_ids_[index_of(Side::head)].contains(base->build_id);
  return head != nullptr && build_ids_[index_of(Side::base)].contains(head->build_id);
}

}  // namespace flamewright
