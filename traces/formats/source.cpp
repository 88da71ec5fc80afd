#include "traces/formats/source.hpp"

#include <zlib.h>

#include <cerrno>
#include <system_error>

#include "models/base/input_hook.hpp"
#include "models/base/text.hpp"
#include "models/base/units.hpp"

namespace collsim::replay {

Source::Source(std::string path)
    : path_(std::move(path)), file_(gzopen(path_.c_str(), "rbe"), gzclose) {
  if (!file_) {
    throw InputError("cannot read {}: {}.", printable(path_),
                     std::generic_category().message(errno));
  }
  announce_input(path_);
}

// Traces have no size limit, so only this check stops a gzip bomb.
void Source::require_inflation_limit() const {
  constexpr z_off_t always_allowed = z_off_t{64} << 20;
  constexpr z_off_t max_ratio = 100;
  const z_off_t unpacked = gztell(file_.get());
  if (unpacked <= always_allowed) return;
  const z_off_t packed = gzoffset(file_.get());  // negative in a pipe
  if (packed < 0 || unpacked / max_ratio <= packed) return;
  throw InputError(
      "{} unpacks past the limit of {} times its size. If it is a real trace, gunzip it first.",
      printable(path_), max_ratio);
}

std::string_view Source::peek(std::size_t bytes) {
  if (buffer_.size() - begin_ < bytes && !is_exhausted_) {
    constexpr std::size_t block = 1 << 16;
    buffer_.erase(0, std::exchange(begin_, 0));
    const std::size_t held = buffer_.size();
    buffer_.resize(bytes + block);
    const std::size_t got = gzfread(&buffer_[held], 1, buffer_.size() - held, file_.get());
    int status = Z_OK;
    gzerror(file_.get(), &status);
    if (status != Z_OK) {
      const std::string fault =
          status == Z_BUF_ERROR ? "its gzip stream is cut off" : "its gzip stream is damaged";
      throw InputError("cannot read {}: {}.", printable(path_),
                       status == Z_ERRNO ? std::generic_category().message(errno) : fault);
    }
    is_exhausted_ = held + got < buffer_.size();
    buffer_.resize(held + got);
    require_inflation_limit();
  }
  return std::string_view(buffer_).substr(begin_, bytes);
}

std::optional<std::string_view> Source::next_line() {
  for (std::size_t wanted = 256; wanted <= longest_piece; wanted *= 2) {
    const std::string_view text = peek(wanted);
    if (text.empty()) return std::nullopt;
    const std::size_t end = text.find('\n');
    if (end == std::string_view::npos && text.size() == wanted) continue;
    if (++line_ == 0) throw InputError("{} passes the limit of 2^32 lines.", printable(path_));
    ended_in_line_ = end == std::string_view::npos;
    skip(ended_in_line_ ? text.size() : end + 1);
    return line_ == 1 ? without_byte_order_mark(text.substr(0, end)) : text.substr(0, end);
  }
  throw InputError("{}:{}: the line is longer than the limit of {}.", printable(path_), line_ + 1,
                   format_size(longest_piece));
}

InputError Source::blame(const InputError& error) const {
  return InputError("{}:{}: {}{}", printable(path_), line_, error.what(),
                    ended_in_line_ ? " The file ends here, and may be cut off." : "");
}

}  // namespace collsim::replay
