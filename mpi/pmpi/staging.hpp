#pragma once

#include <mpi.h>

#include <cstdint>
#include <memory>
#include <vector>

namespace collsim::mpi {

// NOLINTBEGIN(modernize-avoid-c-arrays): a vector would clear the memory
using OwnedBytes = std::unique_ptr<std::byte[]>;
inline OwnedBytes allocate_bytes(std::uint64_t bytes) {
  return std::make_unique_for_overwrite<std::byte[]>(bytes);
}
// NOLINTEND(modernize-avoid-c-arrays)

struct TypeInfo {
  explicit TypeInfo(MPI_Datatype datatype);

  MPI_Datatype type;
  std::int64_t size = 0;
  std::int64_t extent = 0;
  bool is_predefined = false;
  bool is_contiguous = false;  // its bytes lie in memory as they would in a message
};

// A buffer argument of a collective, as the consecutive bytes that an algorithm needs. These are
// the program's own bytes if they lie so, and otherwise a packed copy. So ranks may describe the
// same data with different datatypes.
class Staging {
 public:
  // Appends a block: `count` elements, `displacement` bytes from `base`.
  Staging& add(const void* base, std::int64_t displacement, std::int64_t count,
               const TypeInfo& type);
  // Bytes that the program does not see.
  static Staging temporary(std::uint64_t bytes);
  // For the input of a call in place, which the output will overwrite.
  Staging& as_copy() {
    needs_copy_ = true;
    return *this;
  }

  [[nodiscard]] std::uint64_t bytes() const { return offsets_.back(); }
  [[nodiscard]] const std::vector<std::uint64_t>& offsets() const { return offsets_; }

  // Returns the consecutive bytes. With `packs`, they hold the program's data.
  std::byte* open(bool packs);
  // Gives the program's buffer those bytes.
  void unpack();

 private:
  struct Block {
    std::byte* base;
    std::int64_t displacement;
    std::int64_t count;
    TypeInfo type;

    [[nodiscard]] std::byte* address() const { return base + displacement; }
  };

  void transfer(bool packs);

  std::vector<Block> blocks_;  // without the empty ones
  std::vector<std::uint64_t> offsets_{0};
  bool needs_copy_ = false;
  OwnedBytes copy_;
};

}  // namespace collsim::mpi
