#pragma once

#include <filesystem>
#include <nlohmann/json.hpp>
#include <unordered_map>

namespace collsim::cli {

// The finished points of a study, by fingerprint. Each shard appends to a file of its own in one
// folder, a line for a point, so a kill can spoil only the line being written.
class SweepStore {
 public:
  // Throws an InputError if the folder cannot be written.
  SweepStore(std::filesystem::path folder, const std::string& shard);

  // What all shards have kept so far.
  [[nodiscard]] std::unordered_map<std::uint64_t, nlohmann::json> read() const;
  // From any process on this machine.
  void keep(std::uint64_t fingerprint, const nlohmann::json& rows) const;

 private:
  void append(const std::string& text) const;

  std::filesystem::path folder_;
  std::filesystem::path file_;
};

}  // namespace collsim::cli
