#include "watch/channel.hpp"

#include <fcntl.h>
#include <fmt/format.h>

#include <random>

#include "layer/wire.hpp"
#include "support/spawn.hpp"

namespace cllife::watch {

Channel::Channel() : socket_(::socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0)) {
  std::random_device random;
  for (int word = 0; word < 6; ++word) name_and_secret_ += fmt::format("{:08x}", random());
  const sockaddr_un address = wire::socket_address(name_and_secret_);
  // Where sockets are forbidden, the log still serves.
  if (bind(socket_.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0) socket_ = Descriptor();

  const std::filesystem::path temporary = std::filesystem::absolute(variable("TMPDIR", "/tmp"));
  const std::string failure = fmt::format("cannot write in {} (TMPDIR)", temporary.string());
  std::string name = temporary / "cllife-watch-XXXXXX";
  checked(mkdtemp(name.data()) != nullptr ? 0 : -1, failure.c_str());
  folder_ = name;
  log_ = Descriptor(open((folder_ / wire::log_name).c_str(), O_RDONLY | O_CREAT | O_CLOEXEC, 0600));
}

Channel::~Channel() {
  std::error_code ignored;
  std::filesystem::remove_all(folder_, ignored);
}

void Channel::read(const std::function<void(std::string_view)>& take) {
  static std::array<char, 256 << 10> chunk;
  for (ssize_t size = 0; (size = ::read(log_.get(), chunk.data(), chunk.size())) > 0;) {
    unfinished_.append(chunk.data(), static_cast<size_t>(size));
    const size_t whole = unfinished_.rfind('\n') + 1;
    take(std::string_view(unfinished_).substr(0, whole));
    unfinished_.erase(0, whole);
  }
  for (ssize_t size = 0; (size = recv(socket_.get(), chunk.data(), chunk.size(), 0)) >= 0;) {
    const std::string_view datagram(chunk.data(), static_cast<size_t>(size));
    if (datagram.starts_with(name_and_secret_)) take(datagram.substr(name_and_secret_.size()));
  }
}

}  // namespace cllife::watch
