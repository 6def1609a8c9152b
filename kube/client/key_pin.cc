#include "kube/client/key_pin.h"

#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/sha.h>

#include <array>
#include <memory>

#include "kube/client/base64.h"

namespace kube {

std::string KeyPinOf(std::string_view pem) {
  const std::unique_ptr<BIO, decltype(&BIO_free)> text(BIO_new_mem_buf(pem.data(), static_cast<int>(pem.size())),
                                                       BIO_free);
  const std::unique_ptr<X509, decltype(&X509_free)> certificate(
      PEM_read_bio_X509(text.get(), nullptr, nullptr, nullptr), X509_free);
  unsigned char* key = nullptr;
  const int size = certificate ? i2d_X509_PUBKEY(X509_get_X509_PUBKEY(certificate.get()), &key) : 0;
  ERR_clear_error();  // libcurl would take what is left there for its own.
  if (size <= 0) return "";
  std::array<unsigned char, SHA256_DIGEST_LENGTH> hash{};
  SHA256(key, static_cast<size_t>(size), hash.data());
  OPENSSL_free(key);
  return "sha256//" + EncodeBase64(std::string(hash.begin(), hash.end()));
}

}  // namespace kube
