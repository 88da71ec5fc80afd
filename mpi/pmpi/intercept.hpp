// Defines MPI functions in place of the library's. Their parameter types differ between libraries,
// so they are taken from the declaration of the PMPI function.
#pragma once

#include <boost/preprocessor/repetition/enum.hpp>
#include <boost/preprocessor/repetition/enum_params.hpp>

#include "mpi/pmpi/session.hpp"

namespace collsim::mpi {

template <std::size_t Index, class... Parameters>
std::tuple_element_t<Index, std::tuple<Parameters...>> parameter_of(int (*)(Parameters...));

int intercept(const Function& function, const auto& library, const auto& body) {
  Session* session = environment::session();
  if (session == nullptr) return library();
  try {
    const Function* outer = session->enter(function);
    const int error = body(*session);
    session->leave(outer);
    return error;
  } catch (const std::exception& error) {
    fail(function.name, error);
  }
}

}  // namespace collsim::mpi

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names and declarations
#define COLLSIM_PARAMETER(unused, index, function) \
  decltype(collsim::mpi::parameter_of<index>(function)) a##index

// The last argument is the function's result. It may use the parameters a0, a1..., `session`, and
// `library()`, which makes the PMPI call with the parameters' current values.
#define COLLSIM_INTERCEPT(name, arity, role, ...)                                     \
  extern "C" int MPI_##name(BOOST_PP_ENUM(arity, COLLSIM_PARAMETER, PMPI_##name)) {   \
    static constexpr Function function{"MPI_" #name, Function::role};                 \
    const auto library = [&] { return PMPI_##name(BOOST_PP_ENUM_PARAMS(arity, a)); }; \
    return intercept(function, library,                                               \
                     [&]([[maybe_unused]] Session& session) { return __VA_ARGS__; }); \
  }

// For a function that MPI 4 also has with large counts.
#if MPI_VERSION >= 4
#define COLLSIM_INTERCEPT_COUNTED(name, ...) \
  COLLSIM_INTERCEPT(name, __VA_ARGS__) COLLSIM_INTERCEPT(name##_c, __VA_ARGS__)
#else
#define COLLSIM_INTERCEPT_COUNTED(name, ...) COLLSIM_INTERCEPT(name, __VA_ARGS__)
#endif
// NOLINTEND(bugprone-macro-parentheses)
