#include "analyzer/runtimes/hotspot/blob.hpp"

#include <algorithm>
#include <array>

#include "analyzer/runtimes/hotspot/fields.hpp"

namespace flamewright::hotspot {
namespace {

constexpr std::uint64_t kLargestBlob = 16 << 20;
constexpr std::int32_t kMostFrameWords = 1 << 17;
constexpr std::size_t kDeepestInlining = 256;
constexpr std::uint64_t kCodeChunk = 512;
constexpr std::uint64_t kLongestInstruction = 15;

BlobKind kind_named(std::string_view name) {
  using enum BlobKind;
  constexpr std::array<std::pair<std::string_view, BlobKind>, 16> kPrefixes{{
      {"nmethod", compiled},
      {"native nmethod", native_wrapper},
      {"Interpreter", interpreter},
      {"I2C/C2I adapters", adapter},
      {"MethodHandles adapters", adapter},
      {"vtable chunks", frameless},
      {"InlineCacheBuffer", frameless},
      {"native signature handlers", frameless},
      {"jni_fast_", native_callee},
      {"upcall_stub", native_callee},
      {"UpcallStub", native_callee},
      {"StubRoutines (continuation", continuation},
      {"StubRoutines", routines},
      {"DeoptimizationBlob", deoptimization},
      {"UncommonTrapBlob", deoptimization},
      {"SafepointBlob", safepoint},
  }};
  const auto* found = std::ranges::find_if(kPrefixes, [&](auto& row) { return name.starts_with(row.first); });
  return found == kPrefixes.end() ? stub : found->second;
}

// An address in the blob at `start`, from a field that later versions hold as an offset.
std::uint64_t place_in_blob(const Layout& layout, std::string_view header, std::uint64_t start,
                            std::uint64_t at) {
  return layout.has_data_outside() ? start + field<std::uint32_t>(header, at) : field(header, at);
}

}  // namespace

const DebugInfo::PcDesc* DebugInfo::at_or_after(std::uint64_t pc) const {
  const auto found = std::ranges::lower_bound(pcs, pc, {}, &PcDesc::pc);
  return found == pcs.end() ? nullptr : &*found;
}

bool DebugInfo::describes(std::uint64_t pc) const {
  const PcDesc* found = at_or_after(pc);
  return found != nullptr && found->pc == pc;
}

std::vector<DebugInfo::Scope> DebugInfo::scopes_at(std::uint32_t offset, int java_version) const {
  std::vector<Scope> chain;
  while (offset != 0) {
    CompressedStream stream(scopes, offset, java_version);
    offset = stream.number();
    const std::uint64_t method = field(metadata, (std::uint64_t{stream.number()} - 1) * 8);
    // One is added to each bci, since -1 stands for a method's entry.
    const std::uint32_t bci = std::max(stream.number(), 1U) - 1;
    if (!stream.ok() || method == 0 || chain.size() == kDeepestInlining) return {};
    chain.push_back({method, bci});
  }
  std::ranges::reverse(chain);
  return chain;
}

std::optional<Blob> Blob::read(Target& target, const Layout& layout, std::uint64_t block,
                               std::size_t& bytes_taken) {
  const std::uint64_t start = block + layout.block.bytes;
  const auto header = target.bytes(start, layout.blob.bytes);
  if (!header) return std::nullopt;
  Blob blob;
  blob.bytes_taken_ = &bytes_taken;
  blob.name_address_ = field(*header, layout.blob.name);
  blob.name = target.c_string(blob.name_address_, 256).value_or("");
  blob.kind = kind_named(blob.name);
  blob.block = {block, layout.block.bytes + field<std::uint32_t>(*header, layout.blob.size)};
  blob.code.start = place_in_blob(layout, *header, start, layout.blob.code);
  blob.code.size = place_in_blob(layout, *header, start, layout.blob.code_end) - blob.code.start;
  const auto words = field<std::int32_t>(*header, layout.blob.frame_size);
  if (words >= 2 && words <= kMostFrameWords) blob.frame_bytes = 8 * static_cast<std::uint64_t>(words);
  if (blob.name.empty() || blob.block.size > kLargestBlob || blob.code.size > blob.block.size ||
      !blob.block.holds(blob.code.start) || !blob.block.holds(blob.code.start + blob.code.size - 1)) {
    return std::nullopt;
  }
  if (blob.is_nmethod()) {
    const auto whole = target.bytes(start, layout.nmethod.bytes);
    if (!whole || !whole->starts_with(*header) || !blob.read_nmethod(target, layout, *whole))
      return std::nullopt;
  }
  bytes_taken += sizeof blob;
  // The JVM may have freed it between these reads.
  return blob.is_unchanged(target, layout) ? std::optional(std::move(blob)) : std::nullopt;
}

bool Blob::read_nmethod(Target& target, const Layout& layout, std::string_view header) {
  const auto& at = layout.nmethod;
  const std::uint64_t start = block.start + layout.block.bytes;
  const auto after = [&](std::uint64_t base, std::uint64_t offset_at) {
    return base + field<std::uint32_t>(header, offset_at);
  };
  method = field(header, at.method);
  compile_id = field<std::uint32_t>(header, at.compile_id);
  if (kind == BlobKind::native_wrapper) return true;
  stubs = after(start, at.stubs);
  deopt_handler = place_in_blob(layout, header, start, at.deopt_handler);
  deopt_mh_handler = place_in_blob(layout, header, start, at.deopt_mh_handler);
  original_pc_offset = after(0, at.original_pc);

  const auto between = [&](std::uint64_t from, std::uint64_t to) {
    auto bytes = to - from <= Target::kLongestRead ? target.bytes(from, to - from) : std::nullopt;
    if (bytes) *bytes_taken_ += bytes->size();
    return bytes;
  };
  std::optional<std::string> pcs, scopes, metadata;
  if (layout.has_data_outside()) {
    const std::uint64_t fixed = field(header, at.immutable_data), changing = field(header, at.mutable_data);
    pcs = between(after(fixed, at.pcs), after(fixed, at.scopes));
    scopes = between(after(fixed, at.scopes), after(fixed, at.immutable_size));
    metadata = between(after(changing, at.relocation_size), after(changing, at.mutable_size));
  } else {
    pcs = between(after(start, at.pcs), after(start, at.dependencies));
    scopes = between(field(header, at.scopes), after(start, at.pcs));
    metadata = between(after(start, at.metadata), field(header, at.scopes));
  }
  if (!pcs || !scopes || !metadata) return false;
  debug = {.scopes = std::move(*scopes), .metadata = std::move(*metadata)};
  for (std::uint64_t row = 0; row < pcs->size(); row += layout.pc_desc.bytes) {
    const std::uint64_t offset = field<std::uint32_t>(*pcs, row + layout.pc_desc.pc);
    const auto scope = field<std::uint32_t>(*pcs, row + layout.pc_desc.scope);
    if (scope != 0 && offset <= code.size) debug.pcs.push_back({code.start + offset, scope});
  }
  return std::ranges::is_sorted(debug.pcs, {}, &DebugInfo::PcDesc::pc);
}

bool Blob::is_unchanged(Target& target, const Layout& layout) const {
  const std::uint64_t skipped = layout.block.bytes;
  const auto now =
      target.bytes(block.start, skipped + (is_nmethod() ? layout.nmethod.bytes : layout.blob.bytes));
  return now && field<std::uint8_t>(*now, layout.block.used) == 1 &&
         field(*now, skipped + layout.blob.name) == name_address_ &&
         skipped + field<std::uint32_t>(*now, skipped + layout.blob.size) == block.size &&
         (!is_nmethod() || (field<std::uint32_t>(*now, skipped + layout.nmethod.compile_id) == compile_id &&
                            field(*now, skipped + layout.nmethod.method) == method));
}

std::string_view Blob::code_at(Target& target, std::uint64_t address) {
  if (!code.holds(address)) return {};
  const std::uint64_t offset = address - code.start, first = offset - offset % kCodeChunk;
  std::string& chunk = chunks_[first];
  if (chunk.empty()) {
    const std::uint64_t size = std::min(kCodeChunk + kLongestInstruction, code.size - first);
    chunk = target.bytes(code.start + first, size).value_or("");
    *bytes_taken_ += sizeof(std::string) + chunk.size();
  }
  return chunk.empty() ? std::string_view() : std::string_view(chunk).substr(offset - first);
}

std::optional<std::uint64_t> Blob::call_before(Target& target, std::uint64_t pc) {
  const auto ends_with = [&](std::string_view opcode, std::uint64_t length) {
    return code_at(target, pc - length).starts_with(opcode);
  };
  // A far call loads r10 first.
  if (ends_with("\x41\xff\xd2", 3)) return ends_with("\x49\xba", 13) ? field(code_at(target, pc - 11), 0) : 0;
  if (ends_with("\xe8", 5))
    return pc + static_cast<std::uint64_t>(field<std::int32_t>(code_at(target, pc - 4), 0));
  const bool through_register = (field<std::uint16_t>(code_at(target, pc - 2), 0) & 0xf8ff) == 0xd0ff;
  return through_register ? std::optional<std::uint64_t>(0) : std::nullopt;
}

}  // namespace flamewright::hotspot
