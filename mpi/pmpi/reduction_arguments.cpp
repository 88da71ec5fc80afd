// MPI requires the same count, datatype and operator on all ranks of a reduction.
#include <algorithm>
#include <array>
#include <bit>

#include "models/base/errors.hpp"
#include "mpi/pmpi/arguments.hpp"

namespace collsim::mpi {
namespace {

template <class Handle>
bool is_among(Handle handle, std::initializer_list<std::type_identity_t<Handle>> handles) {
  return std::ranges::find(handles, handle) != handles.end();
}

bool is_predefined(MPI_Op op) {
  return is_among(op, {MPI_SUM, MPI_PROD, MPI_MIN, MPI_MAX, MPI_LAND, MPI_LOR, MPI_LXOR, MPI_BAND,
                       MPI_BOR, MPI_BXOR, MPI_MINLOC, MPI_MAXLOC});
}

// The algorithm only passes the operator on, so any Op can stand for those that it lacks.
Op op_like(MPI_Op op) {
  if (op == MPI_PROD) return Op::prod;
  if (op == MPI_MIN || op == MPI_MINLOC) return Op::min;
  return op == MPI_MAX || op == MPI_MAXLOC ? Op::max : Op::sum;
}

// A type that is not known to be an integer counts as floating, whose order of sums matters.
Datatype datatype_like(const TypeInfo& type) {
  const bool is_integer = is_among(
      type.type, {MPI_INT, MPI_UNSIGNED, MPI_LONG, MPI_UNSIGNED_LONG, MPI_LONG_LONG,
                  MPI_UNSIGNED_LONG_LONG, MPI_INT32_T, MPI_UINT32_T, MPI_INT64_T, MPI_UINT64_T});
  if (type.extent % 8 == 0) return is_integer ? Datatype::i64 : Datatype::f64;
  if (type.extent % 4 == 0) return is_integer ? Datatype::i32 : Datatype::f32;
  return type.extent % 2 == 0 ? Datatype::f16 : Datatype::u8;
}

class Reduction {
 public:
  Reduction(Operation operation, Count count, MPI_Datatype type, MPI_Op op) : element_(type) {
    if (type == MPI_DATATYPE_NULL) throw RunError("the datatype is null.");
    arguments.job = {.operation = operation,
                     .count = static_cast<std::uint64_t>(count),
                     .datatype = datatype_like(element_),
                     .op = op_like(op)};
    arguments.type = type;
    arguments.op = op;
    if (!is_predefined(op)) {
      arguments.refusal = "a user-defined operator";
    } else if (!element_.is_predefined) {
      arguments.refusal = "a reduction of a derived datatype";
    } else {
      // The padding of a pair such as MPI_DOUBLE_INT travels with it.
      element_.size = element_.extent;
      element_.is_contiguous = true;
      arguments.element_bytes = static_cast<std::uint64_t>(element_.extent);
    }
  }

  [[nodiscard]] Staging buffer(const void* data, Count count) const {
    return std::move(Staging().add(data, 0, count, element_));
  }
  // In place, it is a copy of the receive buffer.
  [[nodiscard]] Staging input(const void* send, const void* receive, Count count) const {
    return send == MPI_IN_PLACE ? std::move(buffer(receive, count).as_copy()) : buffer(send, count);
  }

  Arguments arguments;

 private:
  TypeInfo element_;
};

Arguments describe_whole_vector(Operation operation, const void* send, void* receive, Count count,
                                MPI_Datatype type, MPI_Op op) {
  Reduction reduction(operation, count, type, op);
  Arguments& arguments = reduction.arguments;
  arguments.job.in_place = send == MPI_IN_PLACE;
  if (!arguments.job.in_place) arguments.input = reduction.buffer(send, count);
  arguments.output = reduction.buffer(receive, count);
  return std::move(arguments);
}

Arguments describe_blocks(const void* send, void* receive, Count total, Count own,
                          MPI_Datatype type, MPI_Op op) {
  Reduction reduction(Operation::reduce_scatter, total, type, op);
  Arguments& arguments = reduction.arguments;
  arguments.input = reduction.buffer(send == MPI_IN_PLACE ? receive : send, total);
  arguments.output = reduction.buffer(receive, own);
  // In place, MPI puts the result at the start of the input, which is in use until the end.
  if (send == MPI_IN_PLACE) arguments.output.as_copy();
  return std::move(arguments);
}

}  // namespace

Arguments describe_allreduce(Caller /*caller*/, const void* send, void* receive, Count count,
                             MPI_Datatype type, MPI_Op op) {
  return describe_whole_vector(Operation::allreduce, send, receive, count, type, op);
}

Arguments describe_scan(Caller /*caller*/, const void* send, void* receive, Count count,
                        MPI_Datatype type, MPI_Op op) {
  return describe_whole_vector(Operation::scan, send, receive, count, type, op);
}

Arguments describe_exscan(Caller caller, const void* send, void* receive, Count count,
                          MPI_Datatype type, MPI_Op op) {
  Reduction reduction(Operation::exscan, count, type, op);
  Arguments& arguments = reduction.arguments;
  arguments.input = reduction.input(send, receive, count);
  arguments.output = caller.rank == 0 ? Staging::temporary(arguments.input.bytes())
                                      : reduction.buffer(receive, count);
  return std::move(arguments);
}

Arguments describe_reduce(Caller caller, const void* send, void* receive, Count count,
                          MPI_Datatype type, MPI_Op op, int root) {
  Reduction reduction(Operation::reduce, count, type, op);
  Arguments& arguments = reduction.arguments;
  arguments.job.root = root;
  arguments.input = reduction.input(send, receive, count);
  if (caller.rank == root) arguments.output = reduction.buffer(receive, count);
  return std::move(arguments);
}

Arguments describe_reduce_scatter_block(Caller caller, const void* send, void* receive, Count count,
                                        MPI_Datatype type, MPI_Op op) {
  return describe_blocks(send, receive, count * caller.size, count, type, op);
}

Arguments describe_reduce_scatter(Caller caller, const void* send, void* receive, CountArray counts,
                                  MPI_Datatype type, MPI_Op op) {
  Count total = 0;
  bool are_equal = true;
  for (int rank = 0; rank < caller.size; ++rank) {
    total += counts[rank];
    are_equal &= counts[rank] == counts[0];
  }
  Arguments arguments = describe_blocks(send, receive, total, counts[caller.rank], type, op);
  if (!are_equal) arguments.refusal = "unequal blocks";
  return arguments;
}

}  // namespace collsim::mpi
