#include "mpi/settings.hpp"

#include <cstdlib>
#include <nlohmann/json.hpp>

#include "models/base/errors.hpp"

namespace collsim {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(JobShape, nodes, ranks_per_node, is_shuffled, seed, hosts)

namespace mpi {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Settings, is_native, algorithms, table, msccl_program, plugins,
                                   is_unchecked, system, overrides, directory, shape, is_cyclic,
                                   compute_scale, recording, marker)

std::string Settings::to_text() const { return nlohmann::json(*this).dump(); }

std::string Settings::common_text() const {
  return nlohmann::json{is_native, algorithms, table,     msccl_program,
                        plugins,   system,     overrides, recording}
      .dump();
}

Settings Settings::from_environment() {
  const char* text = std::getenv(variable);
  if (text == nullptr)
    throw InputError("this program must be started by `collsim mpi` or `collsim smpi`.");
  return nlohmann::json::parse(text);
}

}  // namespace mpi
}  // namespace collsim
