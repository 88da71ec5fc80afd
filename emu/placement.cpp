#include "emu/placement.hpp"

namespace collsim::emu {

Placement::Placement(const Bootstrap& bootstrap, Exchange& exchange) : rank(bootstrap.rank()) {
  const std::string node = bootstrap.node_name();
  const std::string machine = machine_id().empty() ? node : machine_id();
  Strings masks;
  std::size_t place = 0;
  for (const std::string& packed : exchange.allgather(pack({node, machine, locality.mask()}))) {
    const Strings fields = unpack(packed);
    const auto other = static_cast<int>(node_names.size());
    node_names.push_back(fields[0]);
    if (fields[0] == node) on_node.push_back(other);
    if (other == rank) place = masks.size();
    if (fields[1] != machine) continue;
    on_machine.push_back(other);
    masks.push_back(fields[2]);
  }
  layout = layout_of(node_names);
  binding = locality.bind(masks, place);
}

std::size_t Placement::choose_device(Exchange& exchange, const std::vector<int>& ranks,
                                     const std::string& distances, Prefer prefer) const {
  const Strings all = exchange.allgather(distances);
  Strings up_to_caller;
  for (const int other : ranks) {
    if (other <= rank) up_to_caller.push_back(all[static_cast<std::size_t>(other)]);
  }
  return emu::choose_device(up_to_caller, prefer);
}

}  // namespace collsim::emu
