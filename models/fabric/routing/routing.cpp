#include "models/fabric/routing/routing.hpp"

#include "models/base/errors.hpp"
#include "models/fabric/params.hpp"

namespace collsim {

std::string_view Routing::name() const {
  return split(param::routing.choices, ',').at(engine + 1U);
}

Routing Routing::of(const System& system, const std::vector<Engine>& offered,
                    std::string_view fabric) {
  const Choice wanted = system.get(param::routing);
  Names names;
  for (const Engine engine : offered) {
    const Routing routing{engine, system.get(param::adaptive_efficiency).value,
                          system.get(param::congestion) == "lossless"};
    if (wanted == "auto" || wanted == routing.name()) return routing;
    names.push_back(routing.name());
  }
  throw InputError("{} is {}, which cannot route {}.\n  These can: {}.",
                   system.cite(param::routing.key), wanted, fabric, join(names));
}

void Routing::warn_unused_keys(const System& system, Warnings& warnings) const {
  Names unused;
  if (engine != updown) unused.push_back(param::roots.key);
  if (!spreads()) unused.push_back(param::adaptive_efficiency.key);
  system.warn_unused(unused, param::routing.key, fmt::format("the routing is {}", name()),
                     warnings);
}

}  // namespace collsim
