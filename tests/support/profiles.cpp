#include "tests/support/profiles.hpp"

#include <absl/strings/str_split.h>
#include <fmt/format.h>

#include <random>

#include "analyzer/model/builder.hpp"

namespace flamewright::test {
namespace {

FrameId frame_from_text(ProfileBuilder& builder, std::string_view name) {
  for (const FrameKind kind : {FrameKind::kernel, FrameKind::jit, FrameKind::inlined, FrameKind::waker}) {
    const std::string_view suffix = kind_suffix(kind);
    if (name.ends_with(suffix)) return builder.frame(name.substr(0, name.size() - suffix.size()), kind);
  }
  const bool marker = name == kOffCpuMarker || name == kTruncatedMarker || name == kIncompleteMarker;
  if (marker) return builder.frame(name, FrameKind::marker);
  return builder.frame({.function = builder.string(name), .unsymbolized = name.starts_with('[')});
}

}  // namespace

Profile profile_of(const Weights& weights, Metadata metadata) {
  ProfileBuilder builder;
  builder.add_metric({.name = "samples", .unit = "count", .sample_count = MetricId{0}});
  builder.metadata() = std::move(metadata);
  for (const auto& [path, weight] : weights) {
    StackId stack = StackId::root;
    ThreadId thread = ThreadId::none;
    const std::vector<std::string> names = absl::StrSplit(path, ';', absl::SkipEmpty());
    for (const std::string& name : names) {
      if (name.starts_with('@')) {
        thread = builder.thread({.name = builder.string(name.substr(1))});
        stack = builder.thread_root(thread);
      } else {
        stack = builder.stack(stack, frame_from_text(builder, name));
      }
    }
    builder.add_row(stack, thread, {&weight, 1});
  }
  return std::move(builder).build();
}

Weights weights_of(const Profile& profile) { return weights_of(profile, profile.default_metric()); }

Weights weights_of(const Profile& profile, MetricId metric) {
  Weights weights;
  std::vector<FrameId> frames;
  for (std::size_t row = 0; row < profile.row_count(); ++row) {
    profile.stacks().frames_of(profile.row_stacks()[row], frames);
    std::string path;
    for (const FrameId frame : frames) {
      path += fmt::format("{}{}{}", path.empty() ? "" : ";", profile.function_name(frame),
                          kind_suffix(profile.frame(frame).kind()));
    }
    if (const std::int64_t weight = profile.row_values(metric)[row]) weights[path] += weight;
  }
  return weights;
}

Weights random_weights(unsigned seed, int stacks) {
  std::mt19937 random(seed);
  Weights weights;
  for (int stack = 0; stack < stacks; ++stack) {
    std::string path = "main";
    for (auto depth = random() % 6; depth > 0; --depth) path += fmt::format(";f{}", random() % 5);
    for (auto depth = random() % 3; depth > 0; --depth) path += fmt::format(";k{}_[k]", random() % 3);
    weights[path] += 1 + static_cast<std::int64_t>(random() % 1000);
  }
  return weights;
}

}  // namespace flamewright::test
