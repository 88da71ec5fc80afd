// The conformance suite and every algorithm, for real, on each path that data can take.
#include <sys/wait.h>

#include "algorithms/check/symbolic_run.hpp"
#include "algorithms/patterns/ring.hpp"
#include "algorithms/patterns/window.hpp"
#include "tests/support/conformance.hpp"
#include "tests/support/emulate.hpp"
#include "tests/support/soft_gpu.hpp"

namespace collsim::test {
namespace {

// Probes in a child process, as a process that has started CUDA cannot fork ranks that use it.
bool has_cuda_gpu() {
  const pid_t child = fork();
  if (child == 0) _exit(refusal([] { emu::open_cuda(); }).starts_with("--memory gpu") ? 1 : 0);
  int status = 1;
  waitpid(child, &status, 0);
  return status == 0;
}

struct Path {
  std::string name;
  std::string provider;
  emu::ProviderRestrictions restrictions{};
  std::optional<SoftGpu> soft_gpu{};
  bool cuda = false;
  bool always_stage = false;
  std::string gpu_path{};  // a pattern, for two nodes of two ranks
};

class Transport : public testing::TestWithParam<Path> {
 protected:
  void SetUp() override {
    if (GetParam().cuda && !has_cuda_gpu()) GTEST_SKIP() << "there is no CUDA GPU";
  }

