#pragma once

#include "emu/emulation.hpp"
#include "emu/session.hpp"

namespace collsim::emu {

struct CaseResult {
  Measurement measurement;
  std::string fault;  // empty if every result was right
};

// Collective. Only rank 0's result is filled in.
CaseResult measure(Session& session, const BenchmarkCase& point);

// Throws an InputError if the point's buffers would not fit.
void require_room(const Session& session, const BenchmarkCase& point,
                  std::uint64_t free_host_bytes);

}  // namespace collsim::emu
