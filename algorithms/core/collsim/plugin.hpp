// A shared library that gives collsim more algorithms, through `--plugin`:
//
//   COLLSIM_PLUGIN(registry) { registry.add({.operation = ..., .name = "mine", .run = mine}); }
#pragma once

#include "collsim/registry.hpp"

namespace collsim {

// Changes with the layout of anything in these headers. A plug-in must then be compiled again.
constexpr int plugin_abi = 4;

}  // namespace collsim

// NOLINTBEGIN(bugprone-macro-parentheses): the argument names a parameter
#define COLLSIM_PLUGIN(registry)                                          \
  extern "C" [[gnu::visibility("default")]] int collsim_plugin_abi() {    \
    return collsim::plugin_abi;                                           \
  }                                                                       \
  extern "C" [[gnu::visibility("default")]] void collsim_plugin_register( \
      collsim::Registry& registry)
// NOLINTEND(bugprone-macro-parentheses)
