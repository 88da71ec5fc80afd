#pragma once

#include <pybind11/pybind11.h>

namespace collsim::python {

// Comm, and the types that an algorithm handles through it. collsim/_core.pyi describes them.
void bind_comm(pybind11::module_& module);

}  // namespace collsim::python
