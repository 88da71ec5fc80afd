// A training step's computation and memory, and the keys that describe it.
#include "tests/support/training.hpp"

namespace collsim::test {
namespace {

// A GPU of 1 Gflop/s in 16 bits, whose memory takes no time.
const std::string perfect_gpu =
    "--system ideal --memory gpu --set node.gpus=1 --set gpu.peak.flops=1Gflop/s "
    "--set gpu.peak.memory_bandwidth=unlimited --set gpu.efficiency.products=100% "
    "--set gpu.efficiency.attention=100% ";
const std::string unlimited_h100 = "--system dgx-h100 --set gpu.memory=unlimited";

TEST_F(Training, CountsTheOperationsOfEachPart) {
  // Queries and the projection, 2 of 10 heads of keys and values, three matrices, and half of the
  // scores; then the output layer.
  const double layer = 2 * 250 * (2 * 250 + 100 + 3 * 600) + 2 * 250 * 250;
  const double forward_us = 4 * 250 * (3 * layer + 2 * 250 * 1000) / 1000;
  const std::string keys =
      "layers: 3, batch: 4, heads: 10, kv_heads: 2, gated: true, feed_forward: 600, vocabulary: "
      "1000";
  const json job = step(keys, perfect_gpu);
  EXPECT_NEAR(job.at("time_us"), 3 * forward_us, 1e-3);
  EXPECT_NEAR(job.at("mfu"), 1, 1e-9);
  EXPECT_NEAR(job.at("tokens_per_s"), 1000 / (3 * forward_us / 1e6), 1e-6);
  const double recomputed_us = 3 * forward_us + 4 * 250 * 3 * layer / 1000;
  const json recomputed = step(keys + ", recompute: full", perfect_gpu);
  EXPECT_NEAR(recomputed.at("time_us"), recomputed_us, 1e-3);
  EXPECT_NEAR(recomputed.at("mfu"), 3 * forward_us / recomputed_us, 1e-9);
}

TEST_F(Training, SlowsEachKindOfKernelByItsEfficiency) {
  // Of a layer's 26 h^2 operations, attention has 2.
  const std::string keys = "layers: 1, batch: 1";
  EXPECT_NEAR(step(keys, perfect_gpu + "--set gpu.efficiency.products=50%").at("time_us"),
              2 * 3 * layer_us, 1e-3);
  EXPECT_NEAR(step(keys, perfect_gpu + "--set gpu.efficiency.attention=50%").at("time_us"),
              3 * layer_us * 28 / 26, 1e-3);
  // The matrices are h by 3h, h by h, and twice h by 4h.
  EXPECT_NEAR(step(keys, perfect_gpu + "--set gpu.efficiency.half_width=250").at("time_us"),
              3 * layer_us * (6 * (2 + 1.0 / 3) + 2 * 3 + 16 * (2 + 1.0 / 4) + 2) / 26, 1e-3);
}

TEST_F(Training, RunsOnlyTheProductsInFp8) {
  const json job = step("layers: 1, batch: 1, precision: fp8",
                        perfect_gpu + "--set gpu.peak.fp8_flops=2Gflop/s");
  EXPECT_NEAR(job.at("time_us"), 3 * layer_us * (12 + 2) / 26, 1e-3);
  EXPECT_NEAR(job.at("mfu"), 13.0 / 14, 1e-9);
  EXPECT_THAT(
      failure("w.yaml", small_model("layers: 1, batch: 1, precision: fp8"), "--system dgx-a100"),
      says({"status 2", "w.yaml:1", "fp8"}));
}

TEST_F(Training, MovesTheOptimisersStateThroughMemory) {
  // 30 bytes for each of the 12 h^2 parameters. It is all that the measured layer time leaves out.
  const std::string flags =
      "--system ideal --memory gpu --set node.gpus=1 --set gpu.peak.flops=1Tflop/s "
      "--set gpu.peak.memory_bandwidth=2GB/s --set gpu.efficiency.memory=50%";
  const double update_us = 30 * 12 * 250 * 250 / 1000.0;
  const std::string keys = "layers: 3, batch: 4, data_parallel: 2, layer_time: 5ms";
  EXPECT_NEAR(step(keys, flags).at("compute_us"), 3 * (2 * 5000 + update_us), 1e-3);
  EXPECT_NEAR(step(keys + ", shard_optimizer: true", flags).at("compute_us"),
              3 * (2 * 5000 + update_us / 2), 1e-3);
}

TEST_F(Training, RefusesALayerTimeThatBeatsThePeak) {
  EXPECT_THAT(failure("w.yaml", small_model("layers: 2, batch: 2, layer_time: 1s"), perfect_gpu),
              says({"status 2", "w.yaml:1", "layer_time is 1s", "1218.75ms"}));
}

TEST_F(Training, LetsTheUsersRateReplaceTheModel) {
  for (const std::string flag : {"--flops 1Gflop/s", "--set gpu.tensor_flops=1Gflop/s"})
    EXPECT_NEAR(step("layers: 1, batch: 1", "--system dgx-h100 " + flag).at("time_us"),
                3 * layer_us, 1e-3);
  EXPECT_TRUE(step("layers: 1, batch: 1").at("mfu").is_null());
}

TEST_F(Training, HasPresetsOfThePublishedSizes) {
  // With one token, the memory is 16 bytes for each parameter.
  for (const auto& [model, billions] : std::map<std::string, double>{{"llama3.1-8b", 8.03},
                                                                     {"llama3.1-70b", 70.6},
                                                                     {"llama3.1-405b", 405.9},
                                                                     {"gpt3-175b", 175},
                                                                     {"mixtral-8x7b", 46.7},
                                                                     {"mixtral-8x22b", 141}}) {
    const json job =
        play("w.yaml", "training: {sequence: 1, batch: 1, model: " + model + "}", unlimited_h100)
            .at(0);
    EXPECT_NEAR(job.at("memory_bytes").get<double>() / 16e9, billions, 0.003 * billions) << model;
  }
}

TEST_F(Training, NeedsTheMemoryOfZeroAndOfKorthikanti) {
  // Rajbhandari and others: 2 + 2 + 12 bytes for a parameter. Korthikanti and others: a layer keeps
  // 34 s b h bytes, which is 32 without dropout's masks.
  constexpr double parameters = 8 * 12 * 250 * 250;
  constexpr double kept = 32 * 250 * 250;
  const auto memory = [&](const std::string& keys) {
    return step("layers: 8, batch: 80, " + keys).at("memory_bytes").get<double>();
  };
  EXPECT_EQ(memory("data_parallel: 4"), 16 * parameters + 8 * kept);
  EXPECT_EQ(memory("data_parallel: 4, shard_optimizer: true"), (4 + 3) * parameters + 8 * kept);
  EXPECT_EQ(memory("data_parallel: 4, fully_sharded: true"),
            4 * parameters + 6 * parameters / 8 + 8 * kept);
  EXPECT_EQ(memory("tensor_parallel: 2"), 8 * parameters + 4 * kept);
  EXPECT_EQ(memory("tensor_parallel: 2, sequence_parallel: false"),
            8 * parameters + 8 * kept * (8 + 12) / 32);
  EXPECT_EQ(memory("context_parallel: 2"), 16 * parameters + 4 * kept);
  EXPECT_EQ(memory("recompute: full"), 16 * parameters + 8 * activation + kept);
  // The first stage holds p microbatches, or p + (p - 1) / v when interleaved.
  EXPECT_EQ(memory("pipeline_parallel: 4"), 4 * parameters + 4 * 2 * kept);
  EXPECT_EQ(memory("pipeline_parallel: 4, virtual_stages: 2"),
            4 * parameters + (4 + 1.5) * 2 * kept);
}

TEST_F(Training, RefusesALayoutThatDoesNotFit) {
  const std::string workload = "training:\n  model: llama3.1-8b\n  batch: 8\n  data_parallel: 8\n";
  EXPECT_THAT(failure("w.yaml", workload, "--system dgx-h100"),
              says({"status 2", "w.yaml:2", "gpu.memory is 80.0 GiB", "the optimiser 89.7 GiB",
                    "fully_sharded: true (fits)", "recompute: full\n", "gpu.memory=unlimited"}));
  EXPECT_GT(play("w.yaml", workload, unlimited_h100).at(0).at("memory_bytes"), Bytes{80} << 30);
  EXPECT_LT(play("w.yaml", workload + "  fully_sharded: true", "--system dgx-h100")
                .at(0)
                .at("memory_bytes"),
            Bytes{80} << 30);
}

TEST_F(Training, PrintsForAPersonToRead) {
  // 11 passes of 1.21875 s, of which 3 are the bubble.
  EXPECT_THAT(run(command("w.yaml", small_model("layers: 4, batch: 8, pipeline_parallel: 4"),
                          perfect_gpu + "--set fabric.link.bandwidth=unlimited"))
                  .out,
              says({"Step        13.41 s", "149 tokens/s", "MFU         72.7%",
                    "GiB on the fullest GPU", "pipeline bubble              3.656 s  27.3%"}));
}

TEST_F(Training, NamesTheKeyAtFault) {
  for (const auto& [keys, parts] : std::vector<std::pair<std::string, Words>>{
           {"layers: 2, batch: 3, data_parallel: 2", {"batch is 3", "multiple"}},
           {"layers: 2, batch: 1, pipeline_parallel: 3", {"pipeline_parallel is 3"}},
           {"layers: 4, batch: 1, pipeline_parallel: 2, virtual_stages: 3",
            {"virtual_stages is 3"}},
           {"layers: 4, batch: 1, virtual_stages: 2", {"no pipeline_parallel"}},
           {"layers: 1, batch: 1, heads: 10, kv_heads: 4", {"kv_heads is 4"}},
           {"layers: 1, batch: 1, heads: 10, tensor_parallel: 4",
            {"tensor_parallel is 4", "10 heads"}},
           {"layers: 1, batch: 1, context_parallel: 4", {"context_parallel is 4", "sequence"}},
           {"layers: 1, batch: 1, skew: 10%", {"skew is 10%", "1 expert"}},
           {"layers: 1, batch: 1, precision: fp4", {"precision", "fp8"}},
           {"layers: 1, batch: 1, layer_time: 3", {"layer_time", "no unit"}},
           {"batch: 1, model: llama3-70b", {"llama3.1-70b"}},
           {"layers: 1, batch: 1, tensor_parallel: 100000, data_parallel: 100000", {"limit"}},
           {"layers: 1000000, batch: 1000000", {"limit"}}})
    EXPECT_THAT(failure("w.yaml", small_model(keys)), says(parts + Words{"status 2", "w.yaml:1"}));
}

}  // namespace
}  // namespace collsim::test
