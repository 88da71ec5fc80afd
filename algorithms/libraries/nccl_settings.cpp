#include "algorithms/libraries/nccl_settings.hpp"

#include "models/base/errors.hpp"
#include "models/base/names.hpp"

namespace collsim {

const Names& nccl_algorithm_names() {
  static const Names names{"tree",     "ring", "collnetdirect", "collnetchain", "nvls",
                           "nvlstree", "pat"};
  return names;
}

NcclList::NcclList(std::string_view text, const Names& names) {
  using enum Operation;
  constexpr std::array tuned{bcast, reduce, allgather, reduce_scatter, allreduce};
  const Names prefixes{"broadcast", "reduce", "allgather", "reducescatter", "allreduce"};
  for (bool is_first = true; std::string_view part : split(text, ';')) {
    if (trim(part).empty()) continue;
    Rule* rule = &general_;
    if (const std::size_t colon = part.find(':'); colon != std::string_view::npos) {
      rule = &by_operation_[tuned.at(reading("has an operation that", [&] {
        return parse_name(part.substr(0, colon), prefixes, "one that NCCL chooses for");
      }))];
      part.remove_prefix(colon + 1);
    } else if (!is_first) {
      throw InputError("has {} after a \";\", with no operation before it, as in allreduce:tree.",
                       in_quotes(part));
    }
    is_first = false;
    part = trim(part);
    *rule = {.forbids = part.starts_with('^')};
    for (const std::string_view item : split(part.substr(rule->forbids ? 1 : 0), ',')) {
      rule->items.set(
          reading("has an item that", [&] { return parse_name(item, names, "one of NCCL's"); }));
    }
  }
}

const NcclList::Rule& NcclList::rule_for(Operation operation) const {
  const auto found = by_operation_.find(operation);
  return found == by_operation_.end() ? general_ : found->second;
}

}  // namespace collsim
