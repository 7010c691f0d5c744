#pragma once

#include "analyzer/annotate/annotation.hpp"

namespace flamewright {

// The function's lines with the costs of their instructions, so that the two listings agree: a line's self
// includes the callees that are inlined into it. Lines that have code but no samples are listed with 0.
SourceListing source_of(const Annotation& annotation, const Metadata& metadata,
                        const std::vector<std::string>& source_directories);

}  // namespace flamewright
