#pragma once

#include <string>
#include <string_view>

namespace kube {

// Of the first certificate in `pem`, in the form of io::Tls::pinned_key. Empty if there is none.
std::string KeyPinOf(std::string_view pem);

}  // namespace kube
