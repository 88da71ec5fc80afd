#pragma once

#include "models/fabric/route.hpp"

namespace collsim::sim {

// How a flow enters one link of a lossless fabric: from an earlier link, whose flows share one turn
// at the arbiter, or by a queue of its own, as at its source.
struct Turn {
  static constexpr LinkId no_link{UINT32_MAX};

  LinkId input = no_link;
  LinkId output{};
  float share = 1;        // bytes on the output for each of the flow
  float weight = 1;       // the input ports that `input` stands for
  std::uint32_t key = 0;  // in a folded run, tells apart the turns between two classes of links

  [[nodiscard]] bool is_own() const { return input == no_link; }
};

}  // namespace collsim::sim
