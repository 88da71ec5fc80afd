#pragma once

#include "sim/studies/calibration.hpp"

namespace collsim::studies {

struct Provenance {
  std::string extends;
  std::string description;
  std::vector<std::pair<std::string, std::string>> given{};  // by --set
  std::size_t logs = 0;
  std::size_t points = 0;
};

// A system file, with what each value was fitted from in its comments.
std::string fitted_yaml(const Calibration& calibration, const Provenance& provenance);

}  // namespace collsim::studies
