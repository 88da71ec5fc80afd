#include "cli/sweep_store.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <fstream>

#include "models/units/errors.hpp"
#include "models/units/text.hpp"

namespace collsim::cli {

using nlohmann::json;

SweepStore::SweepStore(std::filesystem::path folder, const std::string& shard)
    : folder_(std::move(folder)), file_(folder_ / (shard + ".jsonl")) {
  std::error_code reported_below;
  std::filesystem::create_directories(folder_, reported_below);
  append("");
}

// In one write, so that the lines of workers never mix.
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

// It begins with a newline, to end any line that was cut off.
void SweepStore::keep(std::uint64_t fingerprint, const json& rows) const {
  append("\n" + json{{"point", fingerprint}, {"rows", rows}}.dump(-1, ' ', false,
                                                                  json::error_handler_t::replace));
}

std::unordered_map<std::uint64_t, json> SweepStore::read() const {
  std::unordered_map<std::uint64_t, json> kept;
  for (const auto& entry : std::filesystem::directory_iterator(folder_)) {
    if (entry.path().extension() != ".jsonl") continue;
    std::ifstream file(entry.path());
    for (std::string line; std::getline(file, line);) {
      json point = json::parse(line, nullptr, false);
      if (point.is_object() && point["point"].is_number_unsigned() && point["rows"].is_array())
        kept[point["point"]] = std::move(point["rows"]);
    }
  }
  return kept;
}

}  // namespace collsim::cli
