#pragma once

#include "algorithms/core/variant.hpp"

namespace collsim::test {

inline const Registry& builtins() { return builtin_algorithms(); }

inline std::vector<const Algorithm*> every_builtin() {
  std::vector<const Algorithm*> all;
  for (std::size_t index = 0; index < operation_names().size(); ++index)
    std::ranges::copy(builtins().algorithms(static_cast<Operation>(index)),
                      std::back_inserter(all));
  return all;
}

inline Variant builtin(Operation operation, const std::string& name) {
  return builtins().find(operation, name);
}

}  // namespace collsim::test
