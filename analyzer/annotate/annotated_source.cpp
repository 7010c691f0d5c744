#include "analyzer/annotate/annotated_source.hpp"

namespace flamewright {

SourceListing source_of(const Annotation& annotation, const Metadata& metadata,
                        const std::vector<std::string>& source_directories) {
  LineCosts costs;
  for (const AnnotatedInstruction& instruction : annotation.instructions) {
    Cost& cost = costs[{instruction.positions.front().file, instruction.positions.front().line}];
    cost.self += instruction.cost.self;
    cost.total = instruction.line_total;
  }
  return list_source(costs, metadata, source_directories);
}

}  // namespace flamewright
