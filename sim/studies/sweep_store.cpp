#include "sim/studies/sweep_store.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <fstream>
#include <set>

#include "models/base/errors.hpp"
#include "models/base/input_hook.hpp"
#include "models/base/text.hpp"

namespace collsim::studies {

using nlohmann::json;

namespace {

bool is_kept_row(const json& row) {
  if (!row.is_object() || std::ranges::any_of(row, &json::is_structured)) return false;
  for (const char* name : {"error", "skipped"}) {
    if (row.contains(name)) return row[name].is_string();
  }
  const auto is_count = [&](const char* name) {
    return row.contains(name) && row[name].is_number_unsigned();
  };
  return row.contains("time_us") && row["time_us"].is_number_float() &&
         std::ranges::all_of(std::array{"nodes", "switches", "cables", "adapters"}, is_count);
}

// Null if the line is corrupt, in which case its point is run again.
json kept_point_in(const std::string& line) {
  // A parsed line takes many times its size in memory. These limits allow the largest real point.
  constexpr std::size_t longest = std::size_t{32} << 20;
  constexpr std::ptrdiff_t max_values = 2'000'000;
  const auto starts_value = [](char each) { return each == '[' || each == '{' || each == ','; };
  if (line.size() > longest || std::ranges::count_if(line, starts_value) > max_values) return {};
  json point = json::parse(line, nullptr, false);
  if (!point.is_object() || !point["point"].is_number_unsigned() || !point["rows"].is_array() ||
      !std::ranges::all_of(point["rows"], is_kept_row))
    return {};
  return point;
}

std::string text_in(const json& value) { return value.is_string() ? value.get<std::string>() : ""; }

}  // namespace

SweepStore::SweepStore(std::filesystem::path folder, const std::string& shard)
    : folder_(std::move(folder)), file_(folder_ / (shard + ".jsonl")) {}

void SweepStore::create() const {
  std::error_code reported_below;
  std::filesystem::create_directories(folder_, reported_below);
  append("");
}

// A single write keeps the lines of different workers from mixing.
void SweepStore::append(const std::string& text) const {
  const int descriptor = open(file_.c_str(), O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0666);
  const bool is_written =
      descriptor >= 0 && write(descriptor, text.data(), text.size()) == std::ssize(text);
  const int cause = errno;
  if (descriptor >= 0) close(descriptor);
  if (!is_written) {
    throw InputError("cannot keep points in {}: {}. --state names another folder.",
                     in_quotes(folder_.string()), std::generic_category().message(cause));
  }
}

// The text begins with a newline, to end any earlier line that was cut off.
void SweepStore::keep(const StoredPoint& point) const {
  const nlohmann::ordered_json line{{"point", point.fingerprint},
                                    {"build", point.build},
                                    {"coordinates", point.coordinates},
                                    {"rows", point.rows}};
  append("\n" + line.dump(-1, ' ', false, json::error_handler_t::replace));
}

std::vector<StoredPoint> SweepStore::read() const {
  std::error_code error;
  std::set<std::filesystem::path> paths;
  for (const auto& entry : std::filesystem::directory_iterator(folder_, error)) {
    if (entry.path().extension() == ".jsonl") paths.insert(entry.path());
  }
  if (error && error != std::errc::no_such_file_or_directory)
    throw InputError("cannot read {}: {}.", printable(folder_.string()), error.message());
  std::vector<StoredPoint> points;
  for (const std::filesystem::path& path : paths) {
    if (path != file_) announce_input(path);
    std::ifstream file(path);
    for (std::string line; std::getline(file, line);) {
      json point = kept_point_in(line);
      if (point.is_null()) continue;
      points.push_back({point["point"].get<std::uint64_t>(), text_in(point["build"]),
                        text_in(point["coordinates"]), std::move(point["rows"])});
    }
    if (!file.eof()) {
      throw InputError("cannot read {}: {}.", printable(path.string()),
                       std::generic_category().message(errno));
    }
  }
  return points;
}

}  // namespace collsim::studies
