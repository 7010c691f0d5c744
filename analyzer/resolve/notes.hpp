#pragma once

#include <vector>

#include "analyzer/model/profile.hpp"
#include "analyzer/resolve/code_source.hpp"

// Notes on the modules in which unwinding or symbolization fell short, the largest first, with remedies.
namespace flamewright {

void add_unwinding_notes(const Profile& profile, const CodeSources& sources, std::vector<Note>& notes);

// Replaces the notes of an earlier symbolization of the same modules. `unsymbolized` is by frame.
void update_symbol_notes(const Profile& profile, const CodeSources& sources,
                         const std::vector<bool>& unsymbolized, std::vector<Note>& notes);

// One for each of UserStack::caveats that is more than rare, given its count of samples.
void add_runtime_notes(const std::map<std::string, std::int64_t>& caveats, std::int64_t samples,
                       std::vector<Note>& notes);

}  // namespace flamewright
