// What an algorithm returns, and what it awaits.
#pragma once

#include <coroutine>
#include <utility>

namespace collsim {

namespace detail {
class Runtime;
struct Action;
struct Fiber;
void continue_with(Fiber& fiber, std::coroutine_handle<> next) noexcept;
}  // namespace detail

// A coroutine that has not started. `co_await` runs it to its end.
class [[nodiscard]] Task {
 public:
  class promise_type;
  using Handle = std::coroutine_handle<promise_type>;

  // NOLINTBEGIN(readability-convert-member-functions-to-static): the language calls these
  class promise_type {
   public:
    Task get_return_object() { return Task(Handle::from_promise(*this)); }
    std::suspend_always initial_suspend() noexcept { return {}; }
    std::suspend_always final_suspend() noexcept {
      detail::continue_with(*fiber_, caller_);
      return {};
    }
    void return_void() {}
    // An exception ends the whole run, so it goes to the runtime rather than to the caller.
    void unhandled_exception() { throw; }

   private:
    friend Task;
    friend detail::Runtime;
    detail::Fiber* fiber_ = nullptr;
    std::coroutine_handle<> caller_;
  };

  [[nodiscard]] bool await_ready() const noexcept { return !handle_ || handle_.done(); }
  // The runtime resumes the callee: symmetric transfer overflows the stack under GCC at -O0.
  void await_suspend(Handle caller) const noexcept {
    handle_.promise().fiber_ = caller.promise().fiber_;
    handle_.promise().caller_ = caller;
    detail::continue_with(*caller.promise().fiber_, handle_);
  }
  void await_resume() const noexcept {}
  // NOLINTEND(readability-convert-member-functions-to-static)

  Task() = default;
  Task(Task&& other) noexcept : handle_(std::exchange(other.handle_, {})) {}
  Task& operator=(Task&& other) noexcept {
    std::swap(handle_, other.handle_);
    return *this;
  }
  ~Task() {
    if (handle_) handle_.destroy();
  }

 private:
  friend detail::Runtime;
  explicit Task(Handle handle) : handle_(handle) {}
  Handle handle_;
};

// An operation in flight, like an MPI_Request. It must be awaited before it is destroyed; until
// then its buffers are in use. An empty or already awaited Request is ready at once.
class [[nodiscard]] Request {
 public:
  Request() = default;
  Request(Request&& other) noexcept
      : runtime_(other.runtime_), action_(std::exchange(other.action_, nullptr)) {}
  Request& operator=(Request&& other) noexcept {
    const Request replaced(std::move(*this));
    runtime_ = other.runtime_;
    action_ = std::exchange(other.action_, nullptr);
    return *this;
  }
  ~Request() {
    if (action_ != nullptr) abandon();
  }

  class Awaiter {
   public:
    [[nodiscard]] bool await_ready() const noexcept;
    void await_suspend(std::coroutine_handle<> waiter) const noexcept;
    void await_resume() const;

   private:
    friend Request;
    explicit Awaiter(Request& request) : request_(&request) {}
    Request* request_;
  };
  Awaiter operator co_await() { return Awaiter(*this); }

 private:
  friend detail::Runtime;
  Request(detail::Runtime& runtime, detail::Action& action)
      : runtime_(&runtime), action_(&action) {}
  void abandon() noexcept;

  detail::Runtime* runtime_ = nullptr;
  detail::Action* action_ = nullptr;
};

}  // namespace collsim
