#include "kube/client/base64.h"

#include <openssl/evp.h>

#include <memory>
#include <vector>

#include "base/error.h"

namespace kube {
namespace {

const unsigned char* BytesOf(std::string_view text) { return reinterpret_cast<const unsigned char*>(text.data()); }

}  // namespace

std::string EncodeBase64(std::string_view bytes) {
  // Four characters for each three bytes, and for the rest, and a final zero.
  std::vector<unsigned char> text((bytes.size() / 3 * 4) + 5);
  const int size = EVP_EncodeBlock(text.data(), BytesOf(bytes), static_cast<int>(bytes.size()));
  return {text.begin(), text.begin() + size};
}

std::string DecodeBase64(std::string_view text) {
  if (text.empty()) return "";
  const std::unique_ptr<EVP_ENCODE_CTX, decltype(&EVP_ENCODE_CTX_free)> decoder(EVP_ENCODE_CTX_new(),
                                                                                EVP_ENCODE_CTX_free);
  EVP_DecodeInit(decoder.get());
  std::vector<unsigned char> bytes(text.size() + 1);
  int body = 0;
  if (EVP_DecodeUpdate(decoder.get(), bytes.data(), &body, BytesOf(text), static_cast<int>(text.size())) < 0)
    Fail("is not base64");
  int tail = 0;
  const int ending = EVP_DecodeFinal(decoder.get(), &bytes.at(static_cast<size_t>(body)), &tail);
  if (ending < 0 || body + tail == 0) Fail("is not base64");
  return {bytes.begin(), bytes.begin() + body + tail};
}

}  // namespace kube
