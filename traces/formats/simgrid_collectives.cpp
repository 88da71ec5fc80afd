#include "traces/formats/simgrid_collectives.hpp"

#include <algorithm>

#include "models/base/errors.hpp"

namespace collsim::replay {

std::optional<Operation> SimGridCollectives::operation_of(std::string_view action) {
  const auto index =
      position_in(operation_names(), {action == "reducescatter" ? "reduce_scatter" : action});
  if (!index) return std::nullopt;
  const auto operation = static_cast<Operation>(*index);
  if (traits_of(operation).point_to_point || traits_of(operation).routed) return std::nullopt;
  return operation;
}

// As SimGrid 3.32 records them. Scan and exscan share a tag.
std::optional<Operation> SimGridCollectives::operation_of_tag(std::uint64_t tag) {
  using enum Operation;
  static const std::map<std::int32_t, Operation> operations{
      {-113, reduce},         {-224, scatter},    {-335, scatterv},  {-446, gather},
      {-557, allgather},      {-668, allgatherv}, {-779, barrier},   {-889, scan},
      {-890, reduce_scatter}, {-1001, alltoallv}, {-1113, alltoall}, {-2224, gatherv},
      {-3335, bcast},         {-4446, allreduce}};
  const auto found = operations.find(static_cast<std::int32_t>(tag));
  if (found == operations.end()) return std::nullopt;
  return found->second;
}

// A recorded line has every optional argument, so its length gives the communicator's size.
void SimGridCollectives::require_counts_for_all(Operation operation,
                                                const SimGridLine& line) const {
  std::size_t others = 4;  // beside the lists of counts
  if (operation == Operation::allgatherv) others = 3;
  if (operation == Operation::reduce_scatter) others = 2;
  const std::size_t lists = operation == Operation::alltoallv ? 2 : 1;
  const std::size_t counts = (line.left() - std::min(line.left(), others)) / lists;
  const std::size_t optional = operation == Operation::reduce_scatter ? 1 : others - lists;
  const bool is_short = line.left() + optional < others + lists * static_cast<std::size_t>(ranks_);
  if (counts == 0 || std::cmp_greater_equal(counts, ranks_) || !(is_recorded_ || is_short)) return;
  throw InputError("{} has counts for {} of the {} ranks, so it ran on a sub-communicator.{}",
                   line.action(), counts, ranks_, no_communicators);
}

SimGridCollectives::Parsed SimGridCollectives::parse(Operation operation, SimGridLine& line,
                                                     Bytes default_type) {
  ++calls_[static_cast<std::size_t>(line.rank())];
  const OperationTraits& traits = traits_of(operation);
  if (operation == Operation::barrier) return Parsed{};
  if (operation == Operation::reduce_scatter) return parse_reduce_scatter(line, default_type);
  if (traits.varies) require_counts_for_all(operation, line);
  if (operation == Operation::alltoallv) return Parsed{parse_matrix(line, default_type)};
  if (traits.varies) return Parsed{parse_counted(operation, line, default_type)};
  if (traits.blocked) return Parsed{parse_blocks(operation, line, default_type)};
  return parse_vector(operation, line, default_type);
}

SimGridCollectives::Parsed SimGridCollectives::parse_vector(Operation operation, SimGridLine& line,
                                                            Bytes default_type) const {
  Parsed parsed{{.operation = operation}};
  const std::uint64_t count = line.count();
  if (traits_of(operation).reduces) parsed.flops = line.amount("the flops");
  if (traits_of(operation).rooted) parsed.collective.root = line.root(ranks_);
  parsed.collective.bytes = bytes_in(count, line.type_size(default_type));
  return parsed;
}

// In a gather or scatter, the count for the buffer of all blocks is valid only at the root.
Collective SimGridCollectives::parse_blocks(Operation operation, SimGridLine& line,
                                            Bytes default_type) const {
  const bool is_rooted = traits_of(operation).rooted;
  // SMPI leaves out a receive count of 0, and then still writes both datatypes.
  const bool lacks_received = line.left() == (is_rooted ? 4U : 3U) && (is_recorded_ || is_rooted);
  const std::uint64_t sent_count = line.count(true);
  const std::uint64_t received_count = lacks_received ? 0 : line.count(true);
  const int root = is_rooted ? line.root(ranks_) : 0;
  std::pair own(sent_count, line.type_size(default_type));
  std::pair other(received_count, line.type_size(default_type));
  if (operation == Operation::scatter) std::swap(own, other);
  const bool is_in_place = own.first == 0 && (!is_rooted || line.rank() == root);
  const auto [count, type] = is_in_place ? other : own;
  return {.operation = operation,
          .bytes = bytes_in(static_cast<Bytes>(ranks_), bytes_in(count, type)),
          .root = root};
}

SimGridCollectives::Parsed SimGridCollectives::parse_reduce_scatter(SimGridLine& line,
                                                                    Bytes default_type) {
  const auto even = [&](Bytes block) {
    return Collective{.operation = Operation::reduce_scatter,
                      .bytes = bytes_in(static_cast<Bytes>(ranks_), block)};
  };
  // For MPI_Reduce_scatter_block, SMPI writes a 0 for each element of a block, then the datatype.
  if (line.has_only_zeros()) {
    const std::size_t count = line.left() - 1;
    line.skip(count);
    return {even(bytes_in(count, line.type_size(default_type)))};
  }
  require_counts_for_all(Operation::reduce_scatter, line);
  const std::vector<std::uint64_t> counts = line.counts(ranks_);
  const double flops = line.amount("the flops");
  const Bytes type = line.type_size(default_type);
  // The blocks of a vector that does not divide evenly differ by one element.
  const auto [least, most] = std::ranges::minmax(counts);
  if (most - least <= 1) return {even(bytes_in(most, type)), flops};

  has_uneven_reduce_scatter_ = true;
  Parsed parsed{{.operation = Operation::reduce}, flops};
  const Collective scatter{.operation = Operation::scatterv,
                           .bytes = calls_[static_cast<std::size_t>(line.rank())]};
  for (std::size_t block = 0; block < counts.size(); ++block) {
    const Bytes bytes = bytes_in(counts[block], type);
    parsed.collective.bytes = bytes_in(parsed.collective.bytes + bytes, 1);
    set_block(scatter, block, {bytes, line.rank()});
  }
  parsed.second = scatter;
  return parsed;
}

// Until `complete` runs, a v operation's `bytes` holds its sequence number among the collectives.
Collective SimGridCollectives::parse_counted(Operation operation, SimGridLine& line,
                                             Bytes default_type) {
  const bool scatters = operation == Operation::scatterv;
  std::uint64_t own = scatters ? 0 : line.count();
  const std::vector<std::uint64_t> counts = line.counts(ranks_);
  if (scatters) own = line.count();
  const auto rank = static_cast<std::size_t>(line.rank());
  const Collective call{.operation = operation,
                        .bytes = calls_[rank],
                        .root = traits_of(operation).rooted ? line.root(ranks_) : 0};
  const bool has_only_displacements =
      operation == Operation::allgatherv && line.left() == counts.size() && ranks_ != 2;
  if (has_only_displacements) line.skip(counts.size());
  Bytes own_type = line.type_size(default_type);
  Bytes other_type = line.type_size(default_type);
  if (operation == Operation::allgatherv && line.left() == counts.size()) line.skip(counts.size());
  if (scatters) std::swap(own_type, other_type);
  const bool has_all = operation == Operation::allgatherv || line.rank() == call.root;
  if (own > 0 || !has_all) set_block(call, rank, {bytes_in(own, own_type), line.rank()});
  for (std::size_t block = 0; has_all && block < counts.size(); ++block)
    set_block(call, block, {bytes_in(counts[block], other_type), line.rank()});
  return call;
}

Collective SimGridCollectives::parse_matrix(SimGridLine& line, Bytes default_type) {
  line.count();
  const std::vector<std::uint64_t> sent = line.counts(ranks_);
  line.count();
  const std::vector<std::uint64_t> received = line.counts(ranks_);
  const Bytes sent_type = line.type_size(default_type);
  const Bytes received_type = line.type_size(default_type);
  const auto rank = static_cast<std::size_t>(line.rank());
  const Collective call{.operation = Operation::alltoallv, .bytes = calls_[rank]};
  for (std::size_t peer = 0; peer < sent.size(); ++peer) {
    set_block(call, rank * sent.size() + peer, {bytes_in(sent[peer], sent_type), line.rank()});
    set_block(call, peer * sent.size() + rank,
              {bytes_in(received[peer], received_type), line.rank()});
  }
  return call;
}

void SimGridCollectives::set_block(const Collective& call, std::size_t block, BlockSize size) {
  constexpr int max_ranks_in_matrix = 4096;
  const auto ranks = static_cast<std::size_t>(ranks_);
  const bool is_matrix = call.operation == Operation::alltoallv;
  if (is_matrix && ranks_ > max_ranks_in_matrix)
    throw InputError("alltoallv has a limit of {} ranks.", max_ranks_in_matrix);
  std::vector<BlockSize>& sizes = block_sizes_[{call.bytes, call.operation}];
  sizes.resize(is_matrix ? ranks * ranks : ranks);
  const BlockSize earlier = std::exchange(sizes[block], size);
  if (earlier.rank < 0 || earlier.bytes == size.bytes) return;
  throw InputError(
      "ranks {} and {} disagree on this {}: the block {} has {} B for one and {} B for the other.",
      earlier.rank, size.rank, name_of(call.operation),
      is_matrix ? fmt::format("from rank {} to rank {}", block / ranks, block % ranks)
                : fmt::format("of rank {}", block),
      earlier.bytes, size.bytes);
}

void SimGridCollectives::complete(Graph& graph) const {
  for (Collective& call : graph.collectives) {
    if (!traits_of(call.operation).varies) continue;
    std::vector<std::uint64_t> counts;
    for (const BlockSize& size : block_sizes_.at({call.bytes, call.operation}))
      counts.push_back(size.bytes);
    call.counts =
        std::make_shared<detail::Counts>(counts, ranks_, call.operation == Operation::alltoallv);
  }
}

}  // namespace collsim::replay
