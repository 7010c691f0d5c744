#pragma once

#include "analyzer/runtimes/hotspot/vm_structs.hpp"

namespace flamewright::hotspot {

// Where one JVM keeps what the unwinder reads: offsets of fields, sizes (`bytes`) and addresses of variables.
struct Layout {
  // Empty for a version that is not supported, or that lacks a field.
  static std::optional<Layout> of(const VmStructs& structs, int version);

  // From JDK 25 here, an nmethod's debug information is outside the code cache, and offsets replace pointers.
  bool has_data_outside() const { return version >= 25; }

  int version = 0;
  struct {
    std::uint64_t heaps, interpreter, call_stub_return, perf_data;
  } variable{};
  struct {
    std::uint64_t length, data;
  } array{};
  struct {
    std::uint64_t low, high, segment_map, segment_shift;
  } heap{};
  struct {
    std::uint64_t bytes, used;
  } block{};
  struct {
    std::uint64_t bytes, name, size, frame_size, code, code_end;
  } blob{};
  struct {
    std::uint64_t bytes, method, compile_id, stubs, deopt_handler, deopt_mh_handler, original_pc;
    std::uint64_t pcs, scopes;
    std::uint64_t metadata, dependencies;  // with the data inside
    std::uint64_t immutable_data, immutable_size, mutable_data, mutable_size, relocation_size;  // outside
  } nmethod{};
  struct {
    std::uint64_t bytes, pc, scope;
  } pc_desc{};
  struct {
    std::uint64_t const_method;
  } method{};
  struct {
    std::uint64_t bytes, constants, words, flags, code_size, name_index;
  } const_method{};
  struct {
    std::uint64_t bytes, holder, cache, length, file_index;
  } pool{};
  struct {
    std::uint64_t name;
  } klass{};
  struct {
    std::uint64_t length, body;
  } symbol{};
  struct {
    std::uint64_t buffer, end;
  } stub_queue{};
  struct {
    std::uint64_t size, description;
  } codelet{};
  struct {
    std::uint64_t used, first_entry, entry_length, name, value;
  } perf_data{};
};

}  // namespace flamewright::hotspot
