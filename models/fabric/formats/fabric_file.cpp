#include "models/fabric/formats/fabric_file.hpp"

#include "models/base/errors.hpp"

namespace collsim {

void require_room(double switches, double cables, std::string_view place) {
  if (switches <= max_imported_switches && cables <= max_imported_cables) {
    return;
  }
  throw InputError("{}: the fabric is past the limit of {} switches and {} cables.", place,
                   max_imported_switches, max_imported_cables);
}

}  // namespace collsim
