// Slurm's switches, blocks and rings, from any of the forms that it writes or reads them in.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace collsim {

struct SlurmRecord {
  enum Kind : std::uint8_t { switch_chip, block, ring };

  Kind kind = switch_chip;
  std::string name;
  int line = 0;
  std::vector<std::string> nodes{};
  std::vector<std::string> children{};
  std::vector<std::size_t> parents{};
};

using OnSlurmRecord = std::function<void(SlurmRecord)>;

// topology.conf, or the output of `scontrol show topology`.
void read_slurm_conf(std::string_view text, const std::string& file_name, const OnSlurmRecord& add);

// topology.yaml is a list of topologies, where collsim's own YAML graph is a map.
bool is_slurm_yaml(std::string_view text);
// Reads only the cluster's default topology.
void read_slurm_yaml(std::string_view text, const std::string& file_name, const OnSlurmRecord& add);

}  // namespace collsim
