#pragma once

#include "analyzer/runtimes/hotspot/blob.hpp"
#include "analyzer/runtimes/hotspot/methods.hpp"
#include "analyzer/runtimes/hotspot/unread_code.hpp"
#include "analyzer/runtimes/script_code.hpp"

namespace flamewright::hotspot {

// Where the frames of one JVM are kept until they are symbolized.
struct JavaCode {
  std::shared_ptr<ScriptCode> compiled = std::make_shared<ScriptCode>(std::string(kJavaModule), Runtime::jit);
  std::shared_ptr<ScriptCode> interpreted =
      std::make_shared<ScriptCode>(std::string(kJavaModule), Runtime::script);
};

// Names frames. An empty result is one that could not be read.
class FrameNames {
 public:
  FrameNames(Target& target, const Layout& layout, const Counters& counters, JavaCode code)
      : target_(target), layout_(layout), code_(std::move(code)), methods_(target, layout, counters) {}

  // Of an interpreted frame. Null too when another may have been there at `now`.
  JavaMethod* method(std::uint64_t address, std::int64_t now);
  CodeAddress interpreted(JavaMethod& method, std::uint32_t bci);
  // Without `place`, the nmethod's own method and no line.
  std::optional<CodeAddress> compiled(Blob& blob, const DebugInfo::PcDesc* place, std::int64_t now);
  CodeAddress stub(Blob& blob, std::uint64_t pc);
  CodeAddress stub(std::string name) { return code_.compiled->intern({{std::move(name)}}); }
  bool is_call_stub(CodeAddress name) { return name.address == call_stub().address; }
  CodeAddress call_stub();
  std::size_t bytes_held() const { return methods_.bytes_held() + 32 * named_; }

 private:
  struct Routine {
    AddressSpan span;
    std::uint64_t name = 0;
  };

  void read_routines();

  Target& target_;
  const Layout& layout_;
  JavaCode code_;
  Methods methods_;
  std::size_t named_ = 0;  // places in methods
  std::optional<CodeAddress> call_stub_;
  std::optional<std::vector<TargetSymbol>> routine_list_;
  std::vector<Routine> routines_;
};

}  // namespace flamewright::hotspot
