// Opaque slices of a rank's memory. An algorithm never sees a pointer or a value.
#pragma once

#include <algorithm>
#include <cstdint>
#include <source_location>

namespace collsim {

// Every operation records its caller's line, since a suspended coroutine has no backtrace.
using Where = std::source_location;

enum class Datatype : std::uint8_t { i8, u8, i32, u32, i64, u64, f16, bf16, f32, f64 };
enum class Op : std::uint8_t { sum, prod, min, max };
enum class Memory : std::uint8_t { host, gpu };

constexpr std::uint64_t size_of(Datatype type) {
  switch (type) {
    case Datatype::i8:
    case Datatype::u8:
      return 1;
    case Datatype::f16:
    case Datatype::bf16:
      return 2;
    case Datatype::i32:
    case Datatype::u32:
    case Datatype::f32:
      return 4;
    default:
      return 8;
  }
}

class Blocks;

namespace detail {
struct BufferAccess;
[[noreturn]] void throw_bad_slice(std::uint64_t first, std::uint64_t count, std::uint64_t size,
                                  Where where);
[[noreturn]] void throw_bad_block(int first, int last, int blocks, Where where);

// An index that knows its caller's line, as operator[] cannot take a default argument.
struct BlockIndex {
  BlockIndex(int index, Where caller = Where::current()) : value(index), where(caller) {}
  int value;
  Where where;
};
}  // namespace detail

// A run of elements. Copying a Buffer copies the handle, not the data.
class Buffer {
 public:
  [[nodiscard]] std::uint64_t count() const { return count_; }
  [[nodiscard]] std::uint64_t bytes() const { return count_ * size_of(datatype_); }
  [[nodiscard]] bool empty() const { return count_ == 0; }
  [[nodiscard]] Datatype datatype() const { return datatype_; }
  [[nodiscard]] Memory memory() const { return memory_; }

  [[nodiscard]] Buffer slice(std::uint64_t first, std::uint64_t count,
                             Where where = Where::current()) const {
    if (first > count_ || count > count_ - first) {
      detail::throw_bad_slice(first, count, count_, where);
    }
    Buffer part = *this;
    part.offset_ += first;
    part.count_ = count;
    return part;
  }
  [[nodiscard]] Buffer first(std::uint64_t count, Where where = Where::current()) const {
    return slice(0, count, where);
  }
  [[nodiscard]] Blocks split(int blocks, Where where = Where::current()) const;

  // True for the same elements of the same memory: `input == output` means in place.
  bool operator==(const Buffer&) const = default;

 private:
  friend detail::BufferAccess;
  std::uint64_t offset_ = 0;
  std::uint64_t count_ = 0;
  std::uint32_t region_ = 0;
  Datatype datatype_ = Datatype::u8;
  Memory memory_ = Memory::host;
};

// A buffer cut into nearly equal blocks, the larger ones first. A block may be empty.
class Blocks {
 public:
  [[nodiscard]] int size() const { return size_; }
  [[nodiscard]] std::uint64_t largest() const { return offset(1); }

  Buffer operator[](detail::BlockIndex index) const {
    return range(index.value, index.value + 1, index.where);
  }
  // Blocks `first` up to, but not including, `last`.
  [[nodiscard]] Buffer range(int first, int last, Where where = Where::current()) const {
    if (first < 0 || first > last || last > size_) {
      detail::throw_bad_block(first, last, size_, where);
    }
    return whole_.slice(offset(first), offset(last) - offset(first), where);
  }

 private:
  friend Buffer;
  Blocks(Buffer whole, int size)
      : whole_(whole),
        smallest_(whole.count() / static_cast<std::uint64_t>(size)),
        larger_(static_cast<int>(whole.count() % static_cast<std::uint64_t>(size))),
        size_(size) {}

  [[nodiscard]] std::uint64_t offset(int block) const {
    return static_cast<std::uint64_t>(block) * smallest_ +
           static_cast<std::uint64_t>(std::min(block, larger_));
  }

  Buffer whole_;
  std::uint64_t smallest_;
  int larger_;
  int size_;
};

inline Blocks Buffer::split(int blocks, Where where) const {
  if (blocks < 1) detail::throw_bad_block(0, 1, blocks, where);
  return {*this, blocks};
}

// Marks the argument that an operation writes: `comm.copy(a, into(b))`.
struct Into {
  Buffer buffer;
};
inline Into into(const Buffer& buffer) { return {buffer}; }

}  // namespace collsim
