// The extension module collsim._core. Every command but a small prediction runs in a forked worker.
// Ctrl-C can then end it at any moment, and neither a crash nor a leak reaches the interpreter.
#include <dlfcn.h>
#include <pthread.h>
#include <pybind11/stl.h>

#include <csignal>
#include <shared_mutex>

#include "models/base/errors.hpp"
#include "models/base/input_hook.hpp"
#include "python/comm_bindings.hpp"
#include "python/commands.hpp"
#include "python/coroutines.hpp"
#include "reports/page.hpp"

namespace collsim::python {
namespace {

// A plug-in finds the public interface in this module, which Python has loaded privately.
void export_symbols_to_plugins() {
  Dl_info module{};
  dladdr(reinterpret_cast<void*>(&export_symbols_to_plugins), &module);
  if (dlopen(module.dli_fname, RTLD_LAZY | RTLD_NOLOAD | RTLD_GLOBAL) == nullptr)
    throw RunError("cannot offer collsim's functions to plug-ins: {}.", dlerror());
}

// Shared by threads that run the library without the interpreter's lock. A fork waits for them, as
// its child would inherit their mutexes locked.
std::shared_mutex library_in_use;

void make_forks_wait_for_library() {
  pthread_atfork([] { library_in_use.lock(); }, [] { library_in_use.unlock(); },
                 [] { std::construct_at(&library_in_use); });
}

std::optional<std::string> predict_if_small(const Keywords& keywords) {
  const std::optional<plan::CollectiveRequest> request = as_small_request(keywords);
  if (!request) return std::nullopt;
  const py::gil_scoped_release unlocked;
  const std::shared_lock in_use(library_in_use);
  return try_small_request(*request);
}

std::string run_in_worker(const std::string& command, const Keywords& keywords,
                          const std::string& call, const py::object& printed) {
  const bool runs_python = !printed.is_none();
  const auto work = [&](std::size_t /*task*/, sim::ProgressCounter& /*progress*/) {
    // The interpreter's handlers would only set a flag, and wake the caller's event loop.
    for (const int signal : {SIGINT, SIGTERM}) std::ignore = std::signal(signal, SIG_DFL);
    if (runs_python) {
      PyOS_AfterFork_Child();
      for (const char* stream : {"stdout", "stderr"}) PySys_SetObject(stream, printed.ptr());
    }
    if (command == "sweep" || keywords.has("plugin")) export_symbols_to_plugins();
    return run_command(command, keywords, call);
  };

  // The fork happens under the interpreter's lock, so that the worker inherits a whole interpreter.
  std::string reply;
  bool is_forking = runs_python;
  std::optional<py::gil_scoped_release> unlocked;
  const auto end_fork = [&] {
    if (std::exchange(is_forking, false)) PyOS_AfterFork_Parent();
  };
  if (is_forking) PyOS_BeforeFork();
  try {
    sim::run_in_workers(
        {.count = 1,
         .workers = 1,
         .work = work,
         .on_result = [&](std::size_t /*task*/, std::string text) { reply = std::move(text); },
         .on_progress =
             [](std::uint64_t /*progress*/) {
               const py::gil_scoped_acquire locked;
               if (PyErr_CheckSignals() != 0) throw py::error_already_set();
             },
         .name_of = [&](std::size_t /*task*/) { return "collsim." + command; },
         .on_fork =
             [&] {
               end_fork();
               unlocked.emplace();
             }});
  } catch (const RunError& error) {
    end_fork();
    return reply_to_failure(error.what());
  }
  return reply;
}

// `printed` is a file for what the algorithms print, or None if there are none.
std::string run(const std::string& command, const Keywords::Values& values, const std::string& call,
                const py::list& entries, const py::object& printed) {
  std::vector<Algorithm> algorithms;
  for (const py::handle entry : entries) algorithms.push_back(algorithm_from(entry));
  const Keywords keywords(values, std::move(algorithms));
  const std::optional<std::string> reply =
      command == "sim" ? predict_if_small(keywords) : std::nullopt;
  return reply ? *reply : run_in_worker(command, keywords, call, printed);
}

// Throws unless the algorithm can join the built-in ones. Returns its operation's usual spelling.
std::string_view require_valid(const py::handle& entry) {
  try {
    Registry registry;
    register_builtin_algorithms(registry);
    const Algorithm algorithm = algorithm_from(entry);
    registry.add(algorithm);
    return name_of(algorithm.operation);
  } catch (const InputError& error) {
    throw py::value_error(error.what());
  }
}

}  // namespace
}  // namespace collsim::python

PYBIND11_MODULE(_core, module) {
  namespace python = collsim::python;
  python::make_forks_wait_for_library();
  collsim::set_input_hook(python::refuse_large_input);
  module.attr("version") = COLLSIM_VERSION;
  module.def("run", python::run);
  module.def("require_valid", python::require_valid);
  module.def("plots_page", collsim::reports::plots_page);
  python::bind_comm(module);
}
