// A stencil code: each step trades the edges of a 3-D block, computes, and may reduce.
#include <algorithm>

#include "traces/replay/program.hpp"
#include "traces/workloads/section.hpp"

namespace collsim::replay {
namespace {

using Triple = std::array<std::int64_t, 3>;
constexpr std::uint64_t directions = 27;  // with the block itself in the middle

Triple offsets_of(std::uint64_t direction) {
  const auto code = static_cast<std::int64_t>(direction);
  return {code % 3 - 1, code / 3 % 3 - 1, code / 9 - 1};
}

double volume(const Triple& sides) {
  return static_cast<double>(sides[0]) * static_cast<double>(sides[1]) *
         static_cast<double>(sides[2]);
}

class Stencil {
 public:
  Stencil(const Section& section, ReadOptions& options)
      : grid_(section.triple("grid")),
        cells_(section.triple("cells")),
        steps_(section.integer("steps", 1)),
        width_(section.integer("width", 1)),
        cell_bytes_(section.size("bytes_per_cell", sizeof(double))),
        cell_flops_(static_cast<double>(section.integer("flops_per_cell", 8, 0, INT32_MAX))),
        has_corners_(section.choice("neighbours", {"6", "26"}, 0) == 1),
        is_periodic_(section.flag("periodic", true)),
        overlaps_(section.flag("overlap", true)),
        reduced_bytes_(section.size("allreduce", sizeof(double))),
        reduces_every_(section.integer("allreduce_every", 1, 0)),
        rate_(options.flops) {
    section.require(width_ <= std::ranges::min(cells_), "width",
                    "which is more than a block's cells");
    section.require_within_limits(
        volume(grid_), volume(grid_) * static_cast<double>(steps_) * (has_corners_ ? 55 : 15),
        volume(cells_) / static_cast<double>(std::ranges::min(cells_)) *
            static_cast<double>(width_) * static_cast<double>(cell_bytes_),
        options);
  }

  [[nodiscard]] int ranks() const { return static_cast<int>(volume(grid_)); }

  [[nodiscard]] Program program_of(int rank, Graph& graph) const {
    Triple inner = cells_;
    for (std::int64_t& side : inner)
      side = overlaps_ ? std::max<std::int64_t>(side - 2 * width_, 0) : 0;
    const std::vector<TraceOp> messages = messages_of(rank);
    Program program;
    std::vector<Step> outstanding;
    for (std::int64_t step = 1; step <= steps_; ++step) {
      for (const TraceOp& message : messages) outstanding.push_back(program.start(message));
      if (volume(inner) > 0) program.then(computation(volume(inner) * cell_flops_, rate_));
      program.wait_all(outstanding);
      program.then(computation((volume(cells_) - volume(inner)) * cell_flops_, rate_));
      if (reduces_every_ > 0 && step % reduces_every_ == 0)
        program.then(program.call(graph, {Operation::allreduce, 0, reduced_bytes_}));
    }
    return program;
  }

 private:
  [[nodiscard]] std::optional<int> neighbour(std::int64_t rank, const Triple& offsets) const {
    std::int64_t found = 0;
    std::int64_t stride = 1;
    for (std::size_t axis = 0; axis < grid_.size(); stride *= grid_[axis++]) {
      const std::int64_t place = rank / stride % grid_[axis] + offsets[axis];
      if (!is_periodic_ && (place < 0 || place >= grid_[axis])) return std::nullopt;
      found += (place + grid_[axis]) % grid_[axis] * stride;
    }
    return found == rank ? std::nullopt : std::optional(static_cast<int>(found));
  }

  // The receives first. A message's tag is the direction that it travels in.
  [[nodiscard]] std::vector<TraceOp> messages_of(int rank) const {
    std::vector<TraceOp> messages;
    for (const TraceOp::Kind kind : {TraceOp::receive, TraceOp::send}) {
      for (std::uint64_t direction = 0; direction < directions; ++direction) {
        const Triple offsets =
            offsets_of(kind == TraceOp::send ? direction : directions - 1 - direction);
        const std::optional<int> peer = neighbour(rank, offsets);
        if (!peer || (!has_corners_ && std::ranges::count(offsets, 0) != 2)) continue;
        Bytes bytes = cell_bytes_;
        for (std::size_t axis = 0; axis < offsets.size(); ++axis)
          bytes *= static_cast<Bytes>(offsets[axis] == 0 ? cells_[axis] : width_);
        messages.push_back({.amount = bytes, .tag = direction, .peer = *peer, .kind = kind});
      }
    }
    return messages;
  }

  Triple grid_;
  Triple cells_;
  std::int64_t steps_;
  std::int64_t width_;
  Bytes cell_bytes_;
  double cell_flops_;
  bool has_corners_;
  bool is_periodic_;
  bool overlaps_;
  Bytes reduced_bytes_;
  std::int64_t reduces_every_;
  FlopRate rate_;
};

}  // namespace

Graph make_halo_exchange(const std::vector<YamlKey>& keys, const std::string& prefix,
                         ReadOptions& options) {
  const Section section(keys, prefix,
                        {"grid", "cells", "steps", "width", "bytes_per_cell", "flops_per_cell",
                         "neighbours", "periodic", "overlap", "allreduce", "allreduce_every"});
  const Stencil stencil(section, options);
  Graph graph;
  graph.is_mpi = true;
  graph.groups = {whole_group("all", stencil.ranks())};
  for (int rank = 0; rank < stencil.ranks(); ++rank)
    graph.ranks.push_back(stencil.program_of(rank, graph).finish(rank, {section.source()}));
  return graph;
}

}  // namespace collsim::replay
