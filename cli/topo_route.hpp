#pragma once

#include "cli/placement_flags.hpp"
#include "models/machine/machine.hpp"

namespace collsim::cli {

// The way from one rank to another, as `topo --route` shows it.
struct RouteReport {
  std::string title;
  Route route;
  std::vector<std::string> links;
  std::vector<std::string> rates;
};

RouteReport report_route(const Machine& machine, const Layout& layout, Memory memory,
                         std::string_view ranks);

}  // namespace collsim::cli
