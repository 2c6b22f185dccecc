#pragma once

#include <filesystem>
#include <functional>
#include <string>

#include "support/descriptor.hpp"

namespace cllife::watch {

/// The folder and the socket that the watched processes write to. See layer/wire.hpp.
class Channel {
 public:
  /// Throws std::system_error.
  Channel();
  Channel(const Channel&) = delete;
  ~Channel();

  const std::filesystem::path& folder() const { return folder_; }
  const std::string& socket() const { return name_and_secret_; }

  /// Hands over the whole lines that have come since the last time.
  void read(const std::function<void(std::string_view)>& take);

 private:
  std::filesystem::path folder_;
  std::string name_and_secret_;
  Descriptor log_;
  Descriptor socket_;
  std::string unfinished_;
};

}  // namespace cllife::watch
