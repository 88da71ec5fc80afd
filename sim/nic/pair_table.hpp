#pragma once

#include <array>
#include <cstdint>
#include <utility>
#include <vector>

namespace collsim::sim {

// A hash table with a record for each pair of ranks that has communicated. There can be tens of
// millions, and every message looks one up, so the hash keeps the pairs of neighbouring ranks
// adjacent.
class PairTable {
 public:
  // Each half packs a rank or node in 22 bits, and a rail in 6.
  struct Key {
    std::uint32_t first = 0;
    std::uint32_t second = 0;

    static constexpr std::uint32_t pack(int number, int rail) {
      return static_cast<std::uint32_t>(rail + 1) << 22U | static_cast<std::uint32_t>(number);
    }
    static constexpr std::size_t number_in(std::uint32_t packed) {
      return packed & ((1U << 22U) - 1);
    }
    bool operator==(const Key&) const = default;
  };
  struct Record {
    Key key;
    std::array<std::uint16_t, 2> slots{};  // its index in the context cache of each end's NIC
    std::uint32_t messages : 31 = 0;
    std::uint32_t is_promoted : 1 = 0;
  };

  // Returns the record, and true if it is new. The reference lasts until the next call.
  std::pair<Record&, bool> find_or_add(Key key) {
    Record* record = &probe(key);
    if (record->key == key) return {*record, false};
    if (++size_ > records_.size() / 4 * 3) {
      for (const Record& old : std::exchange(records_, std::vector<Record>(2 * records_.size()))) {
        if (old.key != Key{}) probe(old.key) = old;
      }
      record = &probe(key);
    }
    record->key = key;
    return {*record, true};
  }

  [[nodiscard]] std::vector<Record*> all() {
    std::vector<Record*> found;
    found.reserve(size_);
    for (Record& record : records_) {
      if (record.key != Key{}) found.push_back(&record);
    }
    return found;
  }

 private:
  Record& probe(Key key) {
    constexpr std::uint32_t run = 16;
    const std::uint64_t mixed =
        (std::uint64_t{key.second - key.first} << 32U | key.first / run) * 0x9e3779b97f4a7c15U;
    const std::uint64_t start = (mixed ^ mixed >> 29U) * 0xbf58476d1ce4e5b9U >> 28U;
    // Any odd step visits every bucket, and `run + 1` keeps the keys of a run adjacent.
    for (std::size_t at = start + key.first % run;; at += run + 1) {
      Record& record = records_[at & (records_.size() - 1)];
      if (record.key == key || record.key == Key{}) return record;
    }
  }

  std::vector<Record> records_ = std::vector<Record>(64);
  std::size_t size_ = 0;
};

// A compact set of pairs. One record has a bit for each of the 16 pairs (a + i, b + i), i < 16.
class PairSet {
 public:
  // True if the pair is new.
  bool insert(PairTable::Key key) {
    const std::uint32_t place = key.first % 16;
    std::uint16_t& bits = runs_.find_or_add({key.first - place, key.second - place}).first.slots[0];
    const bool is_new = (bits & 1U << place) == 0;
    bits |= static_cast<std::uint16_t>(1U << place);
    return is_new;
  }

 private:
  PairTable runs_;
};

}  // namespace collsim::sim
