#pragma once

#include "sim/plan/catalogue.hpp"
#include "sim/studies/log_points.hpp"

namespace collsim::studies {

struct LogRequest {
  plan::SystemRequest system{};  // each log names its own library
  plan::AlgorithmRequest algorithms{};
  std::vector<logs::Source> logs{};
  int workers = sim::in_process;
  sim::Method method{};
};

// The system and the benchmark logs of a comparison or a calibration, read and checked.
struct LogSet {
  LogSet(const LogRequest& request, const Diagnostics& diagnostics);
  LogSet(const LogSet&) = delete;
  LogSet& operator=(const LogSet&) = delete;

  std::shared_ptr<const Cluster> cluster;
  plan::Catalogue catalogue;
  std::vector<logs::Log> logs;
  std::vector<Sample> samples;  // every row of `logs`
  int workers;
  sim::Method method;
};

}  // namespace collsim::studies
