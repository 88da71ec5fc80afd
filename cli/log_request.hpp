#pragma once

#include "cli/requests.hpp"
#include "sim/studies/log_set.hpp"

namespace collsim::cli {

inline studies::LogRequest log_request(const LogFlags& flags) {
  studies::LogRequest request{system_request(flags),
                              algorithm_request(flags),
                              {},
                              parse_jobs(flags.jobs),
                              parse_method(flags)};
  std::ranges::transform(flags.logs, std::back_inserter(request.logs), logs::source_of);
  return request;
}

}  // namespace collsim::cli
