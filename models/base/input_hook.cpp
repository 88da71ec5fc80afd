#include "models/base/input_hook.hpp"

namespace collsim {
namespace {

InputHook input_hook = nullptr;

}  // namespace

void set_input_hook(InputHook hook) { input_hook = hook; }

void announce_input(const std::string& path) {
  if (input_hook != nullptr) input_hook(path);
}

}  // namespace collsim
