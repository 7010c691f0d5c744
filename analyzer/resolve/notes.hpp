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

}  // namespace flamewright
