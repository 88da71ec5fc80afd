// For libFuzzer. COLLSIM_FUZZ_TARGET names the target, which writes in the working directory.
// Without it, this lists the targets.
#include <cstdint>
#include <cstdlib>

#include "models/base/errors.hpp"
#include "tests/fuzz/targets.hpp"

namespace {

const char* target_name() { return std::getenv("COLLSIM_FUZZ_TARGET"); }

}  // namespace

// NOLINTBEGIN(readability-identifier-naming): libFuzzer's
extern "C" int LLVMFuzzerInitialize(int* /*argc*/, char*** /*argv*/) {
  if (target_name() != nullptr) return 0;
  fmt::print("{}\n", collsim::join(collsim::fuzz::target_names(), "\n"));
  std::exit(0);
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const collsim::fuzz::Target target = collsim::fuzz::target_named(target_name());
  static const std::filesystem::path folder = std::filesystem::current_path();
  try {
    target({{reinterpret_cast<const char*>(data), size}, folder});
  } catch (const collsim::InputError&) {
    return 0;
  }
  return 0;
}
// NOLINTEND(readability-identifier-naming)
