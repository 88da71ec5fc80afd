#pragma once

#include <filesystem>
#include <nlohmann/json.hpp>

namespace collsim::studies {

struct StoredPoint {
  std::uint64_t fingerprint = 0;
  // The next two are empty in points that release 0.1.0 stored.
  std::string build;
  std::string coordinates;  // such as "system=hdr-cpu operation=bcast size=8"
  nlohmann::json rows;
};

// The finished points of a study. Each shard appends one line per point to its own file in a shared
// folder, so a killed process can corrupt only the line being written. No line is ever changed or
// removed.
class SweepStore {
 public:
  SweepStore(std::filesystem::path folder, const std::string& shard);

  // The file that this shard appends to.
  [[nodiscard]] const std::filesystem::path& file() const { return file_; }
  // Makes the folder and that file. Throws an InputError if they cannot be written.
  void create() const;

  // What all shards of all builds have stored so far, each shard's in the order written.
  [[nodiscard]] std::vector<StoredPoint> read() const;
  // Appends the point to this shard's file. Several workers on one host may call this at once.
  void keep(const StoredPoint& point) const;

 private:
  void append(const std::string& text) const;

  std::filesystem::path folder_;
  std::filesystem::path file_;
};

}  // namespace collsim::studies
