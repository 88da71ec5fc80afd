// The bytes of each kind of parallelism, and the times that they and the pipeline take.
#include "tests/support/training.hpp"

namespace collsim::test {
namespace {

TEST_F(Training, LeavesTheBubbleOfItsSchedule) {
  // Narayanan and others: the bubble is (p - 1) / v forward and backward passes of a stage.
  for (const auto& [stages, chunks, microbatches] : std::vector<std::array<int, 3>>{
           {4, 1, 8}, {4, 1, 2}, {4, 3, 8}, {2, 6, 2}, {3, 2, 12}, {4, 3, 10}, {2, 2, 5}}) {
    const json job =
        step(fmt::format("layers: 12, batch: {}, pipeline_parallel: {}, virtual_stages: {}",
                         microbatches, stages, chunks),
             free_network);
    const double passes_us = 3 * layer_us * 12 / stages;
    EXPECT_NEAR(job.at("compute_us"), microbatches * passes_us, 1e-3) << job;
    EXPECT_NEAR(job.at("bubble_us"), (stages - 1) * passes_us / chunks, 1e-3) << job;
    EXPECT_NEAR(job.at("time_us"), (microbatches + (stages - 1.0) / chunks) * passes_us, 1e-3);
    EXPECT_EQ(job.at("exposed_us"), 0);
    EXPECT_EQ(job.at("payload_bytes"), activation * 2 * (stages * chunks - 1) * microbatches);
  }
}

TEST_F(Training, PlaysEveryInterleavingToItsEnd) {
  for (const int stages : {2, 3, 5}) {
    for (int microbatches = 1; microbatches <= 2 * stages + 2; ++microbatches) {
      const json job = step(fmt::format(
          "layers: 17, batch: {}, pipeline_parallel: {}, virtual_stages: 3", microbatches, stages));
      EXPECT_NEAR(job.at("compute_us").get<double>() * stages, 17 * 3 * layer_us * microbatches,
                  1e-2);
    }
  }
}

TEST_F(Training, GivesFewerLayersToTheStagesWithTheVocabulary) {
  const json ranks =
      play("w.yaml", small_model("layers: 6, vocabulary: 1000, batch: 1, pipeline_parallel: 4"),
           "--system ideal --rows rank");
  const double output_us = 6 * 250 * 250 * 1000 / 1000.0;
  const std::array expected{3 * layer_us, 6 * layer_us, 6 * layer_us, 3 * layer_us + output_us};
  for (std::size_t rank = 0; rank < expected.size(); ++rank)
    EXPECT_NEAR(ranks.at(rank).at("compute_us"), expected.at(rank), 1e-3) << rank;
}

TEST_F(Training, TellsTheTransfersOfAPipelineFromItsBubble) {
  // Each of the two ranks waits for one transfer of 12 us.
  const json job = step("layers: 2, batch: 1, pipeline_parallel: 2");
  EXPECT_NEAR(job.at("time_us"), 6 * layer_us + 2 * 12, 1e-3);
  EXPECT_NEAR(job.at("exposed_pipeline_us"), 12, 1e-3);
  EXPECT_NEAR(job.at("bubble_us"), 3 * layer_us + 12, 1e-3);
}

TEST_F(Training, ReducesActivationsFourTimesALayerWithoutSequenceParallelism) {
  const std::string keys =
      "layers: 3, batch: 1, tensor_parallel: 2, sequence_parallel: false, tensor_overlap: false";
  const json job = step(keys, "--system ideal --algorithm recursive_doubling");
  EXPECT_NEAR(job.at("time_us"), 3 * (3 * layer_us / 2 + 4 * 12), 1e-3);
  EXPECT_NEAR(job.at("exposed_tensor_us"), 3 * 4 * 12, 1e-3);
  EXPECT_EQ(calls_of(small_model(keys + ", recompute: full")).at("tensor allreduce"),
            json({2, 3 * 6, activation}));
}

TEST_F(Training, GathersAndScattersActivationsWithSequenceParallelism) {
  // Four of each in a layer, and two more gathers for the weight gradients. The embedding has one
  // of each, and the output layer two gathers and a scatter.
  const std::string keys = "layers: 3, vocabulary: 1000, batch: 2, tensor_parallel: 5";
  const auto rows = calls_of(small_model(keys));
  EXPECT_EQ(rows.at("tensor allgather"), json({5, 2 * (3 * 6 + 3), activation}));
  EXPECT_EQ(rows.at("tensor reduce_scatter"), json({5, 2 * (3 * 4 + 2), activation}));
  EXPECT_EQ(step(keys, "--system ideal --algorithm ring").at("payload_bytes"),
            activation * (5 - 1) * 2 * (3 * 10 + 5));
  EXPECT_EQ(calls_of(small_model("layers: 2, batch: 1, tensor_parallel: 5, pipeline_parallel: 2"))
                .at("all send"),
            json({10, 10, activation / 5}));
}

TEST_F(Training, HidesTensorTrafficBehindItsProductsAsFarAsTheGpuCan) {
  // Each of the ten calls sends half an activation, which takes 7 us.
  const std::string keys = "layers: 1, batch: 1, tensor_parallel: 2";
  const std::string flags = "--system ideal --algorithm ring";
  const double computation = 3 * layer_us / 2;
  EXPECT_NEAR(step(keys, flags).at("time_us"), computation, 1e-3);
  EXPECT_NEAR(step(keys + ", tensor_overlap: false", flags).at("time_us"), computation + 70, 1e-3);
  const json job =
      step(keys, flags + " --memory gpu --set node.gpus=1 --set gpu.efficiency.overlap=40%");
  EXPECT_NEAR(job.at("time_us"), computation + 0.6 * 70, 1e-3);
  EXPECT_NEAR(job.at("exposed_tensor_us"), 0.6 * 70, 1e-3);
}

TEST_F(Training, PassesKeysAndValuesRoundTheContextRing) {
  // A rank has 50 tokens, each with 2 x 2 heads of 25 values. The gradients double them backward.
  const std::string keys = "layers: 3, batch: 2, heads: 10, kv_heads: 2, context_parallel: 5";
  constexpr std::int64_t block = 50L * 100 * 2;
  const auto rows = calls_of(small_model(keys));
  EXPECT_EQ(rows.at("context sendrecv"), json({5, 3 * 2 * 2 * (5 - 1), block * 3 / 2}));
  // The ranks of the ring hold the same weights, so they reduce their gradients.
  EXPECT_EQ(rows.at("data allreduce"), json({5, 1, 3 * 2 * 250 * (2 * 250 + 100 + 2 * 1000)}));
}

TEST_F(Training, HidesAllGradientsButTheLastBucket) {
  const auto reduction_us = [](int layers) { return 2 + layers * 12.0 * activation / 12'500; };
  const auto exposed = [&](const std::string& keys) {
    const json job = step("layers: 5, batch: 4, data_parallel: 2" + keys,
                          "--system ideal --algorithm recursive_doubling");
    EXPECT_NEAR(job.at("time_us"), 30 * layer_us + job.at("exposed_data_us").get<double>(), 1e-3);
    EXPECT_EQ(job.at("payload_bytes"), activation * 2 * 5 * 12);
    return job.at("exposed_data_us").get<double>();
  };
  EXPECT_NEAR(exposed(""), reduction_us(5), 1e-3);
  EXPECT_NEAR(exposed(", bucket: 0"), reduction_us(1), 1e-3);
  EXPECT_NEAR(exposed(", bucket: 4000000"), reduction_us(2), 1e-3);
  EXPECT_NEAR(exposed(", bucket: 0, overlap: false"), 5 * reduction_us(1), 1e-3);
}

TEST_F(Training, GathersWeightsOnceAStepOrForEveryPass) {
  const std::string keys = "layers: 3, batch: 20, data_parallel: 5, bucket: 0, ";
  auto rows = calls_of(small_model(keys + "shard_optimizer: true"));
  EXPECT_EQ(rows.at("data allgather"), json({5, 3, 12 * activation}));
  EXPECT_EQ(rows.at("data reduce_scatter"), json({5, 3, 12 * activation}));
  rows = calls_of(small_model(keys + "fully_sharded: true"));
  EXPECT_EQ(rows.at("data allgather"), json({5, 3 * 4 * 2, 12 * activation}));
  EXPECT_EQ(rows.at("data reduce_scatter"), json({5, 3 * 4, 12 * activation}));
  // In each of the 4 microbatches, only the first gather of each pass and the last scatter show.
  const double call_us = (5 - 1) * (2 + 12.0 * activation / 5 / 12'500);
  EXPECT_NEAR(
      step(keys + "fully_sharded: true", "--system ideal --algorithm ring").at("exposed_data_us"),
      4 * 3 * call_us, 1e-3);
}

TEST_F(Training, DispatchesEachTokenOnceWhateverTheTensorParallelism) {
  for (const int tensor : {1, 2, 5}) {
    const auto rows =
        calls_of(small_model(fmt::format("layers: 2, batch: 8, experts: 4, data_parallel: 4, "
                                         "expert_parallel: 2, bucket: 0, tensor_parallel: {}",
                                         tensor)));
    // Two groups for each tensor rank, two layers, two microbatches, and both directions.
    const json expected{2, 2 * tensor * 2 * 2 * 2, activation / tensor};
    EXPECT_EQ(rows.at("expert dispatch"), expected);
    EXPECT_EQ(rows.at("expert combine"), expected);
    EXPECT_EQ(rows.at("data allreduce"), json({4, 2 * tensor, 4 * activation / tensor}));
    EXPECT_EQ(rows.at("expert data allreduce"), json({2, 4 * tensor, activation * 2 * 8 / tensor}));
  }
}

TEST_F(Training, SendsTokensOnlyToTheExpertsOfOtherRanks) {
  // Each of 256 tokens picks 2 of 4 experts, of which 3 are elsewhere. Four calls move them.
  const std::string workload =
      "training: {layers: 1, hidden: 256, sequence: 256, batch: 4, experts: 4, data_parallel: 4, "
      "expert_parallel: 4";
  const std::string flags = "--system ideal --algorithm direct --algorithm allreduce=ring";
  constexpr std::int64_t pairs = 4L * 256 * 2 * 3 / 4;
  constexpr std::int64_t gradients = 2L * (4 - 1) * 4 * 256 * 256 * 2;
  EXPECT_EQ(play("w.yaml", workload + "}", flags).at(0).at("payload_bytes"),
            gradients + pairs * 4 * 512);
  EXPECT_EQ(play("w.yaml", workload + ", precision: fp8}", flags).at(0).at("payload_bytes"),
            gradients + pairs * 2 * (512 + 256 + 8));
}

TEST_F(Training, WaitsForTheBusiestExpert) {
  const std::string keys = "layers: 1, batch: 8, experts: 8, data_parallel: 8, expert_parallel: 8";
  const json even = step(keys);
  const json skewed = step(keys + ", skew: 40%");
  EXPECT_NEAR(skewed.at("compute_us"), even.at("compute_us"), 1e-2);
  // Of eight loads whose standard deviation is 40%, the largest is at least 40% / sqrt(7) above
  // the mean. The experts have 32 of a layer's 42 h^2 operations.
  EXPECT_GT(skewed.at("time_us").get<double>() / even.at("time_us").get<double>(),
            1 + 0.14 * 32 / 42);
  EXPECT_EQ(step(keys + ", skew: 40%"), skewed);
  EXPECT_NE(step(keys + ", skew: 40%", "--system ideal --seed 2").at("time_us"),
            skewed.at("time_us"));
}

TEST_F(Training, SendsTheSameMessagesWhereverItRuns) {
  const std::string workload =
      "training: {layers: 4, hidden: 32, sequence: 16, batch: 4, vocabulary: 64, experts: 2, "
      "context_parallel: 2, "
      "expert_parallel: 2, pipeline_parallel: 2, virtual_stages: 2, shard_optimizer: true}";
  const std::string flags =
      " --algorithm ring --algorithm dispatch=direct --algorithm combine=direct";
  const json simulated = play("w.yaml", workload, "--system hdr-cpu" + flags).at(0);
  for (const std::string place : {"--loggops default", "--emu"})
    EXPECT_EQ(play("w.yaml", workload, place + flags).at(0).at("payload_bytes"),
              simulated.at("payload_bytes"))
        << place;
}

}  // namespace
}  // namespace collsim::test
