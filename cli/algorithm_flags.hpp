#pragma once

#include "algorithms/core/variant.hpp"
#include "algorithms/formats/selection_table.hpp"
#include "algorithms/libraries/library.hpp"
#include "cli/commands.hpp"

namespace collsim::cli {

// The built-in algorithms, and those that the flags bring.
struct Catalogue {
  explicit Catalogue(const AlgorithmFlags& flags);

  // Throws an InputError if --algorithm is a file for another operation.
  void require_operation(Operation operation) const;
  // Throws a RunError with the checker's report, if --algorithm is a file that is wrong.
  void vet_program() const;
  // True if it runs a plug-in's code.
  [[nodiscard]] bool is_foreign(const Variant& variant) const;

  // An algorithm with its name as the library or the registry spells it, if either has it.
  [[nodiscard]] std::string respelled(const std::string& algorithm,
                                      const std::optional<Library>& library) const;

  // --algorithm, or what its table says.
  [[nodiscard]] std::string wanted_for(const Job& job) const {
    return table ? table->choice_for(job, registry) : wanted;
  }

  Registry registry;
  std::optional<SelectionTable> table;  // `wanted` is then "auto"
  std::string wanted;                   // --algorithm, with a file's algorithm by its name
  const Algorithm* program = nullptr;   // from that file
  int program_ranks = 0;
};

}  // namespace collsim::cli
