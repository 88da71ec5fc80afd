#include "algorithms/patterns/by_node.hpp"

#include <fmt/core.h>

#include "algorithms/catalogue.hpp"
#include "algorithms/core/operations.hpp"

namespace collsim {

Task allreduce_by_leaders(Comm comm, Call call, std::function<Task(Comm, Call)> between) {
  const Comm node = comm.within_node();
  if (node.size() == 1) {
    co_await between(comm.across_nodes(), call);
    co_return;
  }
  call.root = 0;
  co_await use<"reduce/binomial">()(node, call);
  const Call result = call.with_buffers(call.output, call.output);
  if (node.rank() == 0) co_await between(comm.across_nodes(), result);
  co_await use<"bcast/binomial">()(node, result);
}

std::string inner_refusal(Job job, const Settings& settings, std::string_view parameter,
                          Part part) {
  const Variant& inner = settings.algorithm(parameter);
  if (inner.algorithm->granule > 1)
    return fmt::format("{}={} cannot be part of another algorithm, as it takes only some sizes",
                       parameter, inner.name());
  const bool cuts_unevenly = !traits_of(job.operation).blocked;
  job.operation = inner.algorithm->operation;
  job.root = 0;
  if (part == Part::within_node) job.nodes = 1;
  if (part == Part::across_nodes) job.ranks_per_node = 1;
  // An algorithm may cut a vector into shares or segments, whose blocks need not be equal.
  if (cuts_unevenly) job.count = static_cast<std::uint64_t>(job.ranks()) + 1;
  const std::string reason = inner.refusal(job);
  if (reason.empty()) return {};
  return fmt::format("{}={} gets {}, and {}", parameter, inner.name(),
                     counted(static_cast<std::size_t>(job.ranks()), "rank"), reason);
}

std::string layers_refusal(const Job& job, const Settings& settings) {
  for (const Settings::Value& value : settings.values()) {
    if (!value.variant) continue;
    std::string reason =
        inner_refusal(job, settings, value.name,
                      value.name == "between" ? Part::across_nodes : Part::within_node);
    if (!reason.empty()) return reason;
  }
  return {};
}

}  // namespace collsim
