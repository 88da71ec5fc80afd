#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "algorithms/core/layout.hpp"
#include "collsim/registry.hpp"
#include "models/units/errors.hpp"

namespace collsim {

// An algorithm with a value for each of its parameters.
struct Variant {
  const Algorithm* algorithm = nullptr;
  Settings settings;

  // As --algorithm takes it, without the parameters that have their default.
  [[nodiscard]] std::string name() const;
  // Such as "allreduce/ring".
  [[nodiscard]] std::string title() const;
  // Why it cannot serve the job, or "".
  [[nodiscard]] std::string refusal(const Job& job) const;
};

// Every combination of the declared values, the defaults first.
std::vector<Variant> variants_of(const Algorithm& algorithm);

// Reads "name" or "name:key=value,key=value".
Variant parse_variant(const Registry& registry, Operation operation, std::string_view text);

// Puts the algorithm and the job into the first line of a fault that a back end has raised.
RunError report_fault(const Variant& variant, const Job& job, const Layout& layout,
                      const std::exception& fault);

}  // namespace collsim
