// The records of one Chakra file, with only the fields that a replay uses.
#pragma once

#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "traces/replay/graph.hpp"

namespace collsim::replay {

struct ChakraNode {
  enum Type : std::uint8_t { invalid, metadata, load, store, compute, send, receive, collective };

  std::uint32_t record = 0;  // from 1, the header included
  std::uint64_t id = 0;
  Type type = invalid;
  std::vector<std::uint64_t> control_dependencies{};
  std::vector<std::uint64_t> data_dependencies{};
  std::uint64_t microseconds = 0;
  std::string input_values{};  // of a metadata node

  std::optional<std::int64_t> comm_type{};
  std::optional<std::int64_t> comm_size{};
  std::optional<std::int64_t> comm_src{};
  std::optional<std::int64_t> comm_dst{};
  std::optional<std::int64_t> comm_tag{};
  std::optional<std::int64_t> is_cpu_op{};
  std::optional<std::int64_t> num_ops{};
  std::optional<std::int64_t> stream{};
  std::optional<std::int64_t> tid{};
  std::optional<std::int64_t> named_peer{};  // by a host's call to send or receive, in its group
  std::string pg_name{};
  bool skips_a_dimension = false;  // by involved_dim
};

std::vector<ChakraNode> read_chakra_records(const Origin& origin);

// Chakra's PyTorch converter writes neither comm_dst nor comm_src, so the peer of a send or a
// receive must be found in the arguments of the host calls that launched it.

// The peer that a host's call names, as a rank of its process group.
std::optional<std::int64_t> peer_in_call(std::string_view name, std::string_view input_values);

using ChakraNodesById = std::unordered_map<std::uint64_t, const ChakraNode*>;
// The peer named by the node itself, or else by its nearest caller.
std::optional<std::int64_t> peer_in_call_stack(const ChakraNode& node,
                                               const ChakraNodesById& nodes);

}  // namespace collsim::replay
