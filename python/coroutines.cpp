#include "python/coroutines.hpp"

#include <set>

#include "algorithms/core/collective_offload.hpp"
#include "sim/plan/request_text.hpp"

namespace collsim::python {
namespace {

// A process that runs algorithms has one thread.
RankCall* running_call = nullptr;

[[noreturn]] void throw_as_fault(const py::error_already_set& error, std::string_view who) {
  const py::module_ traceback = py::module_::import("traceback");
  const std::string message = py::str(error.value());
  // A report puts the job after the first line.
  std::string text =
      fmt::format("raises {}:{}{}", error.type().attr("__name__").cast<std::string>(),
                  message.find('\n') == std::string::npos ? " " : "\n  ", message);
  std::set<std::string> places;  // a recursion repeats them
  for (const py::handle frame :
       traceback.attr("extract_tb")(error.trace() ? error.trace() : py::none())) {
    const auto file = frame.attr("filename").cast<std::string>();
    const std::string place =
        detail::describe(Where(file.c_str(), frame.attr("lineno").cast<std::uint32_t>()));
    if (places.insert(place).second) text += fmt::format("\n  {} at {}", who, place);
  }
  throw RunError("{}", text);
}

// Runs Python's code as part of the call, and turns what it raises into a fault.
template <class Step>
auto within(RankCall& call, int rank, const Step& step) {
  running_call = &call;
  const std::unique_ptr<RankCall, void (*)(RankCall*)> leave(
      &call, [](RankCall* /*call*/) { running_call = nullptr; });
  try {
    auto result = step();
    if (call.fault) std::rethrow_exception(call.fault);
    return result;
  } catch (const py::error_already_set& error) {
    if (call.fault) std::rethrow_exception(call.fault);
    throw_as_fault(error, fmt::format("rank {}", rank));
  }
}

// Unset once the coroutine has returned.
std::optional<std::uint64_t> resume(const py::object& coroutine) {
  PyObject* yielded = nullptr;
  const PySendResult status = PyIter_Send(coroutine.ptr(), Py_None, &yielded);
  if (status == PYGEN_ERROR) throw py::error_already_set();
  const auto awaited = py::reinterpret_steal<py::object>(yielded);
  if (status == PYGEN_RETURN) return std::nullopt;
  if (!py::isinstance<Handle<RequestKey>>(awaited)) {
    constexpr const char* fault =
        "awaits something that is not a request of its Comm, such as one of asyncio's";
    coroutine.attr("throw")(py::handle(PyExc_TypeError)(fault));  // for the line of the await
    throw RunError("{}", fault);
  }
  return awaited.cast<const Handle<RequestKey>&>()->key;
}

Task run_on_rank(py::object function, Comm comm, Call call) {
  RankCall rank_call;
  const py::dict parameters;
  for (const Settings::Value& value : call.settings->values())
    parameters[value.name.c_str()] = value.number;
  py::object with_parameters =
      py::module_::import("functools").attr("partial")(function, **parameters);
  py::tuple arguments =
      within(rank_call, comm.rank(), [&] { return py::make_tuple(Handle(call)); });
  // NOLINTNEXTLINE(misc-const-correctness): co_await changes it
  Task main = run_branch(&rank_call, comm, std::move(with_parameters), std::move(arguments));
  co_await main;
}

std::string refusal_by(const py::object& function, const Job& job) {
  try {
    const py::object reason = function(Job(job));
    return py::bool_(reason) ? std::string(py::str(reason)) : "";
  } catch (const py::error_already_set& error) {
    throw_as_fault(error, "its refusal");
  }
}

}  // namespace

RankCall::RankCall() {
  static std::uint64_t calls = 0;
  id_ = ++calls;
}

RankCall* RankCall::running_or_null() { return running_call; }

RankCall& RankCall::running() {
  if (running_call == nullptr) throw py::value_error("no algorithm is running");
  return *running_call;
}

std::uint64_t RankCall::keep(Request request) {
  requests_.emplace(++keys_, std::move(request));
  return keys_;
}

Request RankCall::take_request(std::uint64_t key) {
  auto node = requests_.extract(key);
  return node.empty() ? Request() : std::move(node.mapped());
}

std::uint64_t RankCall::begin_loop(const Comm& comm, int count, int lead_in, Where where) {
  loops_.try_emplace(++keys_, comm, count, lead_in, where);
  return keys_;
}

std::optional<int> RankCall::next_iteration(std::uint64_t key) {
  const auto found = loops_.find(key);
  if (found == loops_.end()) return std::nullopt;
  Repeat::Iterator iteration = found->second.repeat.begin();
  if (std::exchange(found->second.has_begun, true)) ++iteration;
  if (iteration != Repeat::end()) return *iteration;
  end_loop(key);
  return std::nullopt;
}

Where caller() {
  // An action keeps a pointer to the name.
  static std::set<std::string, std::less<>> file_names;
  PyFrameObject* frame = PyEval_GetFrame();
  if (frame == nullptr) return {};
  const auto code =
      py::reinterpret_steal<py::object>(reinterpret_cast<PyObject*>(PyFrame_GetCode(frame)));
  return {file_names.insert(code.attr("co_filename").cast<std::string>()).first->c_str(),
          static_cast<std::uint32_t>(PyFrame_GetLineNumber(frame))};
}

Task run_branch(RankCall* call, Comm comm, py::object function, py::tuple arguments) {
  const py::object coroutine =
      within(*call, comm.rank(), [&] { return function(Handle(comm), *arguments); });
  if (!PyCoro_CheckExact(coroutine.ptr()))
    throw RunError("forks a function that is not an async def");
  while (const auto key = within(*call, comm.rank(), [&] { return resume(coroutine); })) {
    Request request = call->take_request(*key);
    co_await request;
  }
}

Offload parse_offload(std::string_view text) {
  return plan::parse_choice<Offload>(
      "the offload", text, {"sharp", "multicast", "nvls", "core_direct"}, "one that collsim has");
}

Algorithm algorithm_from(const py::handle& entry) {
  const auto text_of = [&](const char* field) { return entry.attr(field).cast<std::string>(); };
  Algorithm algorithm{.operation = plan::parse_operation(text_of("operation")),
                      .name = text_of("name"),
                      .summary = text_of("summary")};
  if (traits_of(algorithm.operation).routed)
    throw InputError("an algorithm for {} must be a C++ plug-in.", name_of(algorithm.operation));
  for (const auto& [name, value] : entry.attr("parameters").cast<py::dict>())
    algorithm.parameters.push_back({.name = py::str(name),
                                    .type = Parameter::Type::size,
                                    .values = {py::str(value)},
                                    .least = 0,
                                    .most = INT64_MAX});
  if (!entry.attr("needs").is_none()) algorithm.needs = parse_offload(text_of("needs"));
  if (const py::object refusal = entry.attr("refusal"); !refusal.is_none())
    algorithm.refusal = [refusal](const Job& job, const Settings& /*settings*/) {
      return refusal_by(refusal, job);
    };
  algorithm.run = std::bind_front(run_on_rank, py::object(entry.attr("function")));
  return algorithm;
}

}  // namespace collsim::python
