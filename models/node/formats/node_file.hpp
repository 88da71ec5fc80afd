#pragma once

#include "models/node/node.hpp"

namespace collsim {

// The result of reading node.import.
struct NodeFile {
  const System& system;
  std::string name;
  Warnings& warnings;
  Node node{};
  bool has_devices = true;
  bool has_gpu_links = false;  // also true if the file says that there are none
  bool has_gpu_link_rates = true;
  bool has_pcie_rates = true;

  // `what` follows the file's name in the warning.
  void warn(std::string_view what) const;
  // Pass an unlimited rate if the file gives none. Returns the link's index.
  std::size_t add_pcie_link(Bandwidth rate);
  // Throws an InputError if the node has too many sockets, GPUs or adapters.
  void require_within_limits() const;
};

// Parallel links are summed.
template <class Key>
void add_rate(std::map<Key, Bandwidth>& rates, const Key& key, Bandwidth rate) {
  rates.try_emplace(key, Bandwidth{0}).first->second.bytes_per_second += rate.bytes_per_second;
}

void read_hwloc_xml(std::string_view text, NodeFile& file);
void read_nccl_xml(std::string_view text, NodeFile& file);
void read_nvidia_smi(std::string_view text, NodeFile& file);

}  // namespace collsim
