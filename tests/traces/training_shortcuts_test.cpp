// A training step's shortcuts, beside closed forms and beside --exact.
#include "tests/support/training.hpp"

namespace collsim::test {
namespace {

TEST_F(Training, SkipsMicrobatchesAndStillCountsThem) {
  for (const int chunks : {1, 3}) {
    const json job = step(
        fmt::format("layers: 12, batch: 5002, pipeline_parallel: 4, virtual_stages: {}", chunks),
        free_network);
    EXPECT_EQ(job.at("shortcuts"), "steady state");
    EXPECT_NEAR(job.at("time_us"), (5002 + 3.0 / chunks) * 9 * layer_us, 1e-1);
    EXPECT_NEAR(job.at("compute_us"), 5002 * 9 * layer_us, 1e-1);
    EXPECT_EQ(job.at("payload_bytes"), activation * 2 * (4 * chunks - 1) * 5002);
  }
}

TEST_F(Training, KeepsItsBreakdownWhenItSkips) {
  const std::string step =
      "training: {layers: 4, hidden: 2048, sequence: 520, batch: 1800, data_parallel: 3, "
      "pipeline_parallel: 4, experts: 3, expert_parallel: 3}";
  EXPECT_THAT(play("w.yaml", step, "--system dgx-h100").at(0).at("shortcuts").get<std::string>(),
              says({"steady state"}));
  const json quick = play("w.yaml", step, "--system dgx-h100 --rows collective");
  const json exact = play("w.yaml", step, "--system dgx-h100 --rows collective --exact");
  ASSERT_EQ(quick.size(), exact.size());
  for (std::size_t row = 0; row < exact.size(); ++row) {
    EXPECT_EQ(quick.at(row).at("calls"), exact.at(row).at("calls"));
    EXPECT_NEAR(
        quick.at(row).at("time_us").get<double>() / exact.at(row).at("time_us").get<double>(), 1,
        0.05)
        << exact.at(row);
  }
}

TEST_F(Training, NeverSkipsPastAFault) {
  // A microbatch has four allreduces, which take 12 us each until the fault, and then 102 us.
  const double healthy = 3 * layer_us / 2 + 4 * 12;
  const json job =
      play("w.yaml",
           small_model("layers: 1, batch: 10000, tensor_parallel: 2, sequence_parallel: false, "
                       "tensor_overlap: false"),
           fmt::format(
               "--system ideal --algorithm recursive_doubling --set faults.slowed=node1=10%@{}us",
               4000 * healthy))
          .at(0);
  EXPECT_EQ(job.at("shortcuts"), "steady state");
  EXPECT_NEAR(job.at("time_us"), 10000 * healthy + 6000 * 4 * 90, 1e-2);
}

TEST_F(Training, FoldsItsDataParallelCopies) {
  const std::string step =
      "training: {layers: 2, hidden: 512, sequence: 128, batch: 32, tensor_parallel: 4, "
      "pipeline_parallel: 2, data_parallel: 16, shard_optimizer: true}";
  const std::string flags = "--system dgx-h100 --library nccl ";
  // Each stage has eight nodes, and a tensor group has four GPUs.
  EXPECT_EQ(play("w.yaml", step, flags + "--sharing fast").at(0).at("shortcuts"),
            "32-fold symmetry");
  EXPECT_TRUE(play("w.yaml", step, flags + "--sharing fast --set faults.slow_ranks=9=50%")
                  .at(0)
                  .at("shortcuts")
                  .is_null());
  for (const std::string rows : {"job", "rank", "collective"}) {
    const json folded =
        play("w.yaml", step, fmt::format("{}--sharing fast --rows {}", flags, rows));
    const json exact = play("w.yaml", step, fmt::format("{}--exact --rows {}", flags, rows));
    ASSERT_EQ(folded.size(), exact.size());
    for (std::size_t row = 0; row < exact.size(); ++row) {
      for (const auto& [field, value] : exact.at(row).items()) {
        if (!value.is_number()) continue;
        EXPECT_NEAR(folded.at(row).at(field), value,
                    value.is_number_float() ? 1e-4 * value.get<double>() + 1e-3 : 0)
            << rows << ' ' << field;
      }
    }
  }
}

TEST_F(Training, SkipsRepeatedCallsAndStillCountsThem) {
  const std::string flags = "--system dgx-h100 --library nccl ";
  for (const std::string layout :
       {"tensor_parallel: 4, context_parallel: 2, pipeline_parallel: 2, virtual_stages: 2, "
        "shard_optimizer: true",
        "tensor_parallel: 2, data_parallel: 8, fully_sharded: true",
        "experts: 16, expert_parallel: 16, data_parallel: 16, skew: 30%"}) {
    const std::string workload =
        "training: {layers: 8, hidden: 4096, sequence: 1024, batch: 16, " + layout + "}";
    const json quick = play("w.yaml", workload, flags).at(0);
    const json exact = play("w.yaml", workload, flags + "--exact").at(0);
    EXPECT_THAT(quick.at("shortcuts").get<std::string>(), says({"repeated calls"})) << layout;
    for (const char* field : {"messages", "payload_bytes"})
      EXPECT_EQ(quick.at(field), exact.at(field)) << layout;
    for (const char* field : {"time_us", "exposed_us"})
      EXPECT_NEAR(quick.at(field), exact.at(field), 0.015 * exact.at("time_us").get<double>())
          << layout;
  }
}

TEST_F(Training, SimulatesEveryCallThatOtherRanksCouldSlow) {
  const std::string workload =
      "training: {layers: 8, hidden: 4096, sequence: 1024, batch: 16, data_parallel: 16, "
      "fully_sharded: true}";
  const auto shortcuts = [&](const std::string& setting) {
    return play("w.yaml", workload, "--system dgx-h100 --library nccl " + setting)
        .at(0)
        .at("shortcuts")
        .dump();
  };
  EXPECT_THAT(shortcuts(""), says({"repeated calls"}));
  for (const std::string setting : {"fabric.taper=2", "fabric.routing=ecmp", "noise.jitter=1us"})
    EXPECT_THAT(shortcuts("--set " + setting), testing::Not(says({"repeated calls"}))) << setting;
}

TEST_F(Training, SimulatesTheCallsOfGroupsThatStraddleNodes) {
  const std::string workload =
      "training: {layers: 8, hidden: 4096, sequence: 2048, batch: 48, data_parallel: 6, "
      "pipeline_parallel: 4, fully_sharded: true}";
  const std::string flags = "--system dgx-h100 --library nccl ";
  EXPECT_NEAR(time_of("w.yaml", workload, flags) / time_of("w.yaml", workload, flags + "--exact"),
              1, 0.015);
}

TEST_F(Training, GivesACallTheSameTimeWhateverRanBeforeIt) {
  // The context ring has more channels than the tensor group, and uses the same NVLinks.
  const auto tensor_us = [&](int context) {
    const std::string workload = fmt::format(
        "training: {{layers: 4, hidden: 8192, sequence: {}, batch: 8, tensor_parallel: 4, overlap: "
        "false, "
        "tensor_overlap: false, context_parallel: {}}}",
        4096 * context, context);
    return play("w.yaml", workload, "--system dgx-h100 --library nccl")
        .at(0)
        .at("exposed_tensor_us")
        .get<double>();
  };
  EXPECT_NEAR(tensor_us(2) / tensor_us(1), 1, 0.01);
}

}  // namespace
}  // namespace collsim::test
