#include "traces/formats/otf2_collectives.hpp"

#include "models/base/errors.hpp"

namespace collsim::replay {
namespace {

Bytes largest_buffer(const Otf2Collectives::Part& part, std::size_t ranks) {
  if (traits_of(part.operation).varies || part.operation == Operation::barrier) return 0;
  if (part.operation == Operation::gather) return part.sent * ranks;
  if (part.operation == Operation::scatter) return part.received * ranks;
  return std::max(part.sent, part.received);
}

}  // namespace

void Otf2Collectives::add(int rank, std::vector<Part> parts, Program& program) {
  std::map<OTF2_CommRef, std::vector<Part>> by_communicator;
  for (Part& part : parts) by_communicator[part.communicator].push_back(std::move(part));
  for (auto& [reference, own] : by_communicator) {
    const std::vector<int>& members = archive_.communicator(reference).members;
    const auto place = std::ranges::find(members, rank);
    for (const Part& part : own) {
      if (place != members.end() && part.root < members.size() &&
          part.blocks.size() == (part.operation == Operation::alltoallv ? members.size() : 0))
        continue;
      throw InputError("{}, record {}: this {} does not fit its communicator.",
                       printable(archive_.events_file(rank)), program.step(part.step).line,
                       name_of(part.operation));
    }
    parts_[reference].resize(members.size());
    parts_[reference][static_cast<std::size_t>(place - members.begin())] = std::move(own);
  }
}

// Null if the ranks disagree on the call, which Graph::require_agreement reports.
std::shared_ptr<const detail::Counts> Otf2Collectives::counts_of(const Parts& parts,
                                                                 std::size_t call) {
  std::vector<std::uint64_t> counts;
  for (const std::vector<Part>& own : parts) {
    if (call >= own.size() || own[call].operation != parts.front()[call].operation) return nullptr;
    const Part& part = own[call];
    if (part.operation == Operation::reduce_scatter)
      has_uneven_reduce_scatter_ |= part.received * parts.size() != part.sent;
    if (part.operation == Operation::alltoallv) {
      counts.insert(counts.end(), part.blocks.begin(), part.blocks.end());
    } else if (traits_of(part.operation).varies) {
      counts.push_back(part.operation == Operation::scatterv ? part.received : part.sent);
    }
  }
  if (counts.empty()) return nullptr;
  std::shared_ptr<const detail::Counts>& shared = counts_[{parts.size(), counts}];
  if (!shared) {
    shared = std::make_shared<detail::Counts>(counts, static_cast<int>(parts.size()),
                                              counts.size() > parts.size());
  }
  return shared;
}

void Otf2Collectives::complete(Graph& graph, std::vector<Program>& programs) {
  for (const auto& [reference, parts] : parts_) {
    const Otf2Archive::Communicator& communicator = archive_.communicator(reference);
    const auto group = static_cast<std::uint32_t>(graph.groups.size());
    graph.groups.push_back({communicator.name, communicator.members});
    const std::size_t calls = std::ranges::max(parts, {}, &std::vector<Part>::size).size();
    for (std::size_t call = 0; call < calls; ++call) {
      const auto counts = counts_of(parts, call);
      for (std::size_t place = 0; place < parts.size(); ++place) {
        if (call >= parts[place].size()) continue;
        const Part& part = parts[place][call];
        Program& program = programs[static_cast<std::size_t>(communicator.members[place])];
        program.step(part.step) =
            program.call(graph,
                         {part.operation, group, largest_buffer(part, parts.size()),
                          static_cast<int>(part.root), counts},
                         program.step(part.step).line);
      }
    }
  }
}

}  // namespace collsim::replay
