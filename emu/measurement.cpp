#include "emu/measurement.hpp"

#include <algorithm>

#include "algorithms/catalogue.hpp"
#include "algorithms/check/specification.hpp"
#include "algorithms/patterns/window.hpp"
#include "emu/memory/reference.hpp"
#include "emu/overlap.hpp"
#include "models/base/errors.hpp"
#include "models/base/units.hpp"

namespace collsim::emu {
namespace {

using Clock = std::chrono::steady_clock;
using detail::Runtime;

double seconds_since(Clock::time_point start) {
  return std::chrono::duration<double>(Clock::now() - start).count();
}

double median_of(const std::vector<double>& sorted) {
  return (sorted[(sorted.size() - 1) / 2] + sorted[sorted.size() / 2]) / 2;
}

std::string bytes_of(const std::vector<double>& samples) {
  return {reinterpret_cast<const char*>(samples.data()), samples.size() * sizeof(double)};
}

// What each rank publishes after a case, followed by its time samples.
struct RankReport {
  detail::Traffic traffic;
  Mismatch mismatch;
};

// The size of `members` if the rank is not among them.
int place_in(const std::vector<WorldRank>& members, int rank) {
  if (members.empty()) return rank;
  return static_cast<int>(std::ranges::find(members, WorldRank{rank}) - members.begin());
}

class Benchmark {
 public:
  Benchmark(Session& session, const BenchmarkCase& point)
      : session_(session),
        point_(point),
        job_(point.job),
        runtime_(session.backend().runtime()),
        rank_(place_in(point.members, session.bootstrap.rank())),
        world_(runtime_.on_rank_group(
            point.members.empty()
                ? 0
                : runtime_.add_rank_group(rank_group_of(point.members, session.info.layout)),
            rank_)) {}

  // Checks the first call, and the last, which exposes state left over from earlier calls.
  CaseResult run() {
    if (is_member()) {
      session_.backend().provide(
          calls_.emplace_back(call_for(job_, rank_, point_.variant.settings)));
      while (std::cmp_less(calls_.size(), session_.setup.overlap.in_flight))
        calls_.push_back(session_.backend().duplicate(calls_.front()));
    }
    RankReport report;
    const detail::Traffic before = runtime_.traffic();
    reset_buffers();
    run_if_member(call_once());
    const auto in_flight = static_cast<std::uint64_t>(session_.setup.overlap.in_flight);
    report.traffic = {(runtime_.traffic().messages - before.messages) / in_flight,
                      (runtime_.traffic().payload_bytes - before.payload_bytes) / in_flight};
    report.mismatch = compare();

    std::vector<double> samples(static_cast<std::size_t>(warm_up()));
    reset_buffers();
    run_if_member(sample(&samples));
    const OverlapTimes overlap =
        session_.setup.overlap.computes ? measure_overlap(samples) : OverlapTimes{};
    // In place, each call overwrote its input, so the check needs a fresh call.
    if (job_.in_place) {
      reset_buffers();
      run_if_member(call_once());
    }
    if (report.mismatch.wrong == 0) report.mismatch = compare();

    const Strings reports = session_.exchange.gather(to_bytes(report) + bytes_of(samples));
    CaseResult outcome = reports.empty() ? CaseResult{} : summarize(reports, samples.size());
    outcome.measurement.overlap = overlap;
    if (session_.setup.traces_actions) outcome.measurement.actions = trace_one_call();
    return outcome;
  }

 private:
  [[nodiscard]] bool is_member() const { return rank_ < job_.ranks(); }
  [[nodiscard]] std::size_t world_rank(int member) const {
    const auto index = static_cast<std::size_t>(member);
    return point_.members.empty() ? index : static_cast<std::size_t>(point_.members[index]);
  }
  void run_if_member(Task task) {
    if (is_member()) session_.run(std::move(task));
  }
  // Collective. Returns the first member's value.
  template <class T>
  T broadcast(const T& value) {
    return from_bytes<T>(
        session_.exchange.allgather(rank_ == 0 ? to_bytes(value) : "")[world_rank(0)]);
  }

  Task call_once() { co_await start_calls(); }

