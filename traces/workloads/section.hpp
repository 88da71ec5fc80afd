#pragma once

#include <array>
#include <optional>

#include "models/base/errors.hpp"
#include "models/base/text.hpp"
#include "models/base/units.hpp"
#include "models/base/yaml_keys.hpp"
#include "traces/formats/readers.hpp"

namespace collsim::replay {

// The keys of one map of a workload file. Every complaint names the key's line.
class Section {
 public:
  // Those that begin with `prefix`. Throws an InputError for one that is not `known`.
  Section(const std::vector<YamlKey>& keys, std::string prefix, const Names& known);

  [[nodiscard]] const YamlKey* find(std::string_view name) const;
  // Without a usual value, the key is required.
  [[nodiscard]] std::int64_t integer(std::string_view name,
                                     std::optional<std::int64_t> usual = std::nullopt,
                                     std::int64_t least = 1, std::int64_t most = 1 << 22) const;
  // One number serves for all three.
  [[nodiscard]] std::array<std::int64_t, 3> triple(std::string_view name) const;
  [[nodiscard]] std::size_t choice(std::string_view name, const Names& choices,
                                   std::size_t usual) const;
  [[nodiscard]] bool flag(std::string_view name, bool usual) const;
  [[nodiscard]] Bytes size(std::string_view name, Bytes usual) const;

  // Unless it holds, throws "FILE:LINE: KEY is VALUE, `but`."
  void require(bool holds, std::string_view name, std::string_view but) const;
  // Refuses a workload too large to hold, before it is built. Adds to the operations so far.
  void require_modest(double ranks, double operations, double largest_bytes,
                      ReadOptions& reading) const;
  [[nodiscard]] std::string source() const;

 private:
  [[nodiscard]] const YamlKey& required(std::string_view name) const;

  std::string prefix_;
  std::vector<YamlKey> keys_;
};

}  // namespace collsim::replay
