// What makes large jobs quick must not change their results. COLLSIM_SHORTCUT_SEEDS draws more
// jobs.
#include <random>

#include "sim/run/settling.hpp"
#include "sim/run/shortened_runs.hpp"
#include "sim/studies/explanation.hpp"
#include "tests/support/program.hpp"
#include "tests/support/simulate.hpp"

namespace collsim::test {
namespace {

// Each takes its shortcut on the smallest job.
constexpr sim::Shortcuts only_folding{
    .near_symmetry = false, .steady_state = false, .batching = false, .min_actions = 0};
constexpr sim::Shortcuts only_skipping{.folding = false, .batching = false, .min_actions = 0};
constexpr sim::Shortcuts all_shortcuts{.min_actions = 0};

// One message on the system `ideal`.
double message_us(double bytes) { return 2 + bytes / 12'500; }

sim::Prediction predict_with(sim::Point point, const sim::Shortcuts& shortcuts) {
  point.shortcuts = shortcuts;
  return sim::predict_in_process(point);
}

// The error of the time. The counts must be right in any case.
double error_of(const sim::Prediction& quick, const sim::Point& point) {
  const sim::Prediction exact = predict_with(point, sim::no_shortcuts);
  EXPECT_EQ(exact.shortcuts.in_words(), "");
  EXPECT_EQ(quick.messages, exact.messages);
  EXPECT_EQ(quick.payload_bytes, exact.payload_bytes);
  EXPECT_EQ(quick.usage.queue_pairs, exact.usage.queue_pairs);
  EXPECT_EQ(quick.usage.cache_misses, exact.usage.cache_misses);
  return std::abs(quick.seconds / exact.seconds - 1);
}

struct FoldingCase {
  std::string system;
  Words keys;
  Machine::Shape shape;
  Operation operation;
  std::string algorithm;
  int copies;
};

void expect_copies(const std::vector<FoldingCase>& cases) {
  for (const auto& [system, keys, shape, operation, algorithm, copies] : cases) {
    SCOPED_TRACE(fmt::format("{} on {} {}", algorithm, system, keys.empty() ? "" : keys.back()));
    const Rig rig(system, keys, shape);
    const sim::Point point = rig.point(builtin(operation, algorithm), 3 << 20);
    const sim::Prediction folded = predict_with(point, only_folding);
    EXPECT_EQ(folded.shortcuts.copies, copies);
    EXPECT_LT(error_of(folded, point), 1e-4);
  }
}

Words leaves_of(int hosts, int uplinks) {
  return {"fabric.topology=fat_tree", fmt::format("fabric.hosts_per_leaf={}", hosts),
          fmt::format("fabric.uplinks_per_leaf={}", uplinks)};
}

TEST(Folding, FindsRailsChannelsNodesAndLeafGroups) {
  using enum Operation;
  expect_copies(
      {{"ideal", {}, {12, 1}, allreduce, "ring", 12},
       {"hdr-cpu", leaves_of(4, 1), {12, 1}, alltoall, "pairwise", 3},
       {"hdr-cpu", leaves_of(2, 1), {6, 4}, allgather, "ring", 3},
       {"dgx-h100", {}, {5, 8}, allreduce, "nvls_tree:channels=4", 8},
       {"dgx-h100", leaves_of(2, 1), {6, 8}, alltoall, "triangular", 3 * 8},
       {"dgx-h100", {}, {4, 8}, allreduce, "channel_ring:channels=8", 4 * 8},
       // Without PXN, odd nodes are walked backwards, so the ring repeats every two nodes.
       {"dgx-h100", {"node.nvlink.pxn=false"}, {4, 8}, allreduce, "channel_ring:channels=8", 2 * 8},
       {"dgx-h100", {}, {3, 8}, allreduce, "double_binary_tree:channels=16", 8},
       // With four NICs, the GPUs of a socket are bound unequally, but the sockets are alike.
       {"dgx-h100", {"node.nics=4"}, {3, 8}, allreduce, "nvls_tree:channels=4", 2}});
}

TEST(Folding, NeedsADcInitiatorForEachPeer) {
  const Words pool{"nic.transport=dc", "nic.dc.initiators=2"};
  expect_copies({{"hdr-cpu", pool, {12, 1}, Operation::allreduce, "ring", 12},
                 {"hdr-cpu", pool, {12, 1}, Operation::alltoall, "pairwise", 1}});
}

// Ranks that start a few microseconds apart stay out of step, which slows this ring by a fifth.
TEST(Folding, KeepsABarriersSkew) {
  const std::string job =
      "sim allreduce --system hdr-cpu --set library.mpi.barrier_skew=1us --library openmpi --nodes "
      "320 --algorithm ring --size 40M";
  const double exact = results(job + " --exact").at(0).at("time_us");
  const json folded = results(job).at(0);
  EXPECT_THAT(folded.at("shortcuts").get<std::string>(), testing::StartsWith("2-fold symmetry"));
  EXPECT_NEAR(folded.at("time_us"), exact, 0.02 * exact);
}

TEST(Folding, StandsAsideWhereRanksDiffer) {
  std::vector<FoldingCase> cases;
  for (const char* key :
       {"faults.slowed=node1=25%", "faults.slowed=node1=25%@20us", "faults.slow_ranks=3=50%",
        "faults.late_ranks=3=20us", "noise.jitter=1us", "nic.context_cache.entries=4"})
    cases.push_back({"hdr-cpu", {key}, {12, 1}, Operation::alltoall, "pairwise", 1});
  cases.push_back({"hdr-cpu", leaves_of(5, 5), {12, 1}, Operation::allreduce, "ring", 1});
  cases.push_back({"ideal", {}, {12, 1}, Operation::bcast, "binomial", 1});
  expect_copies(cases);
}

TEST(Folding, TakesEqualChannelsForCopiesEvenOnAFaultyMachine) {
  constexpr sim::Shortcuts near_folding{.steady_state = false, .batching = false, .min_actions = 0};
  const Rig rig("dgx-h100", {"faults.slowed=node1=50%@100us"}, {5, 8});
  // There are eight rings, and two trees.
  for (const auto& [algorithm, copies] : {std::pair("channel_ring:channels=16", 2),
                                          {"channel_ring:channels=12", 1},
                                          {"nvls_tree:channels=8,chunk=16K", 4}}) {
    SCOPED_TRACE(algorithm);
    const sim::Point point = rig.point(builtin(Operation::allreduce, algorithm), 60 << 20);
    const sim::Prediction prediction = predict_with(point, near_folding);
    EXPECT_EQ(prediction.shortcuts.copies, copies);
    EXPECT_LT(error_of(prediction, point), 0.05);
  }
}

TEST(Shortcuts, DoNotOverlookOneElement) {
  // In the last two, some blocks are one byte past the eager limit.
  for (const auto& [shape, size] : {std::pair(Machine::Shape{20, 10}, Bytes{4} << 20),
                                    {{20, 10}, 16'000'001},
                                    {{400, 1}, Bytes{400} * 8192 + 1},
                                    {{600, 1}, Bytes{600} * 8192 + 400}}) {
    const Rig rig("hdr-cpu", {"nic.eager_limit=8KiB"}, shape);
    const sim::Point point = rig.point(builtin(Operation::allreduce, "ring"), size);
    const sim::Prediction prediction = sim::predict_in_process(point);
    EXPECT_EQ(prediction.shortcuts.copies, 1) << size;
    EXPECT_LT(error_of(prediction, point), 0.02) << size;
  }
}

// Rank 5 alone sends twice as much. The first, the middle and the last rank do not notice.
Task exchange_with_one_exception(Comm comm, Call call) {
  const auto part_of = [&](int rank) { return call.input.count() / (rank == 5 ? 1 : 2); };
  const int previous = (comm.rank() + comm.size() - 1) % comm.size();
  co_await comm.sendrecv(call.input.first(part_of(comm.rank())), (comm.rank() + 1) % comm.size(),
                         call.output.first(part_of(previous)), previous);
}

TEST(Folding, VerifiesEveryRank) {
  const Algorithm algorithm{
      .operation = Operation::allreduce, .name = "mine", .run = exchange_with_one_exception};
  const Rig rig("ideal", {}, {17, 1});
  const sim::Prediction prediction =
      predict_with(rig.point({&algorithm, {}}, 250'000), all_shortcuts);
  EXPECT_EQ(prediction.shortcuts.copies, 1);
  EXPECT_NEAR(prediction.seconds * 1e6, message_us(250'000), 1e-6);
}

TEST(SteadyState, GivesTheTextbookTimeOfARingOnAnyNumberOfRanks) {
  constexpr int ranks = 20'011;
  const Rig rig("ideal", {}, {ranks, 1});
  const sim::Prediction prediction =
      predict(rig.point(builtin(Operation::allgather, "ring"), Bytes{ranks} * 1250));
  EXPECT_EQ(prediction.shortcuts.in_words(), "20011-fold symmetry; steady state");
  EXPECT_NEAR(prediction.seconds * 1e6, (ranks - 1) * message_us(1250), 1e-3);
  EXPECT_EQ(prediction.messages, std::uint64_t{ranks} * (ranks - 1));
  EXPECT_EQ(prediction.payload_bytes, prediction.messages * 1250);
}

TEST(SteadyState, NeverSkipsPastAFault) {
  // 400 steps take 12 us each, and the other 199 take 42 us at the slowed node.
  const Rig rig("ideal", {"faults.slowed=node7=25%@4800us"}, {600, 1});
  const sim::Prediction prediction =
      predict(rig.point(builtin(Operation::allgather, "ring"), Bytes{600} * 125'000));
  EXPECT_EQ(prediction.shortcuts.in_words(), "steady state");
  EXPECT_NEAR(prediction.seconds * 1e6, 400 * 12 + 199 * 42, 42);
  EXPECT_LT(prediction.messages_simulated, prediction.messages / 2);
}

TEST(SteadyState, SkipsQueuedCallsAndTheLoopsInsideThem) {
  const Rig rig("hdr-cpu", {}, {80, 1});
  sim::Point point = rig.point(builtin(Operation::allreduce, "ring"), 1'000'003);
  point.timing = Timing::queued;
  const sim::Prediction prediction = predict_with(point, only_skipping);
  // Of the 20 calls, either kind of skip alone would leave more than seven.
  EXPECT_LT(prediction.messages_simulated, prediction.messages * 7);
  EXPECT_LT(error_of(prediction, point), 0.02);
}

// The loop shares each cable with one long message, which ends partway through.
Task loop_beside_long_message(Comm comm, Call call) {
  const int peer = 1 - comm.rank();
  Request other = comm.tagged(1).sendrecv(call.input, peer, call.output, peer);
  const Scratch scratch = comm.scratch(call.input, 250'000);
  for ([[maybe_unused]] const int step : comm.repeat(500))
    co_await comm.sendrecv(scratch.split(2)[0], peer, scratch.split(2)[1], peer);
  co_await other;
}

TEST(SteadyState, WaitsForWorkOutsideTheLoop) {
  const Algorithm algorithm{
      .operation = Operation::allreduce, .name = "mine", .run = loop_beside_long_message};
  const Rig rig("ideal", {}, {2, 1});
  const sim::Point point = rig.point({&algorithm, {}}, 12'500'000);
  const sim::Prediction prediction = predict_with(point, only_skipping);
  EXPECT_TRUE(prediction.shortcuts.steady_state);
  EXPECT_LT(error_of(prediction, point), 0.005);
}

// These flows keep a noisy pace for 200 segments, and then lock into one that is 16% slower.
TEST(SteadyState, IsNotFooledByAPaceThatChangesLate) {
  const Rig rig("hdr-cpu", leaves_of(4, 2), {.nodes = 80, .is_shuffled = true, .seed = 355});
  const sim::Point point = rig.point(builtin(Operation::bcast, "chain:segment=16K"), 24 << 20);
  EXPECT_LT(error_of(sim::predict_in_process(point), point), 0.02);
}

TEST(ShortenedRuns, PredictATreeThatDoesNotSettle) {
  const Rig rig("dgx-h100", {}, {8, 8});
  const sim::Point point = rig.point(
      builtin(Operation::allreduce, "double_binary_tree:channels=2,chunk=64K"), 256 << 20);
  const sim::Prediction prediction = predict_with(point, only_skipping);
  EXPECT_EQ(prediction.shortcuts.in_words(), "shortened runs");
  EXPECT_LT(prediction.messages_simulated, prediction.messages / 2);
  EXPECT_LT(error_of(prediction, point), 0.01);
}

TEST(ShortenedRuns, GoOnUntilTheTimeIsLinear) {
  const auto whole_time = [](auto time_of) {
    const std::optional<sim::Prediction> whole =
        sim::extrapolate(2000, std::nullopt, [&](sim::LoopLimit limit) {
          return sim::Prediction{.seconds = time_of(limit.iterations)};
        });
    return whole ? whole->seconds : -1;
  };
  EXPECT_EQ(whole_time([](int n) { return 5.0 + 2 * n; }), 4005);
  // A long fill hides the real bottleneck at first.
  EXPECT_EQ(whole_time([](int n) { return std::max(100.0 + 2 * n, 3.0 * n); }), 6000);
  EXPECT_EQ(whole_time([](int n) { return 1.0 * n * n; }), -1);
}

sim::Checkpoint checkpoint(int index, const std::vector<int>& times) {
  sim::Checkpoint result{index};
  for (const int time : times) result.times.emplace_back(time);
  return result;
}

TEST(SteadyState, TakesThePaceOfTheSlowestAndRefusesADrift) {
  const sim::Pace pace = sim::settled_pace(checkpoint(0, {0, 0}), checkpoint(4, {400, 4000}),
                                           checkpoint(12, {1200, 12'000}))
                             .value_or(sim::Pace{});
  EXPECT_EQ(pace.period, 1000);
  EXPECT_FALSE(pace.is_common);
  EXPECT_FALSE(sim::settled_pace(checkpoint(0, {0, 0}), checkpoint(4, {4000, 4000}),
                                 checkpoint(12, {12'200, 12'200})));
}

// A job with long loops or much contention, on a machine that may be tapered, shuffled or faulty.
struct JobWithShortcuts {
  explicit JobWithShortcuts(std::uint64_t seed, bool is_symmetric) : random(seed) {
    using enum Operation;
    const int hosts = any_of({2, 4});
    keys = leaves_of(hosts, any_of({hosts, hosts / 2}));
    if (any_of({false, false, true})) {
      system = any_of<std::string>({"dgx-h100", "dgx-a100"});
      shape = {is_symmetric ? 4 : any_of({5, 7, 8}), 8};
      operation = any_of({allreduce, reduce_scatter});
      algorithm = is_symmetric ? "channel_ring:channels=8" : "channel_ring:channels=16";
      if (!is_symmetric && operation == allreduce && any_of({false, true}))
        algorithm = system == "dgx-h100" ? "nvls_tree:channels=16,chunk=8K"
                                         : "double_binary_tree:channels=32,chunk=32K";
    } else {
      shape = {is_symmetric ? hosts * any_of({6, 8}) : any_of({51, 64, 80}), any_of({1, 2})};
      operation = any_of({allreduce, allgather, reduce_scatter, is_symmetric ? alltoall : bcast});
      if (operation == alltoall) algorithm = "pairwise";
      if (operation == bcast) algorithm = any_of<std::string>({"chain", "binary"}) + ":segment=16K";
    }
    size = Bytes{operation == bcast ? 8U : any_of({3U, 12U, 48U})} << 20U;
    if (algorithm.find("tree") != std::string::npos) size = Bytes{any_of({48U, 192U})} << 20U;
    shape.seed = seed;
    if (is_symmetric) return;
    shape.is_shuffled = any_of({false, true});
    if (any_of({false, false, true})) keys.emplace_back("fabric.routing=ecmp");
    if (any_of({false, true}))
      keys.push_back(fmt::format("faults.slowed=node1={}%@{}us", any_of({25, 50, 80}),
                                 any_of({0, 50, 300, 1000})));
  }

  template <class T>
  T any_of(std::initializer_list<T> choices) {
    return choices.begin()[random() % choices.size()];
  }

  std::mt19937_64 random;
  std::string system = "hdr-cpu";
  Words keys;
  Machine::Shape shape;
  Operation operation{};
  std::string algorithm = "ring";
  Bytes size = 0;
};

std::uint64_t seeds_to_draw(std::uint64_t usual) {
  const char* wanted = std::getenv("COLLSIM_SHORTCUT_SEEDS");  // NOLINT(concurrency-mt-unsafe)
  return wanted != nullptr ? std::stoull(wanted) : usual;
}

// The errors of the jobs that took a shortcut, in rising order. Many must take one.
std::vector<double> errors_on_random_jobs(bool is_symmetric, const sim::Shortcuts& shortcuts) {
  const std::uint64_t seeds = seeds_to_draw(20);
  std::vector<double> errors;
  for (std::uint64_t seed = 1; seed <= seeds; ++seed) {
    SCOPED_TRACE(seed);
    const JobWithShortcuts job(seed, is_symmetric);
    const Rig rig(job.system, job.keys, job.shape);
    const sim::Point point = rig.point(builtin(job.operation, job.algorithm), job.size);
    const sim::Prediction quick = predict_with(point, shortcuts);
    if (quick.shortcuts.in_words().empty()) continue;
    errors.push_back(error_of(quick, point));
    EXPECT_LT(errors.back(), is_symmetric ? 1e-4 : 0.05) << job.algorithm << " on " << job.system;
  }
  // Many of the jobs are below the default limits on size.
  EXPECT_GT(errors.size(), seeds / (shortcuts.min_actions == 0 ? 2 : 4));
  std::ranges::sort(errors);
  if (!errors.empty()) {
    fmt::print("{} of {} jobs took a shortcut. 95th percentile: {:.3g}%. Worst: {:.3g}%.\n",
               errors.size(), seeds, 100 * errors[errors.size() * 95 / 100], 100 * errors.back());
  }
  return errors;
}

TEST(Folding, AgreesWithTheExactRunOnRandomJobs) {
  EXPECT_THAT(errors_on_random_jobs(true, only_folding), testing::Each(testing::Lt(1e-4)));
}

TEST(Shortcuts, StayNearTheExactRunOnRandomJobs) {
  for (const sim::Shortcuts& shortcuts : {sim::Shortcuts{}, all_shortcuts}) {
    const std::vector<double> errors = errors_on_random_jobs(false, shortcuts);
    EXPECT_LT(errors.at((errors.size() - 1) * 95 / 100), 0.02);
  }
}

TEST(Shortcuts, BatchSharingOnlyOnceItGrowsCostly) {
  for (const int nodes : {12, 60}) {
    const Rig rig("hdr-cpu", leaves_of(8, 4), {.nodes = nodes, .is_shuffled = true});
    const sim::Point point = rig.point(builtin(Operation::alltoall, "linear"), 4 << 20);
    const sim::Prediction prediction = sim::predict_in_process(point);
    EXPECT_EQ(prediction.shortcuts.in_words(), nodes == 12 ? "" : "batched sharing");
    EXPECT_LT(error_of(prediction, point), 0.02);
  }
}

TEST(Shortcuts, BundleTheFlowsThatCrowdOneRoute) {
  const Rig rig("hdr-cpu", {}, {4, 12});
  sim::Point point = rig.point(builtin(Operation::alltoall, "linear"), 3 << 20);
  const sim::Prediction exact = predict_with(point, sim::no_shortcuts);
  point.solver = sim::Solver::batched;
  const sim::Prediction bundled = sim::predict_in_process(point);
  EXPECT_NEAR(bundled.seconds / exact.seconds, 1, 0.01);
  EXPECT_LT(bundled.work, exact.work / 4);
}

TEST(Shortcuts, LeaveTheExplanationWhole) {
  // 4095 steps of 2 us and 10 us.
  const json row =
      results(
          "sim allgather --system ideal --nodes 4096 --algorithm ring --size 512000000 --explain")
          .at(0);
  EXPECT_EQ(row.at("shortcuts"), "4096-fold symmetry; steady state");
  EXPECT_NEAR(row.at("latency_us").get<double>(), 4095 * 2, 0.01);
  EXPECT_NEAR(row.at("serialisation_us").get<double>(), 4095 * 10, 0.01);

  const Rig rig("ideal", {}, {4096, 1});
  const sim::Point point = rig.point(builtin(Operation::allgather, "ring"), 512'000'000);
  const sim::RunTrace trace = sim::run_traced(point);
  EXPECT_EQ(std::ranges::count(trace.link_bytes, 4095 * 125'000.0), 2 * 4096);
  EXPECT_EQ(studies::explain(point, trace).messages_on_path, 4095U);
}

TEST(Shortcuts, AreOffUnderExact) {
  const std::string job = "sim allgather --system ideal --nodes 256 --algorithm ring --size 1M";
  EXPECT_EQ(results(job).at(0).at("shortcuts"), "256-fold symmetry; steady state");
  EXPECT_EQ(results(job + " --sharing fast").at(0).at("shortcuts"), "256-fold symmetry");
  EXPECT_TRUE(results(job + " --exact").at(0).at("shortcuts").is_null());
  const Outcome both = run(job + " --exact --sharing batched");
  EXPECT_EQ(both.status, 2);
  EXPECT_THAT(both.err, says({"--exact", "exclude each other"}));
}

// The share by which `auto` is slower than the best algorithm that needs no offload.
double regret_of_auto(const std::string& job) {
  const json all = results(job + " --algorithm all");
  const auto best = std::ranges::find_if(all, [](const json& row) {
    const auto operation = static_cast<Operation>(
        std::ranges::find(operation_names(), row.at("operation").get<std::string>()) -
        operation_names().begin());
    return !builtin(operation, row.at("algorithm")).algorithm->needs;
  });
  return results(job).at(0).at("time_us").get<double>() / best->at("time_us").get<double>() - 1;
}

TEST(Auto, IsNearTheBestOnRandomJobs) {
  double sum = 0;
  double worst = 0;
  const std::uint64_t seeds = seeds_to_draw(10);
  for (std::uint64_t seed = 1; seed <= seeds; ++seed) {
    JobWithShortcuts drawn(seed, false);
    const bool has_gpus = drawn.system != "hdr-cpu";
    std::string job = fmt::format(
        "sim {} --system {}",
        drawn.any_of({"allreduce", "allgather", "alltoall", "bcast", "reduce", "reduce_scatter"}),
        drawn.system);
    job += fmt::format(" --nodes {}",
                       has_gpus ? drawn.any_of({3, 4, 5}) : drawn.any_of({5, 8, 12, 16}));
    job += fmt::format(" --ranks-per-node {}", has_gpus ? 8 : drawn.any_of({1, 1, 4}));
    job += fmt::format(" --size {}K", drawn.any_of({1, 32, 256, 2048, 16'384}));
    if (drawn.shape.is_shuffled) job += " --placement random";
    // `auto` does not know of faults.
    for (const std::string& key : drawn.keys)
      job += key.starts_with("faults") ? "" : " --set " + key;
    const double regret = regret_of_auto(job);
    EXPECT_LT(regret, 0.25) << job;
    sum += regret;
    worst = std::max(worst, regret);
  }
  EXPECT_LT(sum / static_cast<double>(seeds), 0.05);
  fmt::print("Mean: {:.3g}%. Worst: {:.3g}%.\n", 100 * sum / static_cast<double>(seeds),
             100 * worst);
}

TEST(Auto, TakesTheFastestInSimulationWhereFormulasMislead) {
  for (const std::string job :
       {"sim reduce --system hdr-cpu --nodes 7 --ranks-per-node 4 --size 256K --placement random",
        "sim alltoall --system hdr-cpu --nodes 16 --ranks-per-node 4 --size 2M",
        "sim reduce_scatter --system dgx-h100 --nodes 2 --size 2M"}) {
    SCOPED_TRACE(job);
    EXPECT_LT(regret_of_auto(job), 0.05);
    EXPECT_EQ(results(job + " --exact").at(0).at("algorithm"), results(job).at(0).at("algorithm"));
  }
}

}  // namespace
}  // namespace collsim::test
