#include "traces/logs/nccl_run.hpp"

#include <algorithm>
#include <cmath>
#include <set>

namespace collsim::logs {
namespace {

void state_layout(const Reader& reader, const NcclRun& run, Stated& stated) {
  const int ranks = static_cast<int>(run.devices.size());
  stated.ranks = run.info_ranks;
  if (ranks == 0 || run.devices.rbegin()->first != ranks - 1 || ranks < run.info_ranks) return;
  stated.ranks = ranks;

  std::map<std::string_view, int> node_of_host;
  std::set<std::pair<std::string_view, std::string_view>> seen;
  std::vector<int> node_of_rank;
  for (const auto& [rank, device] : run.devices) {
    // Containers may all have one name, which shows as a GPU used twice.
    if (device.host.empty() ||
        (!device.gpu.empty() && !seen.emplace(device.host, device.gpu).second))
      return;
    const int next = static_cast<int>(node_of_host.size());
    node_of_rank.push_back(node_of_host.emplace(device.host, next).first->second);
  }
  const int nodes = static_cast<int>(node_of_host.size());
  bool is_block = ranks % nodes == 0;
  bool is_cyclic = is_block;
  for (int rank = 0; const int node : node_of_rank) {
    is_block = is_block && node == rank / (ranks / nodes);
    is_cyclic = is_cyclic && node == rank % nodes;
    ++rank;
  }
  if (!is_block && !is_cyclic)
    reader.refuse(
        stated.line,
        "the {} ranks are spread unevenly over {} nodes.\n  collsim needs equally many on "
        "each node, placed in blocks or round the nodes.",
        ranks, nodes);
  stated.nodes = nodes;
  stated.cyclic = !is_block;
}

// Unknown where the rates have too few digits.
std::optional<bool> has_equal_rates(const NcclRun& run) {
  const NcclRow& row = *std::ranges::max_element(run.rows, {}, &NcclRow::algbw);
  if (row.algbw < 0.2) return std::nullopt;
  return std::abs(row.busbw - row.algbw) < 0.015;
}

// Of the tests that are otherwise alike, alltoall and sendrecv do not check their in-place result.
std::vector<Operation> by_checks(const NcclRow& row, Operation checked, Operation unchecked) {
  if (!row.is_checked) return {checked, unchecked};
  return {row.is_checked_in_place ? checked : unchecked};
}

std::vector<Operation> blocked_candidates(const NcclRun& run, const NcclRow& row) {
  using enum Operation;
  if (row.root) return {gather, scatter};
  if (row.op) return {reduce_scatter};
  // Before the columns were unified, only alltoall had a blank redop.
  if (!run.has_column("#wrong")) return {run.has_column("redop") ? alltoall : allgather};
  return by_checks(row, allgather, alltoall);
}

std::vector<Operation> whole_candidates(const NcclRun& run, const NcclRow& row,
                                        std::optional<int> ranks) {
  using enum Operation;
  if (row.root) return {row.op ? reduce : bcast};
  if (!row.op) return {sendrecv};
  const auto is_equal = has_equal_rates(run);
  if (!run.has_column("#wrong") || is_equal == false) return {allreduce};
  if (is_equal == true && ranks > 2) return {sendrecv};
  return by_checks(row, allreduce, sendrecv);
}

}  // namespace

bool NcclRun::has_column(std::string_view name) const {
  return std::ranges::count(columns, name) > 0;
}

Stated stated_by(const Reader& reader, const NcclRun& run) {
  Stated stated{.line = run.header_line, .operation = run.operation, .memory = Memory::gpu};
  state_layout(reader, run, stated);
  const NcclRow& row = *std::ranges::max_element(run.rows, {}, &NcclRow::size);
  if (row.count == 0) return stated;
  // Where there is a block for each rank, the count is that of one block.
  const double blocks = row.size / row.count / static_cast<double>(size_of(row.datatype));
  if (!stated.ranks && blocks > 1 && blocks <= most_ranks && blocks == std::floor(blocks))
    stated.ranks = static_cast<int>(blocks);
  if (run.operation || (stated.ranks ? stated.ranks : reader.hints().ranks) == 1) return stated;

  stated.candidates =
      blocks > 1 ? blocked_candidates(run, row) : whole_candidates(run, row, stated.ranks);
  // hypercube_perf has the columns of an allgather, and equal rates.
  const bool may_be_hypercube = stated.candidates.front() == Operation::allgather &&
                                row.algbw > 0.02 * blocks && has_equal_rates(run) == true;
  if (stated.candidates.size() == 1 && !may_be_hypercube)
    stated.operation = stated.candidates.front();
  return stated;
}

}  // namespace collsim::logs
