#pragma once

#include "analyzer/runtimes/hotspot/blob.hpp"
#include "analyzer/runtimes/hotspot/methods.hpp"
#include "analyzer/runtimes/script_code.hpp"

namespace flamewright::hotspot {

// Where the frames of one JVM are kept until they are symbolized.
struct JavaCode {
  std::shared_ptr<ScriptCode> compiled = std::make_shared<ScriptCode>("[java]", Runtime::jit);
  std::shared_ptr<ScriptCode> interpreted = std::make_shared<ScriptCode>("[java]", Runtime::script);
};

// Names frames. An empty result is one that could not be read.
class FrameNames {
 public:
  FrameNames(Target& target, const Layout& layout, JavaCode code)
      : target_(target), layout_(layout), code_(std::move(code)), methods_(target, layout) {}

  JavaMethod* method(std::uint64_t address, std::int64_t now) { return methods_.find(address, now); }
  CodeAddress interpreted(JavaMethod& method, std::uint32_t bci);
  // Without `place`, the nmethod's own method and no line.
  std::optional<CodeAddress> compiled(Blob& blob, const DebugInfo::PcDesc* place, std::int64_t now);
  CodeAddress stub(Blob& blob, std::uint64_t pc);
  CodeAddress stub(std::string name) { return code_.compiled->intern({{std::move(name)}}); }
  bool is_call_stub(CodeAddress name) { return name.address == call_stub().address; }
  CodeAddress call_stub();
  std::size_t bytes_held() const { return methods_.bytes_held(); }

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
  std::optional<CodeAddress> call_stub_;
  std::optional<std::vector<TargetSymbol>> routine_list_;
  std::vector<Routine> routines_;
};

}  // namespace flamewright::hotspot
