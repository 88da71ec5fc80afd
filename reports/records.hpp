// Results for programs to read.
#pragma once

#include "sim/plan/record.hpp"

namespace collsim::reports {

enum class Format : std::uint8_t { table, csv, json };
Format parse_format(std::string_view text);

using plan::Field;
using plan::Record;
using plan::unless_empty;
using plan::Value;

std::string csv_header(const Record& record);
std::string csv_row(const Record& record);
std::string to_csv(const std::vector<Record>& records);
std::string to_json(const std::vector<Record>& records);

}  // namespace collsim::reports
