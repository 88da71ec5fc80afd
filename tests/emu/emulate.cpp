#include "tests/emu/emulate.hpp"

#include <fstream>

#include "emu/bytes.hpp"

namespace collsim::test {

emu::Setup quick_setup(int ranks, const std::string& provider) {
  return {.ranks = ranks,
          .provider = provider,
          .warmups = 0,
          .repeats = 1,
          .timeout = std::chrono::seconds(60)};
}

emu::BenchmarkCase point_of(const Variant& variant, std::uint64_t count) {
  return {variant, {.operation = variant.algorithm->operation, .count = count}};
}

// Rank 0 is another process, so its findings come back through files.
Emulated emulate_all(const emu::Setup& setup, const std::vector<emu::BenchmarkCase>& points) {
  TempDir dir;
  const std::string log = dir.write("log", "");
  const auto plan = [&](const emu::JobInfo& info) {
    if (info.rank == 0) {
      dir.write("path", info.gpu_path);
      dir.write("rails", std::to_string(info.layout.rails));
    }
    std::vector<emu::BenchmarkCase> shaped = points;
    for (emu::BenchmarkCase& point : shaped) {
      Job& job = point.job;
      job.nodes = info.layout.nodes;
      job.ranks_per_node = info.layout.ranks_per_node;
      job.memory = setup.open_device ? Memory::gpu : Memory::host;
      job.count = count_for(job, job.bytes());
    }
    return shaped;
  };
  emu::emulate(
      setup, {plan, [&](const emu::BenchmarkCase& /*point*/, const emu::Measurement& measurement) {
                std::ofstream(log, std::ios::app) << emu::to_bytes(measurement);
              }});
  Emulated result{read_file(dir.path() / "path"), std::stoi(read_file(dir.path() / "rails")), {}};
  const std::string bytes = read_file(log);
  for (std::size_t at = 0; at < bytes.size(); at += sizeof(emu::Measurement)) {
    result.measurements.push_back(emu::from_bytes<emu::Measurement>(bytes.substr(at)));
  }
  EXPECT_EQ(result.measurements.size(), points.size());
  return result;
}

}  // namespace collsim::test
