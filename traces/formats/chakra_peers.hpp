// Chakra's PyTorch converter writes neither comm_dst nor comm_src. The peer of a send or a receive
// is then among the arguments of the host's calls that launched it.
#pragma once

#include <unordered_map>

#include "traces/formats/chakra_records.hpp"

namespace collsim::replay {

// The peer that a host's call names, as a rank of its process group.
std::optional<std::int64_t> peer_in_call(std::string_view name, std::string_view input_values);

using ChakraNodesById = std::unordered_map<std::uint64_t, const ChakraNode*>;
// The peer named by the node itself, or else by its nearest caller.
std::optional<std::int64_t> peer_in_call_stack(const ChakraNode& node,
                                               const ChakraNodesById& nodes);

}  // namespace collsim::replay
