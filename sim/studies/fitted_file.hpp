#pragma once

#include <filesystem>

#include "sim/studies/calibration.hpp"

namespace collsim::studies {

// The text of a system file that extends the logs' system, with the evidence for each fitted value
// in its comments. Paths in it are relative to `output`, where the file will be.
std::string fitted_yaml(const LogSet& set, const Calibration& calibration,
                        const std::filesystem::path& output);

}  // namespace collsim::studies
