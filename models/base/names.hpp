// How a user's spelling is matched to a name.
#pragma once

#include <optional>

#include "models/base/text.hpp"

namespace collsim {

// The position of `name` in `known`. Letter case, "_" and "-" do not matter, and the usual synonyms
// count, such as broadcast for bcast. A name that is spelled exactly wins.
std::optional<std::size_t> find_name(std::string_view name, const Names& known);

// As parse_name, for a word of another program's format, where only the letter case may differ.
std::size_t parse_keyword(std::string_view word, const Names& known, std::string_view kind);

}  // namespace collsim
