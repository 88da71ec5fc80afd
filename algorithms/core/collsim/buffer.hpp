// Opaque slices of a rank's memory. An algorithm never sees a pointer or a value.
#pragma once

#include <algorithm>
#include <cstdint>
#include <source_location>

namespace collsim {

// Every operation records its caller's line, since a suspended coroutine has no backtrace.
class Where {
 public:
  Where() = default;
  // For an algorithm read from a file. The file name must outlive the run.
  Where(const char* file, std::uint32_t line) : file_(file), line_(line) {}
  static Where current(std::source_location caller = std::source_location::current()) {
    return {caller.file_name(), caller.line()};
  }

  [[nodiscard]] const char* file_name() const { return file_; }
  [[nodiscard]] std::uint32_t line() const { return line_; }

 private:
  const char* file_ = "";
  std::uint32_t line_ = 0;
};

enum class Datatype : std::uint8_t {
  i8,
  u8,
  i32,
  u32,
  i64,
  u64,
  f16,
  bf16,
  f32,
  f64,
  f8e4m3,
  f8e5m2
};
enum class Op : std::uint8_t { sum, prod, min, max };
enum class Memory : std::uint8_t { host, gpu };

constexpr bool is_floating(Datatype type) { return type >= Datatype::f16; }

constexpr std::uint64_t size_of(Datatype type) {
  switch (type) {
    case Datatype::i8:
    case Datatype::u8:
    case Datatype::f8e4m3:
    case Datatype::f8e5m2:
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
constexpr std::uint64_t max_segments = 1 << 30;

namespace detail {
struct BufferAccess;
[[noreturn]] void throw_bad_slice(std::uint64_t first, std::uint64_t count, std::uint64_t size,
                                  Where where);
[[noreturn]] void throw_bad_block(int first, int last, int blocks, Where where);
[[noreturn]] void throw_too_many_segments(std::uint64_t segments);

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
  // Splits into nearly equal blocks, the larger ones first.
  [[nodiscard]] Blocks split(int blocks, Where where = Where::current()) const;
  // Cuts into blocks of `count` elements. Blocks past the end of the buffer are short or empty.
  [[nodiscard]] Blocks cut(int blocks, std::uint64_t count, Where where = Where::current()) const;
  // Cuts into segments of at most `bytes`. There is always at least one; 0 means no limit.
  [[nodiscard]] Blocks segments(std::uint64_t bytes) const;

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

// A buffer cut into consecutive blocks. A block may be empty.
class Blocks {
 public:
  // Block i runs from offsets[i] to offsets[i + 1]. The offsets must outlive this object.
  Blocks(Buffer whole, int size, const std::uint64_t* offsets)
      : whole_(whole), offsets_(offsets), size_(size) {}

  [[nodiscard]] int size() const { return size_; }
  [[nodiscard]] const Buffer& whole() const { return whole_; }
  // The element count of the largest block.
  [[nodiscard]] std::uint64_t largest() const {
    std::uint64_t most = offset(1);
    for (int block = 1; offsets_ != nullptr && block < size_; ++block)
      most = std::max(most, offset(block + 1) - offset(block));
    return most;
  }
  // True if no two blocks can differ by more than one element.
  [[nodiscard]] bool is_even() const {
    return offsets_ == nullptr && static_cast<std::uint64_t>(size_) * each_ <= whole_.count() + 1;
  }
  // The same block boundaries over another buffer of equal count.
  [[nodiscard]] Blocks over(const Buffer& other) const {
    Blocks blocks = *this;
    blocks.whole_ = other;
    return blocks;
  }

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
  Blocks(Buffer whole, int size, std::uint64_t each, int larger)
      : whole_(whole), each_(each), larger_(larger), size_(size) {}

  [[nodiscard]] std::uint64_t offset(int block) const {
    if (offsets_ != nullptr) return offsets_[block];
    return std::min(whole_.count(), static_cast<std::uint64_t>(block) * each_ +
                                        static_cast<std::uint64_t>(std::min(block, larger_)));
  }

  Buffer whole_;
  const std::uint64_t* offsets_ = nullptr;
  std::uint64_t each_ = 0;
  int larger_ = 0;  // blocks that have one element more
  int size_;
};

inline Blocks Buffer::split(int blocks, Where where) const {
  if (blocks < 1) detail::throw_bad_block(0, 1, blocks, where);
  const auto parts = static_cast<std::uint64_t>(blocks);
  return {*this, blocks, count_ / parts, static_cast<int>(count_ % parts)};
}

inline Blocks Buffer::cut(int blocks, std::uint64_t count, Where where) const {
  if (blocks < 1) detail::throw_bad_block(0, 1, blocks, where);
  return {*this, blocks, std::min(count, count_), 0};
}

inline Blocks Buffer::segments(std::uint64_t bytes) const {
  if (bytes == 0 || bytes >= this->bytes()) return split(1);
  const std::uint64_t each = std::max<std::uint64_t>(1, bytes / size_of(datatype_));
  const std::uint64_t blocks = (count_ + each - 1) / each;
  if (blocks > max_segments) detail::throw_too_many_segments(blocks);
  return cut(static_cast<int>(blocks), each);
}

// Marks the argument that an operation writes: `comm.copy(a, into(b))`.
struct Into {
  Buffer buffer;
};
inline Into into(const Buffer& buffer) { return {buffer}; }

}  // namespace collsim
