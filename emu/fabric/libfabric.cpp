#include "emu/fabric/libfabric.hpp"

#include <dlfcn.h>

#include <cstdlib>

#include "models/base/errors.hpp"

namespace collsim::emu {
namespace {

template <class Function>
void find(void* library, const char* name, Function& function) {
  function = reinterpret_cast<Function>(dlsym(library, name));
  if (function == nullptr) throw InputError("the installed libfabric has no {}.", name);
}

Libfabric load() {
  // The PSM libraries would turn every fatal signal into exit status 1, and leave files behind.
  setenv("IPATH_NO_BACKTRACE", "1", 0);
  setenv("HFI_NO_BACKTRACE", "1", 0);
  void* library = dlopen("libfabric.so.1", RTLD_NOW | RTLD_GLOBAL);
  if (library == nullptr) throw InputError("emu needs libfabric: {}.", dlerror());
  Libfabric api{};
  find(library, "fi_version", api.version);
  find(library, "fi_getinfo", api.getinfo);
  find(library, "fi_dupinfo", api.dupinfo);
  find(library, "fi_freeinfo", api.freeinfo);
  find(library, "fi_fabric", api.fabric);
  find(library, "fi_strerror", api.strerror);
  return api;
}

}  // namespace

Libfabric& libfabric() {
  static Libfabric api = load();
  return api;
}

void require_success(long result, std::string_view call) {
  if (result < 0)
    throw RunError("fails in {}: {}", call, libfabric().strerror(static_cast<int>(-result)));
}

}  // namespace collsim::emu
