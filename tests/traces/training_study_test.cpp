// A study over the layouts of a training step.
#include "tests/support/training.hpp"

namespace collsim::test {
namespace {

class LayoutStudy : public Training {
 protected:
  std::string sweep(const std::string& keys, const std::string& workload = "data_parallel: 4") {
    folder.write("w.yaml", small_model("layers: 4, batch: 4, " + workload));
    const std::string study =
        folder.write("s.yaml", "system: ideal\nworkloads: w.yaml\nmemory: gpu\n" + keys);
    return fmt::format("sweep {0} --state {0}.state", study);
  }
};

// The model's state is 48 MB, and a microbatch's activations are 8 MB.
const std::string small_gpu = "set: {node.gpus: 1, gpu.memory: 40MiB}\n";

TEST_F(LayoutStudy, SkipsWhatDoesNotFitAndMarksTheFastest) {
  const std::string command = sweep(small_gpu + "training: {pipeline_parallel: [1, 2, 3, 4, 8]}");
  const json rows = results(command);
  ASSERT_EQ(rows.size(), 2U);
  for (const json& row : rows) {
    // With m = p microbatches, a step is 2p - 1 passes through 4 / p layers.
    const int stages = std::stoi(row.at("pipeline_parallel").get<std::string>());
    EXPECT_EQ(row.at("ranks"), 4);
    EXPECT_EQ(row.at("replicas"), 4 / stages);
    EXPECT_NEAR(row.at("time_us").get<double>() / ((2 * stages - 1) * 12 * layer_us / stages), 1,
                1e-3);
    EXPECT_EQ(row.at("fastest"), stages == 2);
  }
  EXPECT_THAT(run(command).err, says({"5 kept", "skipped 3 layouts", "gpu.memory"}));
}

TEST_F(LayoutStudy, FillsTheNodesThatItIsGiven) {
  const json rows =
      results(sweep("set: {node.gpus: 1}\nnodes: [1, 2]\ntraining: {tensor_parallel: [1, 2]}"));
  std::vector<json> layouts;
  for (const json& row : rows)
    layouts.push_back({row.at("tensor_parallel"), row.at("ranks"), row.at("replicas")});
  EXPECT_THAT(layouts, testing::ElementsAre(json{"1", 1, 1}, json{"1", 2, 2}, json{"2", 2, 1}));
}

TEST_F(LayoutStudy, NamesTheLineOfEachFault) {
  for (const auto& [keys, parts] : std::vector<std::pair<std::string, Words>>{
           {"training: {tensor_paralel: 2}", {"s.yaml:5", "tensor_parallel"}},
           {"training: {recompute: [none, some]}", {"s.yaml:5", "some"}},
           {"training: [2, 4]", {"s.yaml:5", "map"}},
           {"training: {pipeline_parallel: [1, 3]}", {"no layout", "gpu.memory"}}})
    EXPECT_THAT(failure(sweep(small_gpu + keys)), says(parts + Words{"status 2"}));
  EXPECT_THAT(failure(sweep(small_gpu + "training: {sequence: 500}", "layer_time: 1ms")),
              says({"status 2", "w.yaml:1", "layer_time"}));
}

}  // namespace
}  // namespace collsim::test
