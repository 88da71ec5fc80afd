#include "mpi/pmpi/staging.hpp"

#include <climits>
#include <cstring>

#include "models/base/errors.hpp"
#include "mpi/pmpi/environment.hpp"

namespace collsim::mpi {
namespace {

int combiner_of(MPI_Datatype type) {
  int unused = 0;
  int combiner = 0;
  PMPI_Type_get_envelope(type, &unused, &unused, &unused, &combiner);
  return combiner;
}

// Any other constructor could reorder the elements, even if it leaves no gaps.
bool repeats_a_contiguous_type(MPI_Datatype type, int combiner) {
  if (combiner != MPI_COMBINER_CONTIGUOUS && combiner != MPI_COMBINER_DUP) return false;
  int count = 0;
  MPI_Aint no_address = 0;
  MPI_Datatype element = MPI_DATATYPE_NULL;
  PMPI_Type_get_contents(type, 1, 0, 1, &count, &no_address, &element);
  const TypeInfo info(element);
  if (!info.is_predefined) PMPI_Type_free(&element);
  return info.is_contiguous;
}

}  // namespace

TypeInfo::TypeInfo(MPI_Datatype datatype) : type(datatype) {
  if (type == MPI_DATATYPE_NULL) return;
  MPI_Count bytes = 0;
  MPI_Aint lower_bound = 0;
  MPI_Aint span = 0;
  PMPI_Type_size_x(type, &bytes);
  PMPI_Type_get_extent(type, &lower_bound, &span);
  size = bytes;
  extent = span;
  const int combiner = combiner_of(type);
  is_predefined = combiner == MPI_COMBINER_NAMED || combiner == MPI_COMBINER_F90_REAL ||
                  combiner == MPI_COMBINER_F90_COMPLEX || combiner == MPI_COMBINER_F90_INTEGER;
  is_contiguous = size == extent && (is_predefined || repeats_a_contiguous_type(type, combiner));
}

Staging& Staging::add(const void* base, std::int64_t displacement, std::int64_t count,
                      const TypeInfo& type) {
  if (count < 0) throw RunError("a count is {}.", count);
  if (count > 0 && type.type == MPI_DATATYPE_NULL) throw RunError("a datatype is null.");
  offsets_.push_back(bytes() + static_cast<std::uint64_t>(count * type.size));
  if (count * type.size == 0) return *this;
  std::byte* address = static_cast<std::byte*>(const_cast<void*>(base)) + displacement;
  needs_copy_ |=
      !type.is_contiguous ||
      (!blocks_.empty() &&
       address != blocks_.back().address + blocks_.back().count * blocks_.back().type.size);
  blocks_.push_back({address, count, type});
  return *this;
}

Staging Staging::temporary(std::uint64_t bytes) {
  Staging staging;
  staging.offsets_.push_back(bytes);
  staging.needs_copy_ = true;
  return staging;
}

std::byte* Staging::open(bool packs) {
  if (!needs_copy_) return blocks_.empty() ? nullptr : blocks_.front().address;
  copy_ = allocate_bytes(bytes());
  if (packs) transfer(true);
  return copy_.get();
}

void Staging::unpack() {
  if (needs_copy_) transfer(false);
}

void Staging::transfer(bool packs) {
  std::byte* packed = copy_.get();
  for (const auto& [address, count, type] : blocks_) {
    if (type.size > INT_MAX && !type.is_contiguous)
      throw RunError("one element of a datatype is past MPI_Pack's limit of 2 GiB.");
    const std::int64_t at_once = type.is_contiguous ? count : INT_MAX / type.size;
    for (std::int64_t done = 0; done < count; done += at_once) {
      const std::int64_t elements = std::min(at_once, count - done);
      const auto size = static_cast<std::size_t>(elements * type.size);
      std::byte* own = address + done * type.extent;
      int position = 0;
      environment::simulate(environment::Work::copy, size, bytes());
      if (type.is_contiguous) {
        std::memcpy(packs ? packed : own, packs ? own : packed, size);
      } else if (packs) {
        PMPI_Pack(own, static_cast<int>(elements), type.type, packed, static_cast<int>(size),
                  &position, MPI_COMM_WORLD);
      } else {
        PMPI_Unpack(packed, static_cast<int>(size), &position, own, static_cast<int>(elements),
                    type.type, MPI_COMM_WORLD);
      }
      packed += size;
    }
  }
}

}  // namespace collsim::mpi
