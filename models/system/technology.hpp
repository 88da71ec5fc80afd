// What each value of fabric.technology means for the other keys.
#pragma once

#include <string_view>
#include <vector>

namespace collsim {

struct Technology {
  struct Default {
    std::string_view key;
    std::string_view value;
    std::string_view origin;
  };

  std::string_view name;
  bool has_queue_pairs = true;  // RC, XRC, UD and DC; otherwise only reliable datagrams
  bool may_be_lossless = true;  // it can run on credits or PFC alone, with no congestion control
  bool takes_detours = false;   // on a dragonfly, under adaptive routing
  std::string_view min_latency = "50ns";  // of nic.latency, for a fit
  std::vector<Default> defaults;          // InfiniBand's are those of the keys themselves
};

// `name` is one of the key's choices.
const Technology& technology_named(std::string_view name);

}  // namespace collsim
