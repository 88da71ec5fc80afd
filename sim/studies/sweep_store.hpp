#pragma once

#include <filesystem>
#include <nlohmann/json.hpp>

namespace collsim::studies {

struct StoredPoint {
  std::uint64_t fingerprint = 0;
  // Release 0.1.0 stored neither of these two.
  std::string build;
  std::string coordinates;  // in words
  nlohmann::json rows;
};

// The finished points of a study. Each shard appends to a file of its own in one folder, a line for
// a point, so a kill can spoil only the line being written. No line is ever changed or removed.
class SweepStore {
 public:
  SweepStore(std::filesystem::path folder, const std::string& shard);

  // The file that this shard appends to.
  [[nodiscard]] const std::filesystem::path& file() const { return file_; }
  // Makes the folder and that file. Throws an InputError if they cannot be written.
  void create() const;

  // What all shards of all builds have stored so far, each shard's in the order written.
  [[nodiscard]] std::vector<StoredPoint> read() const;
  // Any process on this machine may call this.
  void keep(const StoredPoint& point) const;

 private:
  void append(const std::string& text) const;

  std::filesystem::path folder_;
  std::filesystem::path file_;
};

}  // namespace collsim::studies
