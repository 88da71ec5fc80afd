#pragma once

#include "models/base/text.hpp"
#include "reports/records.hpp"

namespace collsim::reports {

enum class TimeUnit : std::uint8_t { microseconds, seconds };

// Records of the same fields, in columns under their names. Empty if there are none.
std::string table_of(const std::vector<Record>& records, const Names& hidden = {},
                     TimeUnit unit = TimeUnit::microseconds);

}  // namespace collsim::reports
