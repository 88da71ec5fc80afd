#include "algorithms/bcast/hpl.hpp"

#include "traces/replay/coroutine_replayer.hpp"
#include "traces/workloads/hpl_grid.hpp"

namespace collsim::replay {
namespace {

using Index = HplGrid::Index;

Bytes doubles(Index count) { return static_cast<Bytes>(count) * sizeof(double); }

Variant builtin(Operation operation, std::string_view name) {
  return builtin_algorithms().find(operation, name);
}

class HplReplayer final : public CoroutineReplayer {
 public:
  HplReplayer(const HplShape& shape, const HplOptions& options, ReplayContext context)
      : CoroutineReplayer("HPL", std::move(context), HplGrid(shape).groups()),
        shape_(shape),
        options_(options) {
    plan_panels();
    for (int rank = 0; rank < std::ssize(context_.members); ++rank) {
      // Every process of an emulation must have the same rows.
      collectives_.row_for(grid_.group(HplGrid::pivots, rank), "allreduce", exchange_.name());
      collectives_.row_for(grid_.group(HplGrid::swap, rank), "allreduce", exchange_.name());
      collectives_.row_for(grid_.group(HplGrid::swap, rank), "bcast", spread_and_roll_.name());
    }
    start_ranks();
  }

 private:
  // A panel broadcast that overlaps an update.
  struct PanelBcast {
    enum class Way : std::uint8_t { by_probes, non_blocking };
    Way way = Way::by_probes;
    Index panel = 0;
    Request awaited{};  // the parent's signal, or the whole MPI_Ibcast
    bool is_over = false;
  };

  // A panel's message has the rows below the diagonal block, that block, and the pivots.
  void plan_panels() {
    constexpr std::array patterns{"hpl_1ring",  "hpl_1ringm", "hpl_2ring",
                                  "hpl_2ringm", "hpl_long",   "hpl_longm"};
    std::optional<Variant> own;
    if (!options_.chooses_bcast)
      own = builtin(Operation::bcast, patterns.at(static_cast<std::size_t>(shape_.bcast)));
    for (Index panel = 0; panel < grid_.panels(); ++panel) {
      const Index width = grid_.width_of(panel);
      for (int row = 0; row < shape_.p; ++row) {
        const Collective call{Operation::bcast,
                              grid_.group(HplGrid::broadcast, grid_.rank_at(row, 0)),
                              doubles(width * (grid_.rows_from(panel + 1, row) + width + 1) + 1),
                              grid_.column_with(panel)};
        panels_.push_back(&collectives_.plan_for(call, own ? &*own : nullptr));
      }
    }
  }
  [[nodiscard]] const CollectivePlan& panel_plan(Index panel, int rank) const {
    return *panels_[static_cast<std::size_t>(panel * shape_.p + grid_.row_of(rank))];
  }
  const CollectivePlan& plan_for(const Collective& call) {
    const CollectivePlan*& plan = in_columns_[call];
    if (plan == nullptr)
      plan = &collectives_.plan_for(
          call, call.operation == Operation::bcast ? &spread_and_roll_ : &exchange_);
    return *plan;
  }

  [[nodiscard]] Comm comm(HplGrid::Purpose purpose, int rank) const {
    return collectives_.comm(grid_.group(purpose, rank), rank);
  }
  // HPL keeps `depth` panels factored ahead of the one that it updates the matrix with.
  Task play(int rank) override {
    const Index panels = grid_.panels();
    const Index depth = std::min<Index>(shape_.depth, panels);
    const auto columns = [&](Index first_panel, Index end) {
      return grid_.columns_in(grid_.start_of(first_panel), end, grid_.column_of(rank));
    };
    for (Index panel = 0; panel < panels; ++panel) {
      note_steps(1);
      const bool looks_ahead = depth > 0 && panel >= depth;
      for (Index pending = panel - depth; looks_ahead && pending < panel; ++pending)
        co_await update(rank, pending, columns(panel, grid_.start_of(panel + 1)), nullptr);
      if (grid_.column_of(rank) == grid_.column_with(panel)) co_await factor(rank, panel);
      if (looks_ahead) {
        co_await broadcast_and_update(rank, panel, panel - depth, columns(panel + 1, shape_.n + 1));
        continue;
      }
      co_await call(comm(HplGrid::broadcast, rank), panel_plan(panel, rank), rank);
      co_await update(rank, panel,
                      columns(panel + 1, depth > 0 ? grid_.start_of(depth) : shape_.n + 1),
                      nullptr);
    }
    for (Index pending = panels - depth; pending < panels; ++pending)
      co_await update(rank, pending, columns(panels, shape_.n + 1), nullptr);
    co_await substitute_back(rank);
  }

