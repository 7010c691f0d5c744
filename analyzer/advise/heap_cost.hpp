#pragma once

#include <vector>

#include "analyzer/advise/rules.hpp"
#include "analyzer/query/function_table.hpp"
#include "analyzer/query/heap.hpp"

namespace flamewright {

// By the FunctionId that allocates: its share of the live bytes if they kept growing, or of the calls if the
// blocks were short-lived. Growth takes a profile with times.
std::vector<double> heap_shares(const Profile& profile, const HeapMetrics& heap,
                                const FunctionTable& functions, HeapPattern pattern);

}  // namespace flamewright
