// Results for programs to read.
#pragma once

#include "sim/plan/record.hpp"

namespace collsim::cli {

enum class Format : std::uint8_t { table, csv, json };
Format parse_format(std::string_view text);

using plan::Field;
using plan::Record;
using plan::unless_empty;
using plan::Value;

std::string to_csv(const std::vector<Record>& records);
std::string to_json(const std::vector<Record>& records);

// CSV is written as it comes, and JSON by `finish`. With Format::table it writes nothing.
class RecordWriter {
 public:
  explicit RecordWriter(Format format) : format_(format) {}
  void add(const Record& record);
  void finish() const;
  [[nodiscard]] const std::vector<Record>& records() const { return records_; }

 private:
  Format format_;
  std::vector<Record> records_;
};

}  // namespace collsim::cli