  Task factor(int rank, Index panel) {
    const Index width = grid_.width_of(panel);
    const int row = grid_.row_of(rank);
    const auto square = static_cast<double>(width * width);
    const double rows = static_cast<double>(grid_.rows_from(panel, row)) -
                        (row == grid_.row_with(panel) ? static_cast<double>(width) / 3 : 0);
    co_await perform(rank, computation(rows * square, options_.panel_flops));
    if (shape_.p == 1) co_return;
    const CollectivePlan& search = plan_for(
        {Operation::allreduce, grid_.group(HplGrid::pivots, rank), doubles(2 * width + 4)});
    const Comm column = comm(HplGrid::pivots, rank);
    const Task pivots = repeat(grid_.group(HplGrid::pivots, rank), rank, static_cast<int>(width),
                               [&](int /*pivot*/) { return call(column, search, rank); });
    co_await pivots;
  }

  Task broadcast_and_update(int rank, Index panel, Index oldest, Index columns) {
    const Comm row = comm(HplGrid::broadcast, rank);
    const CollectivePlan& plan = panel_plan(panel, rank);
    constexpr int first_long_bcast = 4;
    PanelBcast bcast{.panel = panel};
    runtime_.running().call_id = plan.selection.call_id;
    if (options_.is_non_blocking) {
      bcast.way = PanelBcast::Way::non_blocking;
      bcast.awaited = row.fork(std::bind_front(&Collectives::run, &collectives_), &plan, rank,
                               drivers::Recurrence::unknown);
    } else if (options_.chooses_bcast || shape_.bcast >= first_long_bcast) {
      co_await call(row, plan, rank);
      bcast.is_over = true;
    } else if (const TreeNeighbors links = ring_links(row, panel); !links.is_root()) {
      bcast.awaited = row.wait_signal(links.parent);
    }
    co_await probe(rank, &bcast);
    co_await update(rank, oldest, columns, &bcast);
    co_await finish_bcast(rank, &bcast);
  }

  [[nodiscard]] TreeNeighbors ring_links(const Comm& row, Index panel) const {
    return hpl_ring_neighbors(FromRoot(row, grid_.column_with(panel)), shape_.bcast % 2 == 1,
                              shape_.bcast >= 2);
  }

  Task probe(int rank, PanelBcast* bcast) {
    if (bcast->is_over) co_return;
    co_await perform(rank, {.kind = TraceOp::pause});
    if (bcast->awaited.operator co_await().await_ready()) co_await finish_bcast(rank, bcast);
  }

  // A signal models the header that MPI_Iprobe finds. The transfer that follows is blocking.
  Task finish_bcast(int rank, PanelBcast* bcast) {
    if (std::exchange(bcast->is_over, true)) co_return;
    if (bcast->way == PanelBcast::Way::non_blocking) {
      co_await bcast->awaited;
      co_return;
    }
    const Comm row = comm(HplGrid::broadcast, rank);
    const CollectivePlan& plan = panel_plan(bcast->panel, rank);
    const TreeNeighbors links = ring_links(row, bcast->panel);
    const Buffer data =
        call_for(plan.selection.job, row.rank(), plan.selection.variant.settings).output;
    runtime_.running().call_id = plan.selection.call_id;
    const ReplayTracer::Call opened = collectives_.open(plan, rank);
    co_await bcast->awaited;
    if (!links.is_root()) co_await row.recv(data, links.parent);
    for (const int child : links.children) {
      Request header = row.signal(child);
      co_await row.send(data, child);
      co_await header;
    }
    collectives_.close(row, plan, rank, data.bytes(), opened);
  }

