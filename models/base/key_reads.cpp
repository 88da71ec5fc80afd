#include "models/base/key_reads.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <new>

namespace collsim {

KeyReads::KeyReads(std::size_t keys) : keys_(keys) {
  void* const memory = mmap(nullptr, keys * sizeof(*flags_), PROT_READ | PROT_WRITE,
                            MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) throw std::bad_alloc();
  flags_ = static_cast<std::atomic<bool>*>(memory);
  std::uninitialized_value_construct_n(flags_, keys);
}

KeyReads::~KeyReads() { munmap(flags_, keys_ * sizeof(*flags_)); }

bool KeyReads::note(std::size_t key) {
  if (deferred_ == nullptr) {
    flags_[key].store(true, std::memory_order_relaxed);
    return true;
  }
  if (std::ranges::count(*deferred_, key) == 0) deferred_->push_back(key);
  return false;
}

DeferredReads::Scope::Scope(DeferredReads& owner) : owner_(owner) {
  if (owner_.reads_) outer_ = std::exchange(owner_.reads_->deferred_, &owner_.keys_);
}

DeferredReads::Scope::~Scope() {
  if (owner_.reads_) owner_.reads_->deferred_ = outer_;
}

// Inside an outer `collect`, the keys are deferred again.
void DeferredReads::note_all() const {
  std::erase_if(keys_, [this](std::size_t key) { return reads_->note(key); });
}

}  // namespace collsim
