#include "models/fabric/formats/fabric_file.hpp"

#include "models/units/errors.hpp"

namespace collsim {

void require_room(double switches, double cables, std::string_view place) {
  if (switches <= most_imported_switches && cables <= most_imported_cables) {
    return;
  }
  throw InputError("{}: the fabric is past the limit of {} switches and {} cables.", place,
                   most_imported_switches, most_imported_cables);
}

}  // namespace collsim
