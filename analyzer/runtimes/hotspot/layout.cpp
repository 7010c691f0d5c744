#include "analyzer/runtimes/hotspot/layout.hpp"

namespace flamewright::hotspot {

std::optional<Layout> Layout::of(const VmStructs& structs, int version) {
  // The tables do not describe encodings or the interpreter's frames, so only tested versions are trusted.
  if (version != 17 && version != 21 && version != 25) return std::nullopt;
  constexpr std::uint64_t kLargestStructure = 2048;
  bool is_whole = true;
  const auto address = [&](std::string_view name) {
    const auto found = structs.find(name);
    is_whole = is_whole && found;
    return found.value_or(0);
  };
  const auto at = [&](std::string_view name) {
    const std::uint64_t offset = address(name);
    is_whole = is_whole && offset <= kLargestStructure;
    return offset;
  };

  Layout layout{.version = version};
  const bool outside = layout.has_data_outside();
  layout.variable = {address("CodeCache::_heaps"), address("AbstractInterpreter::_code"),
                     address("StubRoutines::_call_stub_return_address"), address("PerfMemory::_prologue")};
  layout.array = {at("GrowableArrayBase::_len"), at("GrowableArray<int>::_data")};
  layout.heap = {at("CodeHeap::_memory") + at("VirtualSpace::_low_boundary"),
                 at("CodeHeap::_memory") + at("VirtualSpace::_high_boundary"),
                 at("CodeHeap::_segmap") + at("VirtualSpace::_low_boundary"),
                 at("CodeHeap::_log2_segment_size")};
  layout.block = {at("HeapBlock"), at("HeapBlock::Header::_used")};
  layout.blob = {at("CodeBlob"),
                 at("CodeBlob::_name"),
                 at("CodeBlob::_size"),
                 at("CodeBlob::_frame_size"),
                 at(outside ? "CodeBlob::_code_offset" : "CodeBlob::_code_begin"),
                 at(outside ? "CodeBlob::_data_offset" : "CodeBlob::_code_end")};

  auto& nmethod = layout.nmethod;
  nmethod.bytes = at("nmethod");
  nmethod.compile_id = at("nmethod::_compile_id");
  nmethod.stubs = at("nmethod::_stub_offset");
  nmethod.original_pc = at("nmethod::_orig_pc_offset");
  nmethod.pcs = at("nmethod::_scopes_pcs_offset");
  if (outside) {
    nmethod.method = at("nmethod::_method");
    nmethod.deopt_handler = at("nmethod::_deopt_handler_offset");
    nmethod.deopt_mh_handler = at("nmethod::_deopt_mh_handler_offset");
    nmethod.scopes = at("nmethod::_scopes_data_offset");
    nmethod.immutable_data = at("nmethod::_immutable_data");
    nmethod.immutable_size = at("nmethod::_immutable_data_size");
    nmethod.mutable_data = at("CodeBlob::_mutable_data");
    nmethod.mutable_size = at("CodeBlob::_mutable_data_size");
    nmethod.relocation_size = at("CodeBlob::_relocation_size");
  } else {
    nmethod.method = at("CompiledMethod::_method");
    nmethod.deopt_handler = at("CompiledMethod::_deopt_handler_begin");
    nmethod.deopt_mh_handler = at("CompiledMethod::_deopt_mh_handler_begin");
    nmethod.scopes = at("CompiledMethod::_scopes_data_begin");
    nmethod.metadata = at("nmethod::_metadata_offset");
    nmethod.dependencies = at("nmethod::_dependencies_offset");
  }

  layout.pc_desc = {at("PcDesc"), at("PcDesc::_pc_offset"), at("PcDesc::_scope_decode_offset")};
  layout.method = {at("Method::_constMethod")};
  layout.const_method = {at("ConstMethod"),
                         at("ConstMethod::_constants"),
                         at("ConstMethod::_constMethod_size"),
                         at(version >= 21 ? "ConstMethod::_flags._flags" : "ConstMethod::_flags"),
                         at("ConstMethod::_code_size"),
                         at("ConstMethod::_name_index")};
  layout.pool = {at("ConstantPool"), at("ConstantPool::_pool_holder"), at("ConstantPool::_cache"),
                 at("ConstantPool::_length"), at("ConstantPool::_source_file_name_index")};
  layout.klass = {at("Klass::_name")};
  layout.symbol = {at("Symbol::_length"), at("Symbol::_body")};
  layout.stub_queue = {at("StubQueue::_stub_buffer"), at("StubQueue::_queue_end")};
  layout.codelet = {at("InterpreterCodelet::_size"), at("InterpreterCodelet::_description")};
  layout.perf_data = {at("PerfDataPrologue::used"), at("PerfDataPrologue::entry_offset"),
                      at("PerfDataEntry::entry_length"), at("PerfDataEntry::name_offset"),
                      at("PerfDataEntry::data_offset")};
  return is_whole && layout.pc_desc.bytes >= 8 ? std::optional(layout) : std::nullopt;
}

}  // namespace flamewright::hotspot
