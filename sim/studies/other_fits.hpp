// The fits that match the measurements about as well as the best one, but blame other parts.
#pragma once

#include "sim/studies/search.hpp"

namespace collsim::studies {

struct OtherFit {
  Assignments changes;  // from the best fit; the last key takes the blame, and the rest are reset

  [[nodiscard]] std::string_view blamed() const { return changes.back().first; }
  [[nodiscard]] bool resets(std::string_view key) const {
    return key != blamed() && std::ranges::count(changes, key, &Assignments::value_type::first) > 0;
  }
};

std::vector<OtherFit> other_fits_of(const Search& search);

}  // namespace collsim::studies
