#include "mpi/pmpi/staging.hpp"

#include <climits>
#include <cstring>
#include <span>

#include "models/base/errors.hpp"
#include "mpi/pmpi/environment.hpp"

namespace collsim::mpi {
namespace {

int combiner_of(MPI_Datatype type) {
  int combiner = 0;
#if MPI_VERSION >= 4
  MPI_Count unused = 0;
  MPI_Count large_counts = 0;
  PMPI_Type_get_envelope_c(type, &unused, &unused, &large_counts, &unused, &combiner);
  // MPI_Type_get_contents refuses a type with large counts, so it is packed as a struct would be.
  if (large_counts > 0) return MPI_COMBINER_STRUCT;
#else
  int unused = 0;
  PMPI_Type_get_envelope(type, &unused, &unused, &unused, &combiner);
#endif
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

void convert(bool packs, std::byte* own, int count, MPI_Datatype type,
             std::span<std::byte> packed) {
  const auto bytes = static_cast<int>(packed.size());
  int position = 0;
  if ((packs ? PMPI_Pack(own, count, type, packed.data(), bytes, &position, MPI_COMM_WORLD)
             : PMPI_Unpack(packed.data(), bytes, &position, own, count, type, MPI_COMM_WORLD)) !=
      MPI_SUCCESS)
    throw RunError("the MPI library cannot pack a datatype. It may not be committed.");
}

// Not every library's MPI_Pack takes MPI_BOTTOM, so absolute addresses are made relative to
// another.
void convert_absolute(bool packs, MPI_Aint start, int count, MPI_Datatype type,
                      std::span<std::byte> packed) {
  MPI_Aint base = 0;
  PMPI_Get_address(packed.data(), &base);
  start -= base;
  MPI_Datatype relative = MPI_DATATYPE_NULL;
  PMPI_Type_create_struct(1, &count, &start, &type, &relative);
  PMPI_Type_commit(&relative);
  convert(packs, packed.data(), 1, relative, packed);
  PMPI_Type_free(&relative);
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
#ifdef SMPI_H
  if (base == MPI_BOTTOM) throw RunError("SMPI cannot pack data at MPI_BOTTOM.");
#endif
  const Block block{static_cast<std::byte*>(const_cast<void*>(base)), displacement, count, type};
  needs_copy_ |= !type.is_contiguous || base == MPI_BOTTOM;
  if (!needs_copy_ && !blocks_.empty()) {
    const Block& last = blocks_.back();
    needs_copy_ = block.address() != last.address() + last.count * last.type.size;
  }
  blocks_.push_back(block);
  return *this;
}

Staging Staging::temporary(std::uint64_t bytes) {
  Staging staging;
  staging.offsets_.push_back(bytes);
  staging.needs_copy_ = true;
  return staging;
}

std::byte* Staging::open(bool packs) {
  if (!needs_copy_) return blocks_.empty() ? nullptr : blocks_.front().address();
  copy_ = allocate_bytes(bytes());
  if (packs) transfer(true);
  return copy_.get();
}

void Staging::unpack() {
  if (needs_copy_) transfer(false);
}

void Staging::transfer(bool packs) {
  std::byte* packed = copy_.get();
  for (const auto& [base, displacement, count, type] : blocks_) {
    const bool is_plain = type.is_contiguous && base != MPI_BOTTOM;
    if (type.size > INT_MAX && !is_plain)
      throw RunError("one element of a datatype is past MPI_Pack's limit of 2 GiB.");
    const std::int64_t at_once = is_plain ? count : INT_MAX / type.size;
    for (std::int64_t done = 0; done < count; done += at_once) {
      const std::int64_t elements = std::min(at_once, count - done);
      const auto size = static_cast<std::size_t>(elements * type.size);
      const std::int64_t start = displacement + done * type.extent;
      environment::simulate(environment::Work::copy, size, bytes());
      if (is_plain) {
        std::memcpy(packs ? packed : base + start, packs ? base + start : packed, size);
      } else if (base == MPI_BOTTOM) {
        convert_absolute(packs, start, static_cast<int>(elements), type.type, {packed, size});
      } else {
        convert(packs, base + start, static_cast<int>(elements), type.type, {packed, size});
      }
      packed += size;
    }
  }
}

}  // namespace collsim::mpi
