// All that differs between SimGrid 3.32 and 4.
#pragma once

#include <simgrid/version.h>

#include <simgrid/kernel/routing/NetZoneImpl.hpp>
#include <simgrid/s4u/Comm.hpp>
#include <simgrid/s4u/Engine.hpp>
#include <simgrid/s4u/NetZone.hpp>
#include <string_view>

namespace collsim::sim {
namespace s4u = simgrid::s4u;
}

namespace collsim::sim::any_simgrid {

using Zone = simgrid::kernel::routing::NetZoneImpl;

#if SIMGRID_VERSION_MAJOR >= 4

constexpr std::string_view time_precision = "precision/timing";
constexpr std::string_view work_precision = "precision/work-amount";
constexpr auto add_host = &Zone::add_host;
constexpr auto add_link = &Zone::add_link;
using EndedComm = s4u::Comm;

inline const Zone& root_zone(const s4u::Engine& engine) {
  return *engine.get_netzone_root()->get_impl();
}

#else

constexpr std::string_view time_precision = "surf/precision";
constexpr std::string_view work_precision = "maxmin/precision";
constexpr auto add_host = &Zone::create_host;
constexpr auto add_link = &Zone::create_link;
using EndedComm = s4u::Activity;

inline const Zone& root_zone(const s4u::Engine& /*engine*/) {
  return *s4u::create_empty_zone("world")->seal()->get_impl();
}

#endif

}  // namespace collsim::sim::any_simgrid