  // Ranks on one host share a clock origin. Across hosts, each counts from the end of a barrier.
  std::vector<drivers::ActionRecord> trace_one_call() {
    const Clock::time_point shared_start = broadcast(Clock::now());
    session_.run(barrier_once());
    const Clock::time_point start =
        session_.ranks_on_host == job_.ranks() ? shared_start : Clock::now();
    drivers::ActionTracer action_tracer([start] { return Time(Clock::now() - start); });
    runtime_.set_trace_hook(&action_tracer);
    session_.run(call_once());
    runtime_.set_trace_hook(nullptr);
    std::string own;
    for (const drivers::ActionRecord& record : action_tracer.take()) own += to_bytes(record);
    std::vector<drivers::ActionRecord> actions;
    for (const std::string_view published : session_.exchange.gather(own)) {
      for (std::size_t at = 0; at < published.size(); at += sizeof(drivers::ActionRecord))
        actions.push_back(from_bytes<drivers::ActionRecord>(published.substr(at)));
    }
    return actions;
  }

  [[nodiscard]] Task start_calls() const {
    return calls_.size() == 1 ? point_.variant(Runtime::for_next_call(world_), calls_.front())
                              : all_in_flight();
  }

  [[nodiscard]] Task all_in_flight() const {
    Batch started;
    for (const Call& call : calls_) started.post(world_.fork(point_.variant, call));
    co_await started.drain();
  }

  // Collective: the median over the repeats of the mean over the ranks.
  double median_of_means(const std::vector<double>& samples) {
    std::vector<double> means(samples.size());
    for (const std::string_view published : session_.exchange.gather(bytes_of(samples))) {
      for (std::size_t repeat = 0; repeat < means.size(); ++repeat)
        means[repeat] +=
            from_bytes<double>(published.substr(repeat * sizeof(double))) / job_.ranks();
    }
    std::ranges::sort(means);
    return broadcast(median_of(means));
  }

  OverlapTimes measure_overlap(const std::vector<double>& alone) {
    const auto in_flight = static_cast<double>(calls_.size());
    const double seconds = median_of_means(alone) * in_flight;
    std::vector<double> exposed;
    std::vector<double> computing;
    if (!job_.in_place) reset_buffers();
    while (exposed.size() < alone.size()) {
      const OverlapTimes times =
          overlap_once(session_, barrier_once(), [this] { return call_once(); }, seconds);
      exposed.push_back((times.overall_seconds - times.compute_seconds) / in_flight);
      computing.push_back(times.compute_seconds / in_flight);
    }
    session_.run(barrier_once());
    const double compute = median_of_means(computing);
    return {compute + median_of_means(exposed), compute};
  }

  Task barrier_once() { co_await barrier(); }

  Task sample(std::vector<double>* samples) {
    const int calls = calls_in(session_.setup.timing);
    for (double& seconds : *samples) {
      co_await barrier();
      const Clock::time_point start = Clock::now();
      for (int call = 0; call < calls; ++call) co_await start_calls();
      seconds = seconds_since(start) / calls / session_.setup.overlap.in_flight /
                traits_of(job_.operation).transfers;
      session_.bootstrap.heartbeat();
    }
    co_await barrier();
  }

  [[nodiscard]] Task barrier() const {
    return use<"barrier/dissemination">()(Runtime::for_next_call(world_), {});
  }

  // Returns the number of repeats, which rank 0 sets by how long the last warm-up took.
  int warm_up() {
    constexpr double seconds_per_point = 0.1;
    std::vector<double> one(1);
    double seconds = seconds_per_point;
    for (int round = 0; round < session_.setup.warmups; ++round) {
      const Clock::time_point start = Clock::now();
      run_if_member(sample(&one));
      seconds = seconds_since(start);
    }
    if (session_.setup.repeats) return *session_.setup.repeats;
    return broadcast(static_cast<int>(std::clamp(seconds_per_point / seconds, 5.0, 1000.0)));
  }

  // Runs `use` on the buffer's bytes, or on a copy of them in host memory.
  template <class Use>
  void on_host(const Buffer& buffer, bool writes, const Use& use) {
    const Span data = session_.backend().span_of(buffer);
    if (!data.on_device()) {
      use(std::span(data.data(), data.size));
    } else {
      const Span host_copy = session_.arena().take(data.size, Space::host);
      if (!writes) session_.copy(data, host_copy);
      use(std::span(host_copy.data(), host_copy.size));
      if (writes) session_.copy(host_copy, data);
      session_.arena().give_back(host_copy);
    }
    session_.bootstrap.heartbeat();
  }

  void reset_buffers() {
    for (const Call& call : calls_) {
      on_host(call.output, true,
              [](std::span<std::byte> bytes) { std::ranges::fill(bytes, std::byte{0xee}); });
      if (!checking::has_input(job_, rank_)) continue;
      on_host(call.input, true,
              [this](std::span<std::byte> bytes) { fill_input(job_, rank_, bytes); });
    }
  }

