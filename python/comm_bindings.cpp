#include "python/comm_bindings.hpp"

#include <pybind11/stl.h>

#include "algorithms/core/action.hpp"
#include "python/coroutines.hpp"
#include "sim/plan/request_text.hpp"

namespace collsim::python {
namespace {

using namespace py::literals;
using PyBlocks = Handle<Blocks>;
using PyBuffer = Handle<Buffer>;
using PyCall = Handle<Call>;
using PyComm = Handle<Comm>;
using PyRemote = Handle<Remote*>;
using PyRequest = Handle<RequestKey>;

PyRequest started(Request request) {
  return RequestKey{RankCall::running().keep(std::move(request))};
}

// The iterator of Comm.repeat. A `break` drops it, which ends the loop as in C++.
class PyRepeat {
 public:
  PyRepeat(const Comm& comm, int count, int lead_in)
      : key_(RankCall::running().begin_loop(comm, count, lead_in, caller())) {}
  PyRepeat(const PyRepeat&) = delete;
  PyRepeat& operator=(const PyRepeat&) = delete;
  ~PyRepeat() {
    if (key_.is_usable()) RankCall::running_or_null()->end_loop(key_.unchecked());
  }

  [[nodiscard]] int next() const {
    const std::uint64_t key = *key_;
    const std::optional<int> iteration = RankCall::running().next_iteration(key);
    if (!iteration) throw py::stop_iteration();
    return *iteration;
  }

