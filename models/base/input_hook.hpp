// Lets a program learn of every file that the readers open.
#pragma once

#include <functional>
#include <string>
#include <vector>

namespace collsim {

// It may refuse the file with an InputError.
using InputHook = void (*)(const std::string& path);
// For the whole process, before anything is read. The library sets none.
void set_input_hook(InputHook hook);

// Whatever opens a user's file calls this before reading it.
void announce_input(const std::string& path);

// Runs `read`, and returns the regular files that this process opened meanwhile, in order.
std::vector<std::string> inputs_of(const std::function<void()>& read);

}  // namespace collsim
