#include "algorithms/formats/plugin.hpp"

#include <dlfcn.h>

#include <filesystem>

#include "collsim/plugin.hpp"
#include "models/base/errors.hpp"
#include "models/base/input_hook.hpp"
#include "models/base/text.hpp"

namespace collsim {

void load_plugin(const std::string& path, Registry& registry) {
  announce_input(path);
  // dlopen would search the library path for a bare file name, so "./" is prefixed.
  void* library = dlopen((std::filesystem::path(".") / path).c_str(), RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) throw InputError("cannot load the plug-in {}.", printable(dlerror()));
  const auto abi = reinterpret_cast<int (*)()>(dlsym(library, "collsim_plugin_abi"));
  const auto add = reinterpret_cast<void (*)(Registry&)>(dlsym(library, "collsim_plugin_register"));
  if (abi == nullptr || add == nullptr)
    throw InputError("{} is not a collsim plug-in: it has no COLLSIM_PLUGIN(registry) block.",
                     printable(path));
  if (abi() != plugin_abi)
    throw InputError(
        "{} was built against another version of collsim.\n  Build it again against this one.",
        printable(path));
  try {
    add(registry);
  } catch (const std::exception& error) {
    throw InputError("{}: {}", printable(path), error.what());
  }
}

}  // namespace collsim
