#pragma once

#include <cstdint>

#include "emu/fabric/libfabric.hpp"

namespace collsim::test {

// What the providers of special hardware demand, and software providers do not.
struct Demands {
  int mr_mode = 0;  // any of FI_MR_LOCAL, FI_MR_ENDPOINT and FI_MR_RAW
  unsigned tag_bits = 64;
  std::size_t cq_data_size = 8;
  std::size_t max_message_size = SIZE_MAX;
  std::size_t inject_size = SIZE_MAX;
  std::size_t address_padding = 0;
};

// While it exists, libfabric's providers announce the demands, and fail any call that breaks them.
// A process may use only one provider meanwhile.
class StrictProvider {
 public:
  explicit StrictProvider(const Demands& demands);
  StrictProvider(const StrictProvider&) = delete;
  StrictProvider& operator=(const StrictProvider&) = delete;
  ~StrictProvider();
};

}  // namespace collsim::test
