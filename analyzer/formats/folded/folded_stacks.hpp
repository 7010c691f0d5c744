#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "analyzer/base/output.hpp"
#include "analyzer/model/profile.hpp"

namespace flamewright {

// Folded text in the making. Stacks that are spelled alike share a line, which has a weight in each column.
class FoldedStacks {
 public:
  explicit FoldedStacks(std::size_t columns) : columns_(columns) {}

  // `text` may hold any bytes: those that would end a frame or a line are replaced.
  FrameId label(std::string text);
  StackId stack(StackId caller, FrameId label) { return tree_.child(caller, label); }
  void add(StackId stack, std::size_t column, std::int64_t weight);

  // Adds the default metric. `rename` may change each frame's text, which has its kind's suffix.
  void add_profile(const Profile& profile, std::size_t column,
                   const std::function<void(std::string&)>& rename = {});
  // Whether add_profile() gives a line to stacks that weigh nothing.
  void keep_weightless() { keep_weightless_ = true; }

  // The column's weights are in units of 10^-scale.
  void set_scale(std::size_t column, int scale) { columns_[column].scale = scale; }
  std::span<std::int64_t> weights(std::size_t column) { return columns_[column].weights; }

  // Sorted by the bytes of the stacks.
  void write(Sink& sink) &&;

 private:
  struct Column {
    std::vector<std::int64_t> weights;  // by line
    int scale = 0;
  };

  bool has_line(StackId stack) const {
    return index_of(stack) < lines_.size() && lines_[index_of(stack)] != 0;
  }
  void append_weights(StackId stack, std::string& text) const;

  std::vector<Column> columns_;
  bool keep_weightless_ = false;
  StringTable labels_;
  StackTree tree_;                    // its frames are numbers of labels
  std::vector<std::uint32_t> lines_;  // by stack, from 1
};

}  // namespace flamewright