  static emu::Setup setup_for(int ranks, int ranks_per_node) {
    const Path& path = GetParam();
    emu::Setup setup = quick_setup(ranks, path.provider);
    setup.ranks_per_node = ranks_per_node;
    setup.restrictions = path.restrictions;
    setup.always_stage = path.always_stage;
    setup.staging_chunk = 40'000;
    if (path.soft_gpu) setup.open_device = [kind = *path.soft_gpu] { return open_soft_gpu(kind); };
    if (path.cuda) setup.open_device = emu::open_cuda;
    return setup;
  }
};

TEST_P(Transport, PassesTheConformanceSuite) {
  std::vector<emu::BenchmarkCase> points;
  for (const Algorithm& program : conformance_programs()) {
    for (const std::uint64_t count : {0U, 1U, 1001U, 300'007U})
      points.push_back(point_of(Variant::of(program), count));
  }
  for (const Layout& layout : {Layout{1, 1}, Layout{2, 2}}) {
    const Emulated run = emulate_all(setup_for(layout.ranks(), layout.ranks_per_node), points);
    if (layout.nodes == 2) {
      EXPECT_THAT(run.gpu_path, testing::MatchesRegex(GetParam().gpu_path));
    }
    for (std::size_t index = 0; index < points.size(); ++index) {
      Job job = points[index].job;
      job.nodes = layout.nodes;
      job.ranks_per_node = layout.ranks_per_node;
      const auto traffic = checking::run_symbolically(points[index].variant, job, layout).traffic;
      EXPECT_EQ(run.measurements.at(index).messages, traffic.messages)
          << points[index].variant.title();
      EXPECT_EQ(run.measurements.at(index).payload_bytes, traffic.payload_bytes);
    }
  }
}

TEST_P(Transport, RunsEveryAlgorithmInPlaceAndNot) {
  std::vector<emu::BenchmarkCase> points;
  // Each path runs half of the algorithms in place, and paths differ in which half.
  std::size_t turn = GetParam().name.size();
  for (const Algorithm* algorithm : every_builtin()) {
    emu::BenchmarkCase point = point_of(variants_of(*algorithm).back(), 20'011);
    point.job.root = 4;
    point.job.in_place = traits_of(algorithm->operation).has_in_place && ++turn % 2 == 0;
    if (point.variant.refusal({.operation = algorithm->operation, .nodes = 2, .ranks_per_node = 3})
            .empty())
      points.push_back(point);
  }
  EXPECT_THAT(emulate_all(setup_for(6, 3), points).measurements,
              testing::Each(testing::Field(&emu::Measurement::wrong, 0)));
}

TEST_P(Transport, ReducesEveryDatatypeWithEveryOperator) {
  std::vector<emu::BenchmarkCase> points;
  for (std::size_t datatype = 0; datatype < datatype_names().size(); ++datatype) {
    for (std::size_t op = 0; op < op_names().size(); ++op) {
      points.push_back(point_of(builtin(Operation::allreduce, "ring"), 1003));
      points.back().job.datatype = static_cast<Datatype>(datatype);
      points.back().job.op = static_cast<Op>(op);
    }
  }
  EXPECT_THAT(emulate_all(setup_for(3, 3), points).measurements,
              testing::Each(testing::Field(&emu::Measurement::wrong, 0)));
}

Task transfer_all(Comm comm, Blocks blocks, bool sends) {
  const Ring ring(comm);
  Batch transfers;
  for (int block = 0; block < blocks.size(); ++block)
    transfers.post(sends ? comm.send(blocks[block], ring.at(+1))
                         : comm.recv(blocks[block], ring.at(-1)));
  co_await transfers.drain();
}

// One side posts thousands of operations that stay unmatched until a later message has passed them.
template <bool SendsFirst>
Task overtakes_a_crowd(Comm comm, Call call) {
  constexpr int crowd = 3500;
  const Ring ring(comm);
  const Comm side = detail::Runtime::for_next_call(comm);
  const Blocks inputs = call.input.split(8);
  const Blocks outputs = call.output.split(8);
  const auto half = [&](bool sends) {
    return transfer_all(side, (sends ? inputs : outputs).range(0, 7).split(crowd), sends);
  };
  // Meanwhile, all that rank 0 may send piles up in the provider.
  if (comm.rank() == 1) usleep(20'000);
  Request early = comm.fork([&](Comm /*own*/) { return half(SendsFirst); });
  co_await comm.sendrecv(call.input.first(0), ring.at(+1), call.output.first(0), ring.at(-1));
  co_await comm.sendrecv(inputs[7], ring.at(+1), outputs[7], ring.at(-1));
  co_await half(!SendsFirst);
  co_await early;
}

TEST_P(Transport, NeverHangsOnAProvidersLimits) {
  const Algorithm sends{
      .operation = Operation::sendrecv, .name = "sends_first", .run = overtakes_a_crowd<true>};
  const Algorithm receives{
      .operation = Operation::sendrecv, .name = "receives_first", .run = overtakes_a_crowd<false>};
  emu::Setup setup = setup_for(2, 1);
  setup.eager_limit = 64;
  std::vector<emu::BenchmarkCase> points;
  for (const Algorithm* algorithm : {&sends, &receives}) {
    for (const std::uint64_t count : {8000U, 400'000U})
      points.push_back(point_of(Variant::of(*algorithm), count));
  }
  EXPECT_THAT(emulate_all(setup, points).measurements,
              testing::Each(testing::Field(&emu::Measurement::messages, 2 * 3502)));
}

constexpr emu::ProviderRestrictions like_efa{.local_registration = true,
                                             .narrow_completion_data = true,
                                             .largest_message = 30'000,
                                             .largest_inject = 0};

INSTANTIATE_TEST_SUITE_P(Paths, Transport,
                         testing::Values(Path{"shm", "shm"}, Path{"net", "net"},
                                         Path{"rxm", "tcp;ofi_rxm"},
                                         Path{"strict_provider", "tcp;ofi_rxm", like_efa},
                                         Path{.name = "soft_gpu",
                                              .provider = "shm",
                                              .soft_gpu = SoftGpu::plain,
                                              .gpu_path = "ipc.staged"},
                                         Path{.name = "soft_gpu_without_ipc",
                                              .provider = "net",
                                              .soft_gpu = SoftGpu::without_ipc,
                                              .gpu_path = "staged"},
                                         Path{.name = "soft_gpu_direct",
                                              .provider = "net",
                                              .soft_gpu = SoftGpu::registrable,
                                              .gpu_path = "ipc.direct"},
                                         Path{.name = "cuda",
                                              .provider = "shm",
                                              .cuda = true,
                                              .gpu_path = "ipc.(staged|direct)"},
                                         Path{.name = "cuda_staged",
                                              .provider = "net",
                                              .cuda = true,
                                              .always_stage = true,
                                              .gpu_path = "staged"}),
                         [](const auto& each) { return each.param.name; });

}  // namespace
}  // namespace collsim::test
