// Gives a dispatch or a combine its routing of tokens to experts.
#pragma once

#include <cstdint>

#include "collsim/registry.hpp"

namespace collsim {

constexpr int max_tokens = 1 << 24;
constexpr int max_experts = 1 << 16;
constexpr int max_top_k = 64;
constexpr int default_tokens = 4096;

// Sets the routing and the count of a job that is already placed. The same spec on the same shape
// of job gives the same routing. Throws an InputError if the spec does not suit the job.
Job with_routing(Job job, const RoutingSpec& spec, std::uint64_t elements_per_token);

// For a job whose count is a multiple of `default_tokens`, or less than that: DeepSeek-V3's 8 of
// 256 experts, or of the next multiple of the ranks.
RoutingSpec default_routing_spec(const Job& job);

// The job's own routing, or else that of the default spec, which lasts as long as the process.
const TokenRouting& routing_of(const Job& job);

}  // namespace collsim
