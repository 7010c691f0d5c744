#pragma once

#include "analyzer/model/builder.hpp"
#include "analyzer/resolve/code_source.hpp"

namespace flamewright {

// The profile with functions, lines and inlined calls for each address that lacks a line, as far as `sources`
// know them, and with notes on what is still missing. A frame loses nothing that it had.
// The same pass ends a recording and symbolizes a stored profile, so the two give the same result.
ProfileBuilder symbolize(const Profile& profile, const CodeSources& sources, RowDetail detail,
                         bool keep_addresses = true);

}  // namespace flamewright
