#pragma once

#include "emu/emulation.hpp"
#include "emu/session.hpp"
#include "models/base/errors.hpp"

namespace collsim::emu {

// Joins the launcher that started this process, or else starts `setup.ranks` processes.
void run_ranks(const Setup& setup, const std::function<void(Session&)>& work);

// Runs `step`, and prefixes any RunError with "rank N".
template <class Step>
auto as_rank(const Bootstrap& bootstrap, const Step& step) {
  try {
    return step();
  } catch (const RunError& error) {
    throw RunError("rank {} {}", bootstrap.rank(), error.what());
  }
}

}  // namespace collsim::emu
