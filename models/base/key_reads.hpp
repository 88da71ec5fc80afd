// Records which system keys a run reads, so that a key with no effect can be reported.
#pragma once

#include <atomic>
#include <cstddef>
#include <memory>
#include <utility>
#include <vector>

namespace collsim {

// A flag for each key, in memory that forked workers share with their parent.
class KeyReads {
 public:
  explicit KeyReads(std::size_t keys);
  KeyReads(const KeyReads&) = delete;
  KeyReads& operator=(const KeyReads&) = delete;
  ~KeyReads();

  // False if the read is deferred, and so does not count yet.
  bool note(std::size_t key);
  [[nodiscard]] bool was_read(std::size_t key) const { return flags_[key].load(); }

 private:
  friend class DeferredReads;

  std::size_t keys_;
  std::atomic<bool>* flags_;
  std::vector<std::size_t>* deferred_ = nullptr;
};

// The keys used to build something in advance, such as a route. They count as read only when
// `commit` says that the result was used.
class DeferredReads {
 public:
  DeferredReads() = default;
  // With null, nothing is recorded.
  explicit DeferredReads(std::shared_ptr<KeyReads> reads) : reads_(std::move(reads)) {}

  // Returns what `build` returns, and keeps the keys that it reads.
  template <class Build>
  decltype(auto) collect(const Build& build) {
    const Scope scope(*this);
    return build();
  }
  void commit() const {
    if (!keys_.empty()) [[unlikely]]
      note_all();
  }

 private:
  class Scope {
   public:
    explicit Scope(DeferredReads& owner);
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;
    ~Scope();

   private:
    DeferredReads& owner_;
    std::vector<std::size_t>* outer_ = nullptr;
  };

  void note_all() const;

  mutable std::vector<std::size_t> keys_;  // not yet counted as read
  std::shared_ptr<KeyReads> reads_;
};

// A key's value, parsed in advance. The key counts as read when operator() is first called.
template <class T>
class Tracked {
 public:
  Tracked(T value, std::shared_ptr<KeyReads> reads, std::size_t key)
      : value_(std::move(value)), key_(key), reads_(std::move(reads)) {}

  T operator()() const {
    if (reads_ != nullptr && reads_->note(key_)) [[unlikely]]
      reads_.reset();
    return value_;
  }

  // A value derived by `convert`, which tracks the same key.
  template <class Convert>
  [[nodiscard]] auto transform(const Convert& convert) const -> Tracked<decltype(convert(T{}))> {
    return {convert(value_), reads_, key_};
  }

 private:
  T value_;
  std::size_t key_;
  mutable std::shared_ptr<KeyReads> reads_;  // null once the read counts
};

}  // namespace collsim