  Mismatch compare() {
    Mismatch mismatch;
    for (auto call = calls_.begin(); call != calls_.end() && mismatch.wrong == 0; ++call) {
      on_host(call->output, false,
              [&](std::span<std::byte> bytes) { mismatch = compare_output(job_, rank_, bytes); });
    }
    return mismatch;
  }

  [[nodiscard]] CaseResult summarize(const Strings& reports, std::size_t repeats) const {
    CaseResult outcome;
    Measurement& result = outcome.measurement;
    detail::Traffic traffic;
    std::vector<double> times(repeats);
    const bool takes_mean = session_.setup.timing == Timing::mean;
    int timed_ranks = 0;
    for (int rank = 0; rank < job_.ranks(); ++rank) {
      const std::string_view published = reports[world_rank(rank)];
      const auto report = from_bytes<RankReport>(published);
      traffic = {traffic.messages + report.traffic.messages,
                 traffic.payload_bytes + report.traffic.payload_bytes};
      if (report.mismatch.wrong > 0 && result.wrong == 0) {
        outcome.fault =
            fmt::format("gives a wrong result:\n  on rank {}, {} of the output, from element {}",
                        rank, counted(report.mismatch.wrong, "element"), report.mismatch.first);
      }
      result.wrong += report.mismatch.wrong;
      if (!is_timed(job_, rank)) continue;
      ++timed_ranks;
      for (std::size_t repeat = 0; repeat < repeats; ++repeat) {
        const auto seconds =
            from_bytes<double>(published.substr(sizeof report + repeat * sizeof(double)));
        times[repeat] = takes_mean ? times[repeat] + seconds : std::max(times[repeat], seconds);
      }
    }
    std::ranges::sort(times);
    const double divisor = takes_mean ? timed_ranks : 1;
    result.median_seconds = median_of(times) / divisor;
    result.min_seconds = times.front() / divisor;
    result.max_seconds = times.back() / divisor;
    result.repeats = static_cast<int>(repeats);
    if (point_.variant.algorithm->name != FabricCollectives::name) {
      result.messages = traffic.messages;
      result.payload_bytes = traffic.payload_bytes;
    }
    return outcome;
  }

  Session& session_;
  const BenchmarkCase& point_;
  const Job& job_;
  Runtime& runtime_;
  int rank_;  // among the members
  Comm world_;
  std::vector<Call> calls_;  // in flight together
};

}  // namespace

CaseResult measure(Session& session, const BenchmarkCase& point) {
  if (point.variant.algorithm->name == FabricCollectives::name)
    session.collectives().join(session.exchange, session.progress);
  CaseResult outcome = Benchmark(session, point).run();
  session.release_memory();
  return outcome;
}

void require_room(const Session& session, const BenchmarkCase& point,
                  std::uint64_t free_host_bytes) {
  const Job& job = point.job;
  // Few algorithms take more scratch than twice the size.
  const OperationTraits& traits = traits_of(job.operation);
  const double scratch =
      traits.reduces || traits.blocked ? 2.0 * static_cast<double>(job.bytes()) : 0;
  const auto buffers_of = [&](int rank) {
    const Call call = call_for(job, rank, point.variant.settings);
    const auto [smaller, larger] = std::minmax({call.input.bytes(), call.output.bytes()});
    // Tokens and rows are staged, and relayed, in scratch.
    if (traits.routed) return 3.0 * static_cast<double>(larger + smaller);
    return static_cast<double>(larger +
                               (job.in_place || job.operation == Operation::bcast ? 0 : smaller)) +
           scratch;
  };
  const auto require = [&](int ranks, std::uint64_t free, std::string_view memory) {
    const double needed =
        session.setup.overlap.in_flight *
        (buffers_of(job.root) + (ranks - 1) * buffers_of((job.root + 1) % job.ranks()));
    if (needed <= static_cast<double>(free)) return;
    throw InputError(
        "{} of {} would take up to {:.1f} GiB of {} for {}, but {:.1f} GiB is free.\n  Use a "
        "smaller --size.",
        name_of(job.operation), format_size(job.bytes()), needed / 0x1p30, memory,
        counted(static_cast<std::size_t>(ranks), "rank"), static_cast<double>(free) / 0x1p30);
  };
  if (job.memory == Memory::gpu)
    require(session.ranks_on_gpu, session.device()->free_bytes(), "GPU memory");
  // GPU buffers are filled and checked through copies on the host.
  const int ranks_here =
      point.members.empty() ? session.ranks_on_host : std::min(session.ranks_on_host, job.ranks());
  require(ranks_here, free_host_bytes, "memory");
}

}  // namespace collsim::emu
