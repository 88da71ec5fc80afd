// How NCCL is installed and set up.
#pragma once

#include <map>
#include <optional>

#include "algorithms/core/operations.hpp"
#include "models/base/key_reads.hpp"
#include "models/base/text.hpp"

namespace collsim {

// In NCCL's order.
enum class NcclAlgorithm : std::uint8_t {
  tree,
  ring,
  collnet_direct,
  collnet_chain,
  nvls,
  nvls_tree,
  pat
};
const Names& nccl_algorithm_names();

// A list as NCCL_ALGO and NCCL_PROTO take it, such as "ring,tree", "^ll" or "ring;allreduce:tree".
class NcclList {
 public:
  NcclList() = default;
  // Throws an InputError whose message follows the name of the setting.
  NcclList(std::string_view text, const Names& names);

  // `item` is an index into the names.
  [[nodiscard]] bool allows(Operation operation, auto item) const {
    const Rule& rule = rule_for(operation);
    return rule.items.test(static_cast<std::size_t>(item)) != rule.forbids;
  }
  // True if the list asks for the item by name.
  [[nodiscard]] bool asks_for(Operation operation, auto item) const {
    return allows(operation, item) && !rule_for(operation).forbids;
  }

 private:
  struct Rule {
    std::bitset<8> items{};
    bool forbids = true;
  };
  [[nodiscard]] const Rule& rule_for(Operation operation) const;

  Rule general_;
  std::map<Operation, Rule> by_operation_;
};

struct NcclSettings {
  enum class Generation : std::uint8_t { volta, ampere, hopper, blackwell };
  enum class Buffers : std::uint8_t { plain, registered, symmetric };
  struct Bounds {
    int least = 1;
    int most = max_channels;

    // NCCL cuts its list of channels, and then repeats it.
    [[nodiscard]] int apply(int count) const { return std::max(std::min(count, most), least); }
  };

  int minor_version = 27;  // of 2.x
  Generation generation = Generation::ampere;
  bool has_amd_cpu = false;
  double network_latency_us = 0;
  NcclList algorithms{};
  NcclList protocols{};
  std::optional<Protocol> protocol{};
  Bounds channels{};
  Bounds ctas{};  // unlike `channels`, these bound NVLS too
  std::uint64_t buffer_size = 4 << 20;
  std::uint64_t network_chunk = 128 << 10;
  std::uint64_t nvls_tree_chunk = 0;  // 0 for NCCL's choice
  Buffers buffers = Buffers::plain;
  bool collnet = false;
  DeferredReads keys{};  // the keys of the fields above
};

}  // namespace collsim
