#include <collsim/predict.hpp>
#include <iostream>

int main() {
  for (int nodes : {2, 4, 8}) {
    const collsim::Answer answer = collsim::predict(
        {.operation = "allreduce", .system = "dgx-h100", .nodes = nodes, .size = 1 << 26, .library = "nccl"});
    std::cout << answer.algorithm << ": " << answer.seconds * 1e6 << " us\n";
  }
}
