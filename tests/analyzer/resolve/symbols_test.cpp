// Loads variants of programs/library.c into this process, and names addresses in them.
#include <dlfcn.h>
#include <fmt/format.h>
#include <gmock/gmock.h>

#include <algorithm>
#include <sstream>

#include "analyzer/resolve/elf/elf_file.hpp"
#include "analyzer/resolve/kallsyms.hpp"
#include "analyzer/resolve/symbols/debug_files.hpp"
#include "analyzer/resolve/symbols/demangle.hpp"
#include "tests/analyzer/resolve/resolver_rig.hpp"
#include "tests/support/environment.hpp"

namespace flamewright::test {
namespace {

using ::testing::HasSubstr;

constexpr std::string_view kInlinedChain = "with_inlines;outer_inline_[i];inner_inline_[i]";

class Symbols : public ::testing::Test {
 protected:
  // Runs commands in a directory that holds lib.so and other.so, then loads lib.so.
  void load_after(const std::string& commands) {
    output_of(fmt::format("cd '{}' && cp '{}' lib.so && cp '{}' other.so && {}", directory.path().string(),
                          resolve_program("libfirst.so"), resolve_program("libsecond.so"), commands));
    library.reset(::dlopen((directory / "lib.so").c_str(), RTLD_NOW));
    ASSERT_TRUE(library) << ::dlerror();
  }

  void* inside(const char* function) const {
    return reinterpret_cast<void* (*)()>(::dlsym(library.get(), function))();
  }

  std::string debug_path() const {
    const auto elf = ElfFile::parse(RegularFile::open(resolve_program("libfirst.so")));
    const std::filesystem::path path = build_id_path(directory / "debug", elf->build_id()) + ".debug";
    std::filesystem::create_directories(path.parent_path());
    return path;
  }

