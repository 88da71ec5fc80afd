#pragma once

#include <map>

#include "tests/support/replay.hpp"

namespace collsim::test {

// A token's forward pass through a layer is 8h^2 + 2sh + 16h^2 operations. A sequence's activation
// is 125,000 bytes, and a layer's weights are 12 times that.
inline std::string small_model(const std::string& keys) {
  return "training: {hidden: 250, sequence: 250, " + keys + "}";
}
constexpr double layer_us = 250 * 26 * 250.0 * 250 / 1000;
constexpr std::int64_t activation = 125'000;

class Training : public Replay {
 protected:
  static constexpr const char* free_network =
      "--system ideal --set fabric.link.bandwidth=unlimited --set fabric.link.latency=0ns";

  json step(const std::string& keys, const std::string& flags = "--system ideal") {
    return play("w.yaml", small_model(keys), flags).at(0);
  }
  // Each row's ranks, calls and bytes of one call, by its group and operation.
  std::map<std::string, json> calls_of(const std::string& workload,
                                       const std::string& flags = "--system ideal") {
    std::map<std::string, json> rows;
    for (const json& row : play("w.yaml", workload, flags + " --rows collective")) {
      rows[row.at("group").get<std::string>() + " " + row.at("operation").get<std::string>()] = {
          row.at("ranks"), row.at("calls"),
          row.at("bytes").get<std::int64_t>() / row.at("calls").get<std::int64_t>()};
    }
    return rows;
  }
};

}  // namespace collsim::test
