#pragma once

#include <memory>

#include "sim/plan/request.hpp"

namespace collsim::plan {

struct TopologyRequest {
  SystemRequest system{};
  JobRequest job{};
  std::optional<std::array<int, 2>> route{};  // two ranks
};

struct RouteReport {
  std::array<int, 2> ranks{};
  Endpoint from{};
  Endpoint to{};
  Route route{};
  std::vector<Hop> hops{};  // every link, even where the route lets one represent several
};

struct TopologyReport {
  std::shared_ptr<const Cluster> cluster;
  std::shared_ptr<const Machine> machine;
  std::optional<RouteReport> route{};
};

TopologyReport describe_topology(const TopologyRequest& request, const Diagnostics& diagnostics);
// Passes the file to `emit` in pieces, and warns of what it cannot express.
void write_simgrid_platform(const TopologyRequest& request,
                            const std::function<void(std::string_view)>& emit,
                            const Diagnostics& diagnostics);

}  // namespace collsim::plan
