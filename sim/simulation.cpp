#include "sim/simulation.hpp"

#include <cstring>
#include <deque>

#include "algorithms/core/operations.hpp"
#include "sim/fair_sharing.hpp"
#include "sim/network.hpp"
#include "sim/platform.hpp"
#include "sim/workers.hpp"

namespace collsim::sim {
namespace {

std::unique_ptr<Sharing> make_sharing(const Point& point, Platform& platform) {
  if (point.solver == Solver::simgrid) return platform.make_stock_sharing();
  auto sharing = std::make_unique<FairSharing>(*point.machine);
  platform.on_bandwidth_change(std::bind_front(&FairSharing::set_capacity, sharing.get()));
  return sharing;
}

class Simulation {
 public:
  explicit Simulation(const Point& point)
      : point_(point),
        layout_{point.job.nodes, point.job.ranks_per_node, point.cyclic,
                point.machine->cluster().rails()},
        platform_(*point.machine),
        sharing_(make_sharing(point, platform_)),
        network_(*point.machine, layout_, point.job.memory, queue_, *sharing_) {}

  Prediction run(Progress& progress) {
    for (const LinkChange& change : point_.link_changes) {
      if (change.bandwidth.bytes_per_second < 1)
        throw InputError("a link cannot be slowed below 1 B/s.");
      queue_.schedule(link_events_.emplace_back(platform_, change), change.time);
    }
    detail::Runtime& runtime = network_.runtime();
    for (int rank = 0; rank < layout_.ranks(); ++rank) {
      runtime.spawn(WorldRank{rank}, drive(runtime.world(WorldRank{rank})));
    }
    try {
      platform_.run(std::bind_front(&Simulation::next_instant, this), [&](Time now) {
        play_instant(now);
        progress.store(runtime.traffic().messages, std::memory_order_relaxed);
      });
      network_.require_finished();
    } catch (const InputError&) {
      throw;
    } catch (const std::bad_alloc&) {
      throw;
    } catch (const std::exception& fault) {
      throw report_fault(point_.variant, point_.job, layout_, fault);
    }
    return prediction();
  }

 private:
  struct LinkEvent final : Event {
    LinkEvent(Platform& owner, LinkChange what) : platform(owner), change(what) {}
    void fire() override { platform.set_bandwidth(change.link, change.bandwidth); }
    Platform& platform;
    LinkChange change;
  };

  std::optional<Time> next_instant() {
    const std::optional<Time> event = queue_.next_time();
    const std::optional<Time> end = sharing_->next_end();
    if (event && end) return std::min(event, end);
    return event ? event : end;
  }

  void play_instant(Time now) {
    queue_.advance_to(now);
    sharing_->fire_ended(now);
    do {
      while (Event* event = queue_.take_due()) event->fire();
      network_.runtime().run();
    } while (queue_.next_time() == now);
    sharing_->settle();
  }

  // All ranks start together, as after a perfect barrier.
  Task drive(Comm world) {
    const Job& job = point_.job;
    for (int call = 0; call < point_.calls(); ++call) {
      co_await network_.compute(point_.machine->costs().launch(job.memory == Memory::gpu));
      co_await start_call(world);
    }
    if (!is_timed(job, world.rank())) co_return;
    last_finish_ = queue_.now();
    total_seconds_ += to_seconds(queue_.now());
    ++timed_ranks_;
  }

  // Apart from `drive`, so that the arguments do not stay in every rank's frame.
  [[nodiscard]] Task start_call(const Comm& world) const {
    return point_.variant.algorithm->run(
        detail::Runtime::for_next_call(world),
        call_for(point_.job, world.rank(), point_.variant.settings));
  }

  Prediction prediction() {
    const double seconds =
        point_.timing == Timing::mean ? total_seconds_ / timed_ranks_ : to_seconds(last_finish_);
    const detail::Traffic& traffic = network_.runtime().traffic();
    const auto calls = static_cast<std::uint64_t>(point_.calls());
    return {seconds / point_.calls() / traits_of(point_.job.operation).transfers,
            traffic.messages / calls, traffic.payload_bytes / calls};
  }

  const Point& point_;
  Layout layout_;
  EventQueue queue_;
  Platform platform_;
  std::unique_ptr<Sharing> sharing_;
  Network network_;
  std::deque<LinkEvent> link_events_;
  Time last_finish_{};
  double total_seconds_ = 0;
  int timed_ranks_ = 0;
};

}  // namespace

Bytes memory_needed(const Point& point) {
  constexpr Bytes per_process = Bytes{64} << 20;
  constexpr Bytes per_link = 32;
  const Bytes per_rank = point.solver == Solver::fast ? 4096 : 16384;
  const auto in_flight = static_cast<Bytes>(point.job.ranks()) *
                         static_cast<Bytes>(traits_of(point.job.operation).transfers);
  return per_process + per_rank * in_flight + per_link * point.machine->links();
}

void predict(const std::vector<Point>& points, int jobs,
             const std::function<void(std::size_t, const Prediction&)>& on_prediction,
             const std::function<void(std::uint64_t)>& on_progress) {
  const auto work = [&](std::size_t index, Progress& progress) {
    // The process ends with this point, which frees it all far sooner than destructors would.
    static auto* const simulation = new Simulation(points[index]);
    const Prediction prediction = simulation->run(progress);
    std::string bytes(sizeof prediction, '\0');
    std::memcpy(bytes.data(), &prediction, sizeof prediction);
    return bytes;
  };
  const auto on_result = [&](std::size_t index, const std::string& bytes) {
    Prediction prediction;
    std::memcpy(&prediction, bytes.data(), sizeof prediction);
    on_prediction(index, prediction);
  };
  run_in_workers({points.size(), jobs, work, on_result, on_progress});
}

}  // namespace collsim::sim
