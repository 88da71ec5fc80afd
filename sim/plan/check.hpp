#pragma once

#include <span>

#include "sim/plan/request.hpp"

namespace collsim::plan {

struct CheckRequest {
  std::optional<Operation> operation{};  // unset for all
  AlgorithmRequest algorithms{.name = "all"};
  std::vector<int> ranks{};  // empty for 1 to 33, or for an MSCCL program's own count
  int workers = sim::in_process;
};

// The result for one algorithm, over all its declared parameter values.
struct CheckedAlgorithm {
  Operation operation{};
  std::string name{};
  std::span<const int> ranks{};  // the counts that it was tried at
  std::size_t runs = 0;
  std::string fault{};  // the checker's first report; empty if there was none
};

// Checks algorithms symbolically, and reports each as it finishes.
void check(const CheckRequest& request,
           const std::function<void(const CheckedAlgorithm&)>& on_result,
           const Diagnostics& diagnostics);

}  // namespace collsim::plan