 private:
  Handle<std::uint64_t> key_;
};

const Variant& builtin(const std::string& operation, const std::string& name) {
  // A variant must outlive its calls.
  static std::map<std::pair<std::string, std::string>, Variant> found;
  const std::pair key(operation, name);
  try {
    if (!found.contains(key))
      found.emplace(key, reading("the built-in algorithm", [&] {
                      return builtin_algorithms().find(plan::parse_operation(operation), name);
                    }));
  } catch (const InputError& error) {
    throw py::value_error(error.what());
  }
  return found.at(key);
}

void bind_buffers(py::module_& module) {
  py::class_<PyBuffer>(module, "Buffer")
      .def_property_readonly("count", [](const PyBuffer& self) { return self->count(); })
      .def_property_readonly("bytes", [](const PyBuffer& self) { return self->bytes(); })
      .def_property_readonly("memory", [](const PyBuffer& self) { return name_of(self->memory()); })
      .def(
          "slice",
          [](const PyBuffer& self, std::uint64_t first, std::uint64_t count) -> PyBuffer {
            return self->slice(first, count, caller());
          },
          "first"_a, "count"_a)
      .def(
          "first",
          [](const PyBuffer& self, std::uint64_t count) -> PyBuffer {
            return self->first(count, caller());
          },
          "count"_a)
      .def(
          "split",
          [](const PyBuffer& self, int blocks) -> PyBlocks {
            return self->split(blocks, caller());
          },
          "blocks"_a)
      .def(
          "cut",
          [](const PyBuffer& self, int blocks, std::uint64_t count) -> PyBlocks {
            return self->cut(blocks, count, caller());
          },
          "blocks"_a, "count"_a)
      .def(
          "segments",
          [](const PyBuffer& self, std::uint64_t bytes) -> PyBlocks {
            return self->segments(bytes);
          },
          "bytes"_a)
      .def(
          "__eq__", [](const PyBuffer& self, const PyBuffer& other) { return *self == *other; },
          py::is_operator())
      .def("__repr__", [](const PyBuffer& self) { return detail::describe(*self); });

  py::class_<PyBlocks>(module, "Blocks")
      .def("__len__", [](const PyBlocks& self) { return self->size(); })
      .def("__getitem__",
           [](const PyBlocks& self, int index) -> PyBuffer {
             const int block = index < 0 && index >= -self->size() ? index + self->size() : index;
             // Python's `for` over the blocks ends at this error.
             if (block < 0 || block >= self->size())
               throw py::index_error(
                   fmt::format("there is no block {} among {}", index, self->size()));
             return self->range(block, block + 1);
           })
      .def(
          "range",
          [](const PyBlocks& self, int first, int last) -> PyBuffer {
            return self->range(first, last, caller());
          },
          "first"_a, "last"_a)
      .def_property_readonly("largest", [](const PyBlocks& self) { return self->largest(); });

  py::class_<PyRemote>(module, "Remote")
      .def(py::init([] { return PyRemote(&RankCall::running().new_remote()); }))
      .def_property_readonly("count", [](const PyRemote& self) { return (*self)->count(); })
      .def(
          "slice",
          [](const PyRemote& self, std::uint64_t first, std::uint64_t count) -> PyRemote {
            const Remote part = (*self)->slice(first, count, caller());
            return &(RankCall::running().new_remote() = part);
          },
          "first"_a, "count"_a);
}

void bind_calls(py::module_& module) {
  py::enum_<Op>(module, "Op")
      .value("sum", Op::sum)
      .value("prod", Op::prod)
      .value("min", Op::min)
      .value("max", Op::max);

  py::class_<PyCall>(module, "Call")
      .def_property_readonly("input", [](const PyCall& self) -> PyBuffer { return self->input; })
      .def_property_readonly("output", [](const PyCall& self) -> PyBuffer { return self->output; })
      .def_property_readonly("op", [](const PyCall& self) { return self->op; })
      .def_property_readonly("root", [](const PyCall& self) { return self->root; })
      .def(
          "input_blocks",
          [](const PyCall& self, int ranks) -> PyBlocks { return self->input_blocks(ranks); },
          "ranks"_a)
      .def(
          "output_blocks",
          [](const PyCall& self, int ranks) -> PyBlocks { return self->output_blocks(ranks); },
          "ranks"_a)
      .def(
          "with_buffers",
          [](const PyCall& self, const PyBuffer& input, const PyBuffer& output,
             std::optional<int> root) -> PyCall {
            Call call = self->with_buffers(*input, *output);
            call.root = root.value_or(call.root);
            return call;
          },
          "input"_a, "output"_a, "root"_a = py::none());

  py::class_<Job>(module, "Job")
      .def_property_readonly("ranks", &Job::ranks)
      .def_property_readonly("min_ranks_per_node", &Job::min_ranks_per_node)
      .def_property_readonly("bytes", &Job::bytes)
      .def_readonly("nodes", &Job::nodes)
      .def_readonly("ranks_per_node", &Job::ranks_per_node)
      .def_readonly("count", &Job::count)
      .def_readonly("root", &Job::root)
      .def_readonly("in_place", &Job::in_place);

  py::class_<PyRequest>(module, "Request").def("__await__", [](const py::object& self) {
    std::ignore = *self.cast<const PyRequest&>();  // throws here, at the line of the await
    return py::iter(py::make_tuple(self));
  });

  py::class_<PyRepeat>(module, "Repeat")
      .def("__iter__", [](const py::object& self) { return self; })
      .def("__next__", &PyRepeat::next);
}

void bind_messages(py::class_<PyComm>& comm) {
  comm.def(
          "send",
          [](const PyComm& self, const PyBuffer& data, int to) {
            return started(self->send(*data, to, caller()));
          },
          "data"_a, "to"_a)
      .def(
          "recv",
          [](const PyComm& self, const PyBuffer& data, int source) {
            return started(self->recv(*data, source, caller()));
          },
          "data"_a, "source"_a)
      .def(
          "sendrecv",
          [](const PyComm& self, const PyBuffer& outgoing, int to, const PyBuffer& incoming,
             int source) {
            return started(self->sendrecv(*outgoing, to, *incoming, source, caller()));
          },
          "outgoing"_a, "to"_a, "incoming"_a, "source"_a)
      .def(
          "recv_reduce",
          [](const PyComm& self, int source, const PyBuffer& operand, const PyBuffer& result,
             Op op) {
            return started(self->recv_reduce(source, *operand, into(*result), op, caller()));
          },
          "source"_a, "operand"_a, "into"_a, "op"_a)
      .def(
          "sendrecv_reduce",
          [](const PyComm& self, const PyBuffer& outgoing, int to, int source,
             const PyBuffer& operand, const PyBuffer& result, Op op) {
            return started(self->sendrecv_reduce(*outgoing, to, source, *operand, into(*result), op,
                                                 caller()));
          },
          "outgoing"_a, "to"_a, "source"_a, "operand"_a, "into"_a, "op"_a)
      .def(
          "expose",
          [](const PyComm& self, const PyBuffer& data, int to) {
            return started(self->expose(*data, to, caller()));
          },
          "data"_a, "to"_a)
      .def(
          "attach",
          [](const PyComm& self, const PyRemote& handle, int source) {
            return started(self->attach(**handle, source, caller()));
          },
          "handle"_a, "source"_a)
      .def(
          "put",
          [](const PyComm& self, const PyBuffer& data, const PyRemote& target) {
            return started(self->put(*data, **target, caller()));
          },
          "data"_a, "target"_a)
      .def(
          "get",
          [](const PyComm& self, const PyRemote& source, const PyBuffer& target) {
            return started(self->get(**source, into(*target), caller()));
          },
          "source"_a, "into"_a)
      .def(
          "signal", [](const PyComm& self, int to) { return started(self->signal(to, caller())); },
          "to"_a)
      .def(
          "wait_signal",
          [](const PyComm& self, int source) {
            return started(self->wait_signal(source, caller()));
          },
          "source"_a);
}

void bind_local_work(py::class_<PyComm>& comm) {
  comm.def(
          "copy",
          [](const PyComm& self, const PyBuffer& source, const PyBuffer& target) {
            return started(self->copy(*source, into(*target), caller()));
          },
          "source"_a, "into"_a)
      .def(
          "reduce",
          [](const PyComm& self, const PyBuffer& left, const PyBuffer& right,
             const PyBuffer& result,
             Op op) { return started(self->reduce(*left, *right, into(*result), op, caller())); },
          "left"_a, "right"_a, "into"_a, "op"_a)
      .def(
          "scratch",
          [](const PyComm& self, const PyBuffer& like, std::uint64_t count,
             const std::optional<std::string>& memory) -> PyBuffer {
            Scratch scratch = self->scratch(
                *like, count, memory ? plan::parse_memory(*memory) : like->memory(), caller());
            return RankCall::running().keep(std::move(scratch));
          },
          "like"_a, "count"_a, "memory"_a = py::none())
      .def("fork",
           [](const PyComm& self, const py::object& branch, const py::args& arguments) {
             if (PyCallable_Check(branch.ptr()) == 0)
               throw py::type_error(
                   "fork takes a function and its arguments, as in comm.fork(branch, call)");
             return started(self->fork(std::bind_front(run_branch, &RankCall::running()), branch,
                                       py::tuple(arguments)));
           })
      .def(
          "run",
          [](const PyComm& self, const std::string& operation, const std::string& name,
             const PyCall& call) { return started(self->fork(builtin(operation, name), *call)); },
          "operation"_a, "algorithm"_a, "call"_a)
      .def(
          "repeat",
          [](const PyComm& self, int count, int lead_in) {
            return std::make_unique<PyRepeat>(*self, count, lead_in);
          },
          "count"_a, "lead_in"_a = 1);
}

void bind_groups(py::class_<PyComm>& comm) {
  comm.def_property_readonly("rank", [](const PyComm& self) { return self->rank(); })
      .def_property_readonly("size", [](const PyComm& self) { return self->size(); })
      .def_property_readonly("rails", [](const PyComm& self) { return self->rails(); })
      .def(
          "tagged",
          [](const PyComm& self, std::uint64_t tag) -> PyComm { return self->tagged(tag); },
          "tag"_a)
      .def(
          "subgroup",
          [](const PyComm& self, int first, int stride, int size) -> PyComm {
            return self->subgroup(first, stride, size, caller());
          },
          "first"_a, "stride"_a, "size"_a)
      .def("within_node", [](const PyComm& self) -> PyComm { return self->within_node(); })
      .def("across_nodes", [](const PyComm& self) -> PyComm { return self->across_nodes(); })
      .def(
          "node_of", [](const PyComm& self, int rank) { return self->node_of(rank, caller()); },
          "rank"_a)
      .def("torus_dimensions", [](const PyComm& self) { return self->torus_dimensions(); })
      .def(
          "torus_coordinates",
          [](const PyComm& self, int rank) { return self->torus_coordinates(rank, caller()); },
          "rank"_a)
      .def(
          "dragonfly_group",
          [](const PyComm& self, int rank) { return self->dragonfly_group(rank, caller()); },
          "rank"_a)
      .def(
          "on_rail",
          [](const PyComm& self, int rail) -> PyComm { return self->on_rail(rail, caller()); },
          "rail"_a)
      .def(
          "on_channel",
          [](const PyComm& self, int channel, const std::string& protocol) -> PyComm {
            return self->on_channel(channel,
                                    plan::parse_choice<Protocol>("the protocol", protocol,
                                                                 protocol_names(), "one of NCCL's"),
                                    caller());
          },
          "channel"_a, "protocol"_a = "simple")
      .def(
          "ring_through_node",
          [](const PyComm& self, int ring) { return self->ring_through_node(ring); }, "ring"_a)
      .def("nodes_in_domain", [](const PyComm& self) { return self->nodes_in_domain(); });
}

void bind_offloads(py::class_<PyComm>& comm) {
  comm.def(
          "offers",
          [](const PyComm& self, const std::string& engine) {
            return self->offers(parse_offload(engine));
          },
          "engine"_a)
      .def(
          "offload_allreduce",
          [](const PyComm& self, const std::string& engine, const PyBuffer& input,
             const PyBuffer& output, Op op) {
            return started(self->offload_allreduce(parse_offload(engine), *input, into(*output), op,
                                                   caller()));
          },
          "engine"_a, "input"_a, "into"_a, "op"_a)
      .def(
          "offload_reduce_scatter",
          [](const PyComm& self, const std::string& engine, const PyBuffer& input,
             const PyBuffer& output, Op op) {
            return started(self->offload_reduce_scatter(parse_offload(engine), *input,
                                                        into(*output), op, caller()));
          },
          "engine"_a, "input"_a, "into"_a, "op"_a)
      .def(
          "offload_allgather",
          [](const PyComm& self, const std::string& engine, const PyBuffer& input,
             const PyBuffer& output) {
            return started(
                self->offload_allgather(parse_offload(engine), *input, into(*output), caller()));
          },
          "engine"_a, "input"_a, "into"_a)
      .def(
          "offload_bcast",
          [](const PyComm& self, const std::string& engine, const PyBuffer& data, int root) {
            return started(self->offload_bcast(parse_offload(engine), *data, root, caller()));
          },
          "engine"_a, "data"_a, "root"_a)
      .def("on_adapter", [](const PyComm& self) -> PyComm { return self->on_adapter(caller()); });
}

// Keeps what Comm throws for the runtime, which needs the exception's own type.
void keep_fault(
    std::exception_ptr thrown) {  // NOLINT(performance-unnecessary-value-param): pybind11's type
  RankCall* call = RankCall::running_or_null();
  if (call == nullptr) std::rethrow_exception(thrown);
  try {
    std::rethrow_exception(thrown);
  } catch (const py::builtin_exception&) {
    throw;
  } catch (...) {
    if (!call->fault) call->fault = thrown;
    PyErr_SetString(PyExc_BaseException, "the run has ended");
  }
}

}  // namespace

void bind_comm(py::module_& module) {
  py::register_local_exception_translator(keep_fault);
  bind_buffers(module);
  bind_calls(module);
  py::class_<PyComm> comm(module, "Comm");
  bind_messages(comm);
  bind_local_work(comm);
  bind_groups(comm);
  bind_offloads(comm);
}

}  // namespace collsim::python