  ScratchDir directory;
  std::unique_ptr<void, int (*)(void*)> library{nullptr, ::dlclose};
  ResolverRig rig{{.debug_directory = directory / "debug"}};
};

TEST_F(Symbols, InlinedCallsAreFramesWithFileAndLine) {
  load_after("true");
  ASSERT_EQ(rig.name_of(inside("with_inlines")), kInlinedChain);
  const std::string path = source_dir() / "tests/analyzer/resolve/programs/library.c";
  const std::string source = read_file(path);
  std::vector<FrameId> frames;
  rig.profile->stacks().frames_of(rig.profile->row_stacks().front(), frames);
  for (const char* comment : {"// innermost line", "// middle line", "// outermost line"}) {
    const Frame& frame = rig.profile->frame(frames.back());
    EXPECT_EQ(frame.line, 1 + std::ranges::count(source.substr(0, source.find(comment)), '\n')) << comment;
    EXPECT_EQ(rig.profile->string(frame.file), path);
    frames.pop_back();
  }
}

TEST_F(Symbols, PrefersThePublicAliasAndDemangles) {
  load_after("strip --strip-debug lib.so");
  EXPECT_EQ(rig.name_of(inside("public_alias")), "public_alias");
  EXPECT_EQ(rig.name_of(inside("_ZN5shape3BoxIiE4areaEv")), "shape::Box<int>::area");
  EXPECT_EQ(rig.name_of(inside("into_hidden")), "first_hidden");
  EXPECT_EQ(rig.name_of(inside("with_inlines")), "with_inlines");
}

TEST_F(Symbols, AStrippedFunctionIsNotNamedAfterItsNeighbour) {
  load_after("strip lib.so");
  EXPECT_EQ(rig.name_of(inside("before_hidden")), "before_hidden");
  EXPECT_EQ(rig.name_of(inside("into_hidden")), "[lib.so]");
  EXPECT_THAT(rig.notes(),
              HasSubstr("missing for " + directory / "lib.so" + " (in 1 of 1 sample). Stripped files need"));
}

TEST_F(Symbols, FindsACompressedDebugFileByBuildId) {
  load_after("objcopy --only-keep-debug --compress-debug-sections lib.so " + debug_path() +
             " && strip lib.so");
  EXPECT_EQ(rig.name_of(inside("into_hidden")), "first_hidden");
  EXPECT_EQ(rig.name_of(inside("with_inlines")), kInlinedChain);
}

TEST_F(Symbols, ReadsSectionsCompressedWithZstd) {
  load_after("objcopy --compress-debug-sections=zstd lib.so");
  EXPECT_EQ(rig.name_of(inside("with_inlines")), kInlinedChain);
}

TEST_F(Symbols, FindsWhatDwzMovedToASharedFile) {
  NEEDS(std::filesystem::exists("/usr/bin/dwz"), "dwz");
  load_after("dwz -m shared.debug -M $PWD/shared.debug lib.so other.so && grep -q gnu_debugaltlink lib.so");
  EXPECT_EQ(rig.name_of(inside("with_inlines")), kInlinedChain);
}

TEST_F(Symbols, ReadsSectionsCompressedInTheOldGnuWay) {
  load_after("objcopy --compress-debug-sections=zlib-gnu lib.so");
  EXPECT_EQ(rig.name_of(inside("with_inlines")), kInlinedChain);
}

// Two units, so that the one that matters does not start the tables that they share.
std::string split_build(std::string_view compiler, std::string_view then) {
  return fmt::format(
      "echo 'int other(int x) {{ return x; }}' >other.c && rm -f *.dw? lib.so && "
      "{} -O2 -fPIC -ffunction-sections -fno-optimize-sibling-calls -w -c other.c '{}' && "
      "gcc -shared other.o library.o -o lib.so && {}",
      compiler, (source_dir() / "tests/analyzer/resolve/programs/library.c").string(), then);
}

TEST_F(Symbols, ReadsSplitDwarfFromDwoFilesAndPackages) {
  NEEDS(std::filesystem::exists("/usr/bin/llvm-dwp-19"), "llvm-19");
  for (const char* compiler : {"gcc -gsplit-dwarf -gdwarf-4", "gcc -gsplit-dwarf -gdwarf-5"}) {
    const char* pack = compiler == std::string_view("gcc -gsplit-dwarf -gdwarf-4")
                           ? "dwp -e lib.so && rm *.dwo"
                           : "llvm-dwp-19 *.dwo -o lib.so.dwp && rm *.dwo";
    for (const char* then : {"true", pack}) {
      library.reset();
      load_after(split_build(compiler, then));
      EXPECT_EQ(ResolverRig().name_of(inside("with_inlines")), kInlinedChain) << compiler << ", " << then;
    }
  }
}

TEST_F(Symbols, ReadsSplitDwarfThatStaysInTheObjectFile) {
  load_after(split_build("clang-19 -g -gsplit-dwarf=single -Dnoipa=noinline", "true"));
  EXPECT_EQ(rig.name_of(inside("with_inlines")), kInlinedChain);
}

TEST_F(Symbols, SaysThatSplitDwarfIsMissingOrOfAnotherBuild) {
  load_after(split_build("gcc -g -gsplit-dwarf", "cp other.dwo library.dwo"));
  EXPECT_EQ(rig.name_of(inside("with_inlines")), "with_inlines");
  EXPECT_THAT(rig.notes(), HasSubstr("library.dwo, was not found or is of another build"));
}

TEST_F(Symbols, FollowsADebugLinkWithOrWithoutABuildId) {
  for (const char* removal : {"", "-R .note.gnu.build-id"}) {
    library.reset();
    load_after(
        fmt::format("mkdir -p .debug && objcopy --only-keep-debug lib.so .debug/lib.dbg && "
                    "objcopy -S {} --add-gnu-debuglink=.debug/lib.dbg lib.so",
                    removal));
    EXPECT_EQ(ResolverRig().name_of(inside("with_inlines")), kInlinedChain) << removal;
    std::filesystem::copy_file(directory / "other.so", directory / ".debug/lib.dbg",
                               std::filesystem::copy_options::overwrite_existing);
    EXPECT_EQ(ResolverRig().name_of(inside("into_hidden")), "[lib.so]") << removal;
  }
}

TEST_F(Symbols, IgnoresADebugFileOfAnotherBuild) {
  load_after("cp other.so " + debug_path() + " && strip lib.so");
  EXPECT_EQ(rig.name_of(inside("into_hidden")), "[lib.so]");
}

TEST_F(Symbols, DoesNotWaitOnAFifoInPlaceOfADebugFile) {
  load_after("mkfifo " + debug_path() + " && strip lib.so");
  EXPECT_EQ(rig.name_of(inside("into_hidden")), "[lib.so]");
}

TEST_F(Symbols, ReadsMiniDebugInfo) {
  load_after(
      "objcopy --only-keep-debug lib.so mini && objcopy -S -K first_hidden mini && xz mini && "
      "objcopy -S --add-section .gnu_debugdata=mini.xz lib.so");
  EXPECT_EQ(rig.name_of(inside("into_hidden")), "first_hidden");
  EXPECT_EQ(rig.name_of(inside("before_hidden")), "before_hidden");
}

TEST_F(Symbols, KeepsTheFileOfALibraryThatIsThenReplaced) {
  load_after("true");
  rig.resolver.seed_process(::getpid());
  std::filesystem::rename(directory / "other.so", directory / "lib.so");
  EXPECT_EQ(rig.name_of(inside("into_hidden")), "first_hidden");
}

TEST_F(Symbols, NeverUsesTheReplacementOfALibrary) {
  load_after("true");
  std::filesystem::rename(directory / "other.so", directory / "lib.so");
  // Only root may open a deleted file through /proc.
  EXPECT_EQ(rig.name_of(inside("into_hidden")), ::geteuid() == 0 ? "first_hidden" : "[lib.so]");
}

TEST(Demangle, GivesNamesAsTheirSourceSpellsThem) {
  EXPECT_EQ(demangle("_ZNSt6vectorIiSaIiEE9push_backERKi"),
            "std::vector<int, std::allocator<int> >::push_back");
  EXPECT_EQ(demangle("_ZN3net4sendEv.cold"), "net::send");
  EXPECT_EQ(demangle("_ZN4core3ptr13drop_in_place17h0123456789abcdefE"), "core::ptr::drop_in_place");
  EXPECT_EQ(demangle("_ZN4core3fmt5write17h0123456789abcdefE.llvm.123"), "core::fmt::write");
  EXPECT_EQ(demangle("_RNvNtCs1234_7mycrate3foo3bar"), "mycrate::foo::bar");
  EXPECT_EQ(demangle("_Zombie"), "_Zombie");
  EXPECT_EQ(demangle("main"), "main");
}

TEST(Demangle, LeavesANameThatWouldExpandWithoutEnd) {
  std::string name = "_Z1fI1AI1BE";
  for (const char previous : std::string_view("23456789ABCDEFGHIJKLMNOPQRSTUVWXYZ")) {
    name += fmt::format("S0_IS{0}_S{0}_E", previous);
  }
  name += "Evv";
  EXPECT_EQ(demangle(name), name);
  EXPECT_THAT(demangle("_Z1fI1AI1BES0_IS2_S2_EEvv"), HasSubstr("A<A<B>, A<B> >"));
}

TEST(Kallsyms, NamesOnlyWhatAFunctionCovers) {
  Kallsyms symbols(
      std::istringstream("ffffffff81000000 T _text\nffffffff81000100 t schedule\nffffffff81000200 T _etext\n"
                         "ffffffff82000000 D jiffies\nffffffffc0001000 t ext4_read\t[ext4]\n"));
  EXPECT_EQ(symbols.find(0xffffffff810001ff)->function, "schedule");
  EXPECT_EQ(symbols.find(0xffffffffc0001010)->function, "ext4_read");
  EXPECT_EQ(symbols.find(0xffffffffc0001010)->module, "ext4");
  for (const std::uint64_t outside : {0x1000UL, 0xffffffff81000200, 0xffffffff82000001, 0xffffffffc1000000}) {
    EXPECT_FALSE(symbols.find(outside)) << outside;
  }
  EXPECT_EQ(symbols.address_of("_text"), 0xffffffff81000000);
  EXPECT_TRUE(Kallsyms(std::istringstream("0000000000000000 T _text\n")).empty());
}

TEST(Kallsyms, GivesAnAddressTheFirstOfItsNames) {
  Kallsyms symbols(std::istringstream(
      "0000000000001000 t __pfx_memcpy\n0000000000001010 T memcpy\n0000000000001010 T "
      "__memcpy\n0000000000001010 T __pi_memcpy\n"
      "0000000000001100 T __cfi___x64_sys_getpid\n0000000000001110 T __ia32_sys_getpid\n0000000000001110 T "
      "__x64_sys_getpid\n"
      "0000000000001200 T __irqentry_text_start\n0000000000001200 T asm_exc_page_fault\n"));
  for (const std::uint64_t address : {0x100f, 0x1010, 0x10ff})
    EXPECT_EQ(symbols.find(address)->function, "memcpy");
  for (const std::uint64_t address : {0x110f, 0x1110})
    EXPECT_EQ(symbols.find(address)->function, "__x64_sys_getpid");
  EXPECT_EQ(symbols.find(0x1200)->function, "asm_exc_page_fault");
}

}  // namespace
}  // namespace flamewright::test
