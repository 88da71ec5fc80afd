#include <algorithm>

#include "models/base/text.hpp"
#include "traces/formats/chakra_records.hpp"

namespace collsim::replay {
namespace {

std::optional<std::int64_t> rank_in_word(std::string_view word) {
  const auto rank = number_in<std::int64_t>(word);
  return rank >= 0 ? rank : std::nullopt;
}

}  // namespace

std::optional<std::int64_t> peer_in_call(std::string_view name, std::string_view input_values) {
  // Such as "nccl:send 0->1" and "nccl:recv 1<-0".
  if (name.starts_with("nccl:send ") || name.starts_with("nccl:recv "))
    return rank_in_word(name.substr(name.find_last_not_of("0123456789") + 1));
  // The arguments are a Python list. These two end with the peer and the tag.
  if (name.starts_with("c10d::send") || name.starts_with("c10d::recv_")) {
    const Names values = split(input_values, ',');
    if (values.size() < 4 || name.starts_with("c10d::recv_any")) return std::nullopt;
    return rank_in_word(values[values.size() - 2]);
  }
  if (!name.starts_with("record_param_comms")) return std::nullopt;
  // Here the peer comes just before the operation's name.
  const Names values = split(input_values, ',');
  const auto operation = std::ranges::find_first_of(values, Names{"'send'", "'recv'"});
  if (operation == values.end() || operation == values.begin()) return std::nullopt;
  return rank_in_word(operation[-1]);
}

std::optional<std::int64_t> peer_in_call_stack(const ChakraNode& node,
                                               const ChakraNodesById& nodes) {
  constexpr int deepest_call = 8;  // from the kernel up to c10d; it also ends a cycle
  const ChakraNode* at = &node;
  for (int depth = 0; depth < deepest_call && !at->named_peer; ++depth) {
    if (at->control_dependencies.size() != 1) break;
    const auto caller = nodes.find(at->control_dependencies.front());
    if (caller == nodes.end()) break;
    at = caller->second;
  }
  return at->named_peer;
}

}  // namespace collsim::replay