  // Swaps rows and spreads U, then solves and multiplies, a block of columns between probes.
  Task update(int rank, Index panel, Index columns, PanelBcast* bcast) {
    if (columns == 0) co_return;
    const Index width = grid_.width_of(panel);
    if (shape_.p > 1) {
      const bool is_long =
          shape_.swap == HplShape::Swap::spread_and_roll ||
          (shape_.swap == HplShape::Swap::mixed && columns > shape_.swap_threshold);
      const Collective swap{is_long ? Operation::bcast : Operation::allreduce,
                            grid_.group(HplGrid::swap, rank), doubles(width * columns),
                            is_long ? grid_.row_with(panel) : 0};
      co_await call(comm(HplGrid::swap, rank), plan_for(swap), rank);
    }
    const auto per_column =
        static_cast<double>(width * (width + 2 * grid_.rows_from(panel + 1, grid_.row_of(rank))));
    while (columns > 0) {
      if (bcast != nullptr) co_await probe(rank, bcast);
      const Index piece =
          bcast == nullptr || bcast->is_over ? columns : std::min(columns, shape_.nb);
      co_await perform(rank, computation(per_column * static_cast<double>(piece), options_.flops));
      columns -= piece;
    }
  }

  // Each block of the solution goes up its grid column, and the completed sum goes left along the
  // row.
  Task substitute_back(int rank) {
    const auto n = static_cast<double>(shape_.n);
    co_await perform(rank, computation(n * n / (shape_.p * shape_.q), options_.flops));
    const Comm all = comm(HplGrid::solve, rank);
    runtime_.running().call_id = 0;
    breakdown_.open(rank, TimeBreakdown::messaging);
    for (Index hop = 2 * (grid_.panels() - 1); hop > 0; --hop) {
      const auto holder = [&](Index at) {
        return grid_.rank_at(grid_.row_with(at / 2), grid_.column_with((at + 1) / 2));
      };
      const Buffer data =
          drivers::bytes_of(detail::Region::output, doubles(shape_.nb), context_.memory);
      if (holder(hop) == holder(hop - 1)) continue;
      if (rank == holder(hop - 1)) co_await all.recv(data, holder(hop));
      if (rank != holder(hop)) continue;
      breakdown_.count_message(rank, data.bytes());
      co_await all.send(data, holder(hop - 1));
    }
    breakdown_.close(rank, TimeBreakdown::messaging);
    tracer_.add_untraced(rank, Activity::receive);
  }

  HplShape shape_;
  HplOptions options_;
  HplGrid grid_{shape_};
  Variant exchange_ = builtin(Operation::allreduce, "recursive_doubling");
  Variant spread_and_roll_ = builtin(Operation::bcast, "hpl_long");
  std::vector<const CollectivePlan*> panels_;  // for each panel, for each grid row
  std::map<Collective, const CollectivePlan*> in_columns_;
};

class Hpl final : public Workload {
 public:
  Hpl(const HplShape& shape, const HplOptions& options) : shape_(shape), options_(options) {}
  [[nodiscard]] Traits traits() const override {
    const int ranks = shape_.p * shape_.q;
    return {.ranks = ranks,
            .is_mpi = true,
            .steps = static_cast<std::uint64_t>(ranks * HplGrid(shape_).panels())};
  }
  [[nodiscard]] std::unique_ptr<Replayer> start(ReplayContext context) const override {
    return std::make_unique<HplReplayer>(shape_, options_, std::move(context));
  }

 private:
  HplShape shape_;
  HplOptions options_;
};

}  // namespace

std::unique_ptr<Workload> make_hpl(const HplShape& shape, const HplOptions& options) {
  constexpr double max_calls = 1e7;
  if (static_cast<double>(HplGrid(shape).panels()) * (shape.p + shape.q) > max_calls) {
    throw InputError("with N = {} and NB = {}, the panels times P + Q pass the limit of {:.0e}.",
                     shape.n, shape.nb, max_calls);
  }
  return std::make_unique<Hpl>(shape, options);
}

}  // namespace collsim::replay
