#include "traces/logs/nccl_run.hpp"

#include <algorithm>
#include <cmath>
#include <set>

namespace collsim::logs {
namespace {

const NcclRow& fastest_row(const NcclRun& run) {
  return *std::ranges::max_element(run.rows, {}, &NcclRow::algbw);
}

// An allreduce's busbw / algbw is 2 (P - 1) / P, and both are printed with two decimals.
bool rates_fit_allreduce(const NcclRun& run, int ranks) {
  const NcclRow& row = fastest_row(run);
  const double expected = 2 * (ranks - 1.0) / ranks * row.algbw;
  return std::abs(row.busbw - expected) <= 0.02 + 0.001 * expected;
}

// size / count gives the number of blocks, since the count is that of one rank's block.
double blocks_in(const NcclRun& run) {
  const NcclRow& row = *std::ranges::max_element(run.rows, {}, &NcclRow::size);
  return row.count == 0 ? 0 : row.size / row.count / static_cast<double>(size_of(row.datatype));
}

std::optional<int> ranks_by_blocks(const NcclRun& run) {
  const double blocks = blocks_in(run);
  if (blocks <= 1 || blocks > max_ranks || blocks != std::floor(blocks)) return std::nullopt;
  return static_cast<int>(blocks);
}

// Whether busbw equals algbw. Unset if the rates have too few digits.
std::optional<bool> has_equal_rates(const NcclRun& run) {
  const NcclRow& row = fastest_row(run);
  if (row.algbw < 0.2) return std::nullopt;
  return std::abs(row.busbw - row.algbw) < 0.015;
}

// People shorten the list of ranks before they share a log. Returns the evidence of that, or "".
std::string sign_of_missing_ranks(const NcclRun& run) {
  const int listed = static_cast<int>(run.devices.size());
  const int last = run.devices.rbegin()->first;
  if (last != listed - 1) return fmt::format("one is of rank {}", last);
  if (listed < run.info_ranks)
    return fmt::format("NCCL reports {} ranks", run.info_ranks.value_or(0));
  if (const auto blocks = ranks_by_blocks(run))
    return *blocks == listed ? "" : fmt::format("size / count shows {} ranks", *blocks);
  // Of the tests on a whole vector, only allreduce has unequal rates.
  if (run.operation == Operation::allreduce ||
      (blocks_in(run) == 1 && has_equal_rates(run) == false)) {
    const NcclRow& row = fastest_row(run);
    if (!rates_fit_allreduce(run, listed))
      return fmt::format("busbw / algbw is {:.3f}, which is that of another number of ranks",
                         row.busbw / row.algbw);
    if (!rates_fit_allreduce(run, listed + 1)) return "";
  }
  return run.has_ellipsis ? "an ellipsis follows them" : "";
}

void infer_layout(const Reader& reader, const NcclRun& run, TableInfo& info) {
  const int ranks = static_cast<int>(run.devices.size());
  info.ranks = ranks_by_blocks(run) ? ranks_by_blocks(run) : run.info_ranks;
  if (ranks == 0) return;
  if (const std::string sign = sign_of_missing_ranks(run); !sign.empty()) {
    info.layout_warning =
        fmt::format("It has {}, but {}.", counted(run.devices.size(), "Rank line"), sign);
    return;
  }
  info.ranks = ranks;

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
  const auto layout = even_layout(node_of_rank);
  if (!layout)
    reader.refuse(
        info.line,
        "the {} ranks are spread unevenly over {} nodes.\n  collsim needs equally many on "
        "each node, placed in blocks or round the nodes.",
        ranks, node_of_host.size());
  info.nodes = layout->nodes;
  info.cyclic = layout->cyclic;
}

// alltoall and sendrecv differ from their look-alikes in not checking the in-place result.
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

TableInfo table_info_of(const Reader& reader, const NcclRun& run) {
  TableInfo info{.line = run.header_line, .operation = run.operation, .memory = Memory::gpu};
  infer_layout(reader, run, info);
  const NcclRow& row = *std::ranges::max_element(run.rows, {}, &NcclRow::size);
  if (row.count == 0) return info;
  const double blocks = blocks_in(run);
  if (run.operation || (info.ranks ? info.ranks : reader.hints().ranks) == 1) return info;

  info.candidates =
      blocks > 1 ? blocked_candidates(run, row) : whole_candidates(run, row, info.ranks);
  // hypercube_perf has the columns of an allgather, and equal rates.
  const bool may_be_hypercube = info.candidates.front() == Operation::allgather &&
                                row.algbw > 0.02 * blocks && has_equal_rates(run) == true;
  if (info.candidates.size() == 1 && !may_be_hypercube) info.operation = info.candidates.front();
  return info;
}

void check_layout(const Reader& reader, const NcclRun& run, const Job& job) {
  const std::string ranks = counted(static_cast<std::size_t>(job.ranks()), "rank");
  if (job.operation == Operation::allreduce && !rates_fit_allreduce(run, job.ranks()))
    reader.refuse(fastest_row(run).line, "busbw / algbw is not that of an allreduce on {}.", ranks);
  if (!run.devices.empty() && run.devices.rbegin()->first >= job.ranks())
    reader.refuse(run.header_line, "the log lists rank {}, but what follows the @ gives {}.",
                  run.devices.rbegin()->first, ranks);
}

}  // namespace collsim::logs
