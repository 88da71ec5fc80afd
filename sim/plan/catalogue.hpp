#pragma once

#include "algorithms/formats/selection_table.hpp"
#include "sim/plan/request.hpp"

namespace collsim::plan {

// The built-in algorithms, and those that a request adds.
struct Catalogue {
  explicit Catalogue(const AlgorithmRequest& request);

  // Throws an InputError if the request names an MSCCL program for another operation.
  void require_operation(Operation operation) const;
  // Throws a RunError with the checker's report, if the request names an MSCCL program that is
  // wrong.
  void verify_program() const;
  // True if the variant runs a user's code, and the request wants that checked.
  [[nodiscard]] bool needs_check(const Variant& variant) const;
  // Checks each point that needs it, and throws a RunError with the checker's report on a fault.
  void verify(const std::vector<sim::Point>& points, int workers) const;
  // True if the registry or the library has an algorithm of that name for the operation.
  [[nodiscard]] bool knows(Operation operation, std::string_view algorithm,
                           const std::optional<Library>& library) const;
  // Returns `algorithm` with its name spelled as in the library or the registry, if either has it.
  [[nodiscard]] std::string respelled(const std::string& algorithm,
                                      const std::optional<Library>& library) const;

  Registry registry;
  std::string wanted;                   // the request's algorithm; an MSCCL program by its name
  std::optional<SelectionTable> table;  // if the request names one; `wanted` is then "auto"
  const Algorithm* program = nullptr;   // if the request names an MSCCL program
  int program_ranks = 0;
  bool is_unchecked;
};

}  // namespace collsim::plan
