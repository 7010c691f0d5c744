#pragma once

#include "analyzer/model/builder.hpp"
#include "analyzer/resolve/code_source.hpp"

namespace flamewright {

// Whether a frame at the innermost end of a stack is to be left out, as the recorder's own are.
using InnermostFilter = bool (*)(std::string_view function, std::string_view module_path);

// The profile with functions, lines and inlined calls for each address that lacks a line, as far as `sources`
// know them, and with notes on what is still missing. A frame loses nothing that it had.
// The same pass ends a recording and symbolizes a stored profile, so the two give the same result.
ProfileBuilder symbolize(const Profile& profile, const CodeSources& sources, RowDetail detail,
                         bool keep_addresses = true, InnermostFilter leaves_out = nullptr,
                         bool with_dwarf = true);

}  // namespace flamewright
