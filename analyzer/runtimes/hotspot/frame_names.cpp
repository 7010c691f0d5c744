#include "analyzer/runtimes/hotspot/frame_names.hpp"

namespace flamewright::hotspot {

JavaMethod* FrameNames::method(std::uint64_t address, std::int64_t now) {
  JavaMethod* found = methods_.find(address, now);
  return found != nullptr && !found->freshness.is_in_doubt(now) ? found : nullptr;
}

CodeAddress FrameNames::interpreted(JavaMethod& method, std::uint32_t bci) {
  const auto [entry, is_new] = method.interpreted.try_emplace(bci);
  if (!is_new) return entry->second;
  ++named_;
  return entry->second = code_.interpreted->intern({method.frame_at(bci)});
}

std::optional<CodeAddress> FrameNames::compiled(Blob& blob, const DebugInfo::PcDesc* place,
                                                std::int64_t now) {
  // JDK 17 keeps the code of an unloaded class for a while, with dangling pointers to its methods.
  if (blob.method == 0) return std::nullopt;
  const std::uint32_t key = place != nullptr ? place->scope : 0;
  if (const auto known = blob.names.find(key); known != blob.names.end()) return known->second;
  const auto scopes = place != nullptr ? blob.debug.scopes_at(key, layout_.version)
                                       : std::vector<DebugInfo::Scope>{{blob.method, UINT32_MAX}};
  std::vector<SourceFrame> frames;
  for (const DebugInfo::Scope& scope : scopes) {
    const JavaMethod* found = methods_.find(scope.method, now);
    if (found == nullptr) return std::nullopt;
    frames.push_back(found->frame_at(scope.bci));
  }
  // Its methods last only as long as it does.
  if (frames.empty() ||
      (!blob.is_unchanged(target_, layout_) && target_.last_failure() != ReadFailure::process_gone)) {
    return std::nullopt;
  }
  ++named_;
  return blob.names[key] = code_.compiled->intern(std::move(frames));
}

CodeAddress FrameNames::call_stub() {
  if (!call_stub_) call_stub_ = stub("call_stub");
  return *call_stub_;
}

CodeAddress FrameNames::stub(Blob& blob, std::uint64_t pc) {
  const Routine* routine = nullptr;
  if (blob.kind == BlobKind::routines || blob.kind == BlobKind::continuation) {
    if (blob.names.empty()) read_routines();
    const auto found =
        std::ranges::find_if(routines_, [&](const Routine& one) { return one.span.holds(pc); });
    if (found != routines_.end()) routine = &*found;
  }
  const auto [entry, is_new] = blob.names.try_emplace(routine != nullptr ? routine->span.start : 0);
  if (is_new) {
    const auto name = routine != nullptr ? target_.c_string(routine->name, 128) : std::nullopt;
    entry->second = stub(name && !name->empty() ? *name : blob.name);
  }
  return entry->second;
}

// A few blobs hold all the intrinsics. Only the symbol table leads to the list that names each of them.
void FrameNames::read_routines() {
  struct StubCodeDesc {
    std::uint64_t next, group, name, begin, end;
  };
  constexpr std::size_t kMostRoutines = 2048;
  constexpr std::uint64_t kLargestRoutine = 1 << 20;
  if (!routine_list_) routine_list_ = target_.symbols("_ZN12StubCodeDesc5_listE", SymbolScope::all);
  if (routine_list_->empty()) return;
  std::uint64_t next = target_.value<std::uint64_t>(routine_list_->front().span.start).value_or(0);
  if (next != 0) routines_.clear();
  for (std::size_t count = 0; next != 0 && count < kMostRoutines; ++count) {
    const auto one = target_.value<StubCodeDesc>(next);
    if (!one) break;
    if (one->end - one->begin <= kLargestRoutine)
      routines_.push_back({{one->begin, one->end - one->begin}, one->name});
    next = one->next;
  }
}

}  // namespace flamewright::hotspot
