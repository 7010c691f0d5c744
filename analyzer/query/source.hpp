#pragma once

#include <map>
#include <string>
#include <vector>

#include "analyzer/query/costs.hpp"

// Where one function's cost lies: on which lines, and under which callers.
namespace flamewright {

struct SourceListing {
  std::string file;                     // as the profile names it; empty when it gives no lines
  std::map<std::uint32_t, Cost> costs;  // by line, counted from 1
  std::vector<std::string> text;        // the file's lines; empty when it can't be read
  std::vector<std::string> caveats;     // sentences: what is missing, or may not match
};

// A source file's lines, or none. It is looked for as list_source() says.
std::vector<std::string> read_source_file(const std::string& file,
                                          const std::vector<std::string>& source_directories);

// Lists the file in which the function costs most. It is looked for under each of `source_directories` by
// ever shorter endings of its path, and then where the profile says.
SourceListing list_source(FunctionId function, const WeightedStacks& stacks, const FunctionTable& functions,
                          const std::vector<std::string>& source_directories);

// The same for costs that are known already, by file and line.
using LineCosts = std::map<std::pair<std::string_view, std::uint32_t>, Cost>;
SourceListing list_source(const LineCosts& costs, const Metadata& metadata,
                          const std::vector<std::string>& source_directories);

// Adds the lines of the file's other functions.
void add_other_functions(SourceListing& listing, FunctionId listed, const WeightedStacks& stacks,
                         const FunctionTable& functions);

// For a terminal or a table: with spaces for tabs, and not overlong.
std::string displayed_source(std::string_view line);

// The heaviest of the stacks that lead to the function, or the root when there is none.
StackId heaviest_stack_of(FunctionId function, const WeightedStacks& stacks, const FunctionTable& functions);

}  // namespace flamewright
