#pragma once

#include <array>
#include <optional>

#include "models/base/errors.hpp"
#include "models/base/text.hpp"
#include "models/base/units.hpp"
#include "models/base/yaml_keys.hpp"
#include "traces/formats/readers.hpp"

namespace collsim::replay {

// The keys of one map of a workload file. Every error names the key's line.
class Section {
 public:
  // Takes the keys that begin with `prefix`. Throws an InputError for a key that is not `known`.
  Section(const std::vector<YamlKey>& keys, std::string prefix, const Names& known);

  [[nodiscard]] const YamlKey* find(std::string_view name) const;
  // A key with no default value is required.
  [[nodiscard]] std::int64_t integer(std::string_view name,
                                     std::optional<std::int64_t> default_value = std::nullopt,
                                     std::int64_t least = 1, std::int64_t most = 1 << 22) const;
  // One number serves for all three.
  [[nodiscard]] std::array<std::int64_t, 3> triple(std::string_view name) const;
  [[nodiscard]] std::size_t choice(std::string_view name, const Names& choices,
                                   std::size_t default_value) const;
  [[nodiscard]] bool flag(std::string_view name, bool default_value) const;
  [[nodiscard]] Bytes size(std::string_view name, Bytes default_value) const;
  [[nodiscard]] std::optional<Time> time(std::string_view name) const;
  // From 0% to 100%, and 0 by default.
  [[nodiscard]] double fraction(std::string_view name) const;

  // If the condition is false, throws "FILE:LINE: KEY is VALUE, `but`."
  void require(bool holds, std::string_view name, std::string_view but) const;
  // Refuses an oversized workload before it is built, and adds `operations` to the running total.
  void require_within_limits(double ranks, double operations, double largest_bytes,
                             ReadOptions& options) const;
  [[nodiscard]] std::string source() const;

 private:
  [[nodiscard]] const YamlKey& required(std::string_view name) const;

  std::string prefix_;
  std::vector<YamlKey> keys_;
};

// Workloads generated from the keys under `prefix`.
std::unique_ptr<Workload> make_training_step(const std::vector<YamlKey>& keys,
                                             const std::string& prefix, ReadOptions& options);
Graph make_halo_exchange(const std::vector<YamlKey>& keys, const std::string& prefix,
                         ReadOptions& options);

}  // namespace collsim::replay
