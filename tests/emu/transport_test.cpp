// The conformance suite and every algorithm, for real, on each path that data can take.
#include <unistd.h>

#include "algorithms/check/symbolic_run.hpp"
#include "algorithms/patterns/ring.hpp"
#include "algorithms/patterns/window.hpp"
#include "tests/emu/cuda_gpu.hpp"
#include "tests/emu/emulate.hpp"
#include "tests/emu/soft_gpu.hpp"
#include "tests/emu/strict_provider.hpp"
#include "tests/support/conformance.hpp"

namespace collsim::test {
namespace {

struct Path {
  std::string name;
  std::string provider;
  std::optional<Demands> demands{};
  Words interfaces{};
  int rails = 1;
  std::function<std::unique_ptr<emu::GpuDevice>()> open_gpu{};
  bool always_stage = false;
  std::string gpu_path{};  // a pattern, for two nodes of two ranks
};

std::ostream& operator<<(std::ostream& out, const Path& path) { return out << path.name; }

// A run that is meant for CUDA or verbs names it, and then fails if it is missing.
bool is_required(const Path& path) {
  const char* required = std::getenv("COLLSIM_TEST_HARDWARE");
  return required != nullptr && path.name.starts_with(required);
}

class Transport : public testing::TestWithParam<Path> {
 protected:
  void SetUp() override {
    const Path& path = GetParam();
    if (path.demands) strict_provider_.emplace(*path.demands);
    if (is_required(path)) return;
    if (path.name.starts_with("cuda") && !has_cuda_gpu()) GTEST_SKIP() << "there is no CUDA GPU";
    if (path.name.starts_with("verbs")) GTEST_SKIP() << "./dev rdma runs this";
  }

  static emu::Setup setup_for(int ranks, int ranks_per_node) {
    const Path& path = GetParam();
    emu::Setup setup = quick_setup(ranks, path.provider);
    setup.ranks_per_node = ranks_per_node;
    setup.interfaces = path.interfaces;
    setup.stripes = path.rails;
    setup.open_device = path.open_gpu;
    setup.always_stage = path.always_stage;
    setup.staging_chunk = 40'000;
    return setup;
  }

 private:
  std::optional<StrictProvider> strict_provider_;
};

TEST_P(Transport, PassesTheConformanceSuite) {
  std::vector<emu::BenchmarkCase> points;
  for (const Algorithm& program : conformance_programs()) {
    for (const std::uint64_t count : {0U, 1U, 1001U, 300'007U})
      points.push_back(point_of(Variant::of(program), count));
  }
  const int rails = GetParam().rails;
  for (const Layout& layout : {Layout{1, 1, false, rails}, Layout{2, 2, false, rails}}) {
    const Emulated run = emulate_all(setup_for(layout.ranks(), layout.ranks_per_node), points);
    EXPECT_EQ(run.rails, rails);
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

constexpr Demands like_efa{
    .mr_mode = FI_MR_LOCAL, .cq_data_size = 4, .max_message_size = 30'000, .inject_size = 0};
constexpr Demands like_cxi{.mr_mode = FI_MR_ENDPOINT, .tag_bits = 48};
constexpr Demands like_ucx{.mr_mode = FI_MR_RAW, .address_padding = 1000};

auto soft_gpu(SoftGpu kind) {
  return [kind] { return open_soft_gpu(kind); };
}

std::vector<Path> all_paths() {
  const Words two_rails{"lo", "lo"};
  return {{"shm", "shm"},
          {"net", "net"},
          {"rxm", "tcp;ofi_rxm"},
          {.name = "two_rails", .provider = "net", .interfaces = two_rails, .rails = 2},
          {"like_efa", "tcp;ofi_rxm", like_efa},
          {"like_cxi", "net", like_cxi},
          {"like_ucx", "net", like_ucx, two_rails, 2},
          {.name = "verbs", .provider = "verbs;ofi_rxm", .rails = 2},
          {.name = "soft_gpu",
           .provider = "shm",
           .open_gpu = soft_gpu(SoftGpu::plain),
           .gpu_path = "ipc.staged"},
          {.name = "soft_gpu_without_ipc",
           .provider = "net",
           .open_gpu = soft_gpu(SoftGpu::without_ipc),
           .gpu_path = "staged"},
          {.name = "soft_gpu_direct",
           .provider = "net",
           .demands = like_cxi,
           .interfaces = two_rails,
           .rails = 2,
           .open_gpu = soft_gpu(SoftGpu::registrable),
           .gpu_path = "ipc.direct"},
          {.name = "cuda",
           .provider = "shm",
           .open_gpu = emu::open_cuda,
           .gpu_path = "ipc.(staged|direct)"},
          {.name = "cuda_without_ipc",
           .provider = "shm",
           .open_gpu = open_cuda_without_ipc,
           .gpu_path = "staged|direct"},
          {.name = "cuda_staged",
           .provider = "net",
           .open_gpu = emu::open_cuda,
           .always_stage = true,
           .gpu_path = "staged"}};
}

INSTANTIATE_TEST_SUITE_P(Paths, Transport, testing::ValuesIn(all_paths()),
                         [](const auto& each) { return each.param.name; });

TEST(Provider, IsRefusedIfItsTagsAndCompletionDataAreBothNarrow) {
  const StrictProvider narrow({.tag_bits = 48, .cq_data_size = 4});
  EXPECT_THAT(refusal([] { emulate_all(quick_setup(2, "net"), {}); }),
              says({"48 tag bits and 4 bytes"}));
}

Task requires_a_flush(Comm comm, Call call) {
  const int before = soft_gpu_flushes();
  co_await comm.sendrecv(call.input, 1 - comm.rank(), call.output, 1 - comm.rank());
  if (soft_gpu_flushes() == before) throw RunError("goes on without a flush");
}

TEST(GpuDirect, FlushesTheAdaptersWritesBeforeAReceiveCompletes) {
  const Algorithm algorithm{
      .operation = Operation::sendrecv, .name = "mine", .run = requires_a_flush};
  emu::Setup setup = quick_setup(2, "net");
  setup.ranks_per_node = 1;
  setup.open_device = soft_gpu(SoftGpu::registrable);
  EXPECT_EQ(emulate_all(setup, {point_of(Variant::of(algorithm), 100)}).gpu_path, "direct");
}

}  // namespace
}  // namespace collsim::test
