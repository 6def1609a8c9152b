#include "io/http/curl_request.h"

#include <algorithm>
#include <cctype>
#include <system_error>

#include "base/error.h"
#include "base/text.h"

namespace io {
namespace {

constexpr long kConnectTimeoutMs = 3000;
constexpr long kGrpcBufferBytes = 512L << 10U;
// One TLS record. Even a watch keeps such a buffer, and libcurl's default is four times the size.
constexpr long kUploadBufferBytes = 16L << 10U;

// The request keeps the text alive.
void SetPem(CURL* handle, CURLoption option, std::string& pem) {
  curl_blob blob{pem.data(), pem.size(), CURL_BLOB_NOCOPY};
  curl_easy_setopt(handle, option, &blob);
}

}  // namespace

CurlRequest::CurlRequest(HttpRequest request) : request_(std::move(request)) {
  CURL* const curl = handle();
  if (curl == nullptr) FailInternal("cannot start libcurl");
  curl_easy_setopt(curl, CURLOPT_URL, request_.url.c_str());
  curl_easy_setopt(curl, CURLOPT_CUSTOMREQUEST, request_.method.c_str());
  curl_easy_setopt(curl, CURLOPT_USERAGENT, "cnr-agent/" CNR_AGENT_VERSION);
  curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
  curl_easy_setopt(curl, CURLOPT_UPLOAD_BUFFERSIZE, kUploadBufferBytes);
  curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, detail_.data());
  curl_easy_setopt(curl, CURLOPT_HEADERFUNCTION, OnHeader);
  curl_easy_setopt(curl, CURLOPT_HEADERDATA, this);
  curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, OnBody);
  curl_easy_setopt(curl, CURLOPT_WRITEDATA, this);
  curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT_MS, kConnectTimeoutMs);
  if (!request_.on_data) curl_easy_setopt(curl, CURLOPT_TIMEOUT_MS, static_cast<long>(request_.timeout.count()));
  if (request_.compressed) curl_easy_setopt(curl, CURLOPT_ACCEPT_ENCODING, "gzip");
  if (!request_.body.empty()) {
    curl_easy_setopt(curl, CURLOPT_POSTFIELDSIZE, static_cast<long>(request_.body.size()));
    curl_easy_setopt(curl, CURLOPT_POSTFIELDS, request_.body.data());
  }
  request_.headers.emplace_back("Expect:");
  for (const std::string& header : request_.headers)
    headers_.reset(curl_slist_append(headers_.release(), header.c_str()));
  curl_easy_setopt(curl, CURLOPT_HTTPHEADER, headers_.get());
  if (request_.unix_socket.empty()) {
    SetUpTls();
    return;
  }
  curl_easy_setopt(curl, CURLOPT_UNIX_SOCKET_PATH, request_.unix_socket.c_str());
  curl_easy_setopt(curl, CURLOPT_PROXY, "");
  if (!request_.http2) return;
  curl_easy_setopt(curl, CURLOPT_HTTP_VERSION, static_cast<long>(CURL_HTTP_VERSION_2_PRIOR_KNOWLEDGE));
  curl_easy_setopt(curl, CURLOPT_BUFFERSIZE, kGrpcBufferBytes);
  // libcurl 7.88 fails on a second request over such a connection.
  curl_easy_setopt(curl, CURLOPT_FRESH_CONNECT, 1L);
  curl_easy_setopt(curl, CURLOPT_FORBID_REUSE, 1L);
}

void CurlRequest::SetUpTls() {
  CURL* const curl = handle();
  curl_easy_setopt(curl, CURLOPT_PROTOCOLS_STR, "https");
  curl_easy_setopt(curl, CURLOPT_SSLVERSION, static_cast<long>(CURL_SSLVERSION_TLSv1_2));
  // Over HTTP/2, libcurl 7.88 can hold back a large watch event until the next one arrives.
  curl_easy_setopt(curl, CURLOPT_HTTP_VERSION, static_cast<long>(CURL_HTTP_VERSION_1_1));
  // Linux gives up after nine unanswered probes, so a dead peer is noticed in under a minute.
  curl_easy_setopt(curl, CURLOPT_TCP_KEEPALIVE, 1L);
  curl_easy_setopt(curl, CURLOPT_TCP_KEEPIDLE, 25L);
  curl_easy_setopt(curl, CURLOPT_TCP_KEEPINTVL, 3L);
  if (request_.proxy) {
    curl_easy_setopt(curl, CURLOPT_PROXY, request_.proxy->c_str());
    curl_easy_setopt(curl, CURLOPT_NOPROXY, "");  // Or NO_PROXY would overrule it.
  }
  if (!request_.dial_host.empty()) {
    dial_.reset(curl_slist_append(nullptr, fmt::format("::{}:", request_.dial_host).c_str()));
    curl_easy_setopt(curl, CURLOPT_CONNECT_TO, dial_.get());
  }
  if (!request_.tls.pinned_key.empty()) {
    // The key alone decides. libcurl compares it after the handshake, and before it sends anything.
    if (curl_easy_setopt(curl, CURLOPT_PINNEDPUBLICKEY, request_.tls.pinned_key.c_str()) != CURLE_OK)
      FailInternal("libcurl cannot pin a key");
    curl_easy_setopt(curl, CURLOPT_SSL_VERIFYPEER, 0L);
    curl_easy_setopt(curl, CURLOPT_SSL_VERIFYHOST, 0L);
  }
  if (!request_.tls.authorities.empty()) {
    SetPem(curl, CURLOPT_CAINFO_BLOB, request_.tls.authorities);
    curl_easy_setopt(curl, CURLOPT_CAINFO, nullptr);
    curl_easy_setopt(curl, CURLOPT_CAPATH, nullptr);
  }
  if (!request_.tls.certificate.empty()) {
    SetPem(curl, CURLOPT_SSLCERT_BLOB, request_.tls.certificate);
    SetPem(curl, CURLOPT_SSLKEY_BLOB, request_.tls.key);
  }
}

void CurlRequest::AvoidConnectionsOlderThan(std::chrono::seconds age) const {
  curl_easy_setopt(handle(), CURLOPT_MAXLIFETIME_CONN, std::max<long>(age.count(), 1));  // 0 would be no limit.
}

long CurlRequest::Status() const {
  long status = 0;
  curl_easy_getinfo(handle(), CURLINFO_RESPONSE_CODE, &status);
  return status;
}

size_t CurlRequest::OnHeader(char* data, size_t /*one*/, size_t size, void* self) {
  auto& that = *static_cast<CurlRequest*>(self);
  that.received_ += size;
  const std::string_view line = Trim({data, size});
  if (const size_t colon = line.find(':'); colon != std::string_view::npos) {
    std::string name(line.substr(0, colon));
    std::ranges::transform(name, name.begin(), [](unsigned char c) { return std::tolower(c); });
    that.reply_.headers[name] = Trim(line.substr(colon + 1));
  } else if (line.empty() && that.request_.on_data && that.Status() == 200) {
    that.streaming_ = true;
    that.stream_has_news_ = true;
  }
  return size;
}

size_t CurlRequest::OnBody(char* data, size_t /*one*/, size_t size, void* self) {
  auto& that = *static_cast<CurlRequest*>(self);
  if (that.reply_.body.size() + size > that.request_.max_bytes) return 0;
  that.received_ += size;
  that.reply_.body.append(data, size);
  that.stream_has_news_ = that.streaming_;
  return size;
}

std::optional<std::string> CurlRequest::TakeStreamed() {
  if (!stream_has_news_) return std::nullopt;
  stream_has_news_ = false;
  return std::exchange(reply_.body, {});
}

HttpReply CurlRequest::TakeReply(CURLcode result) {
  long os_error = 0;
  curl_easy_getinfo(handle(), CURLINFO_OS_ERRNO, &os_error);
  curl_off_t body_bytes_sent = 0;
  curl_easy_getinfo(handle(), CURLINFO_SIZE_UPLOAD_T, &body_bytes_sent);
  reply_.untrusted = result == CURLE_PEER_FAILED_VERIFICATION || result == CURLE_SSL_PINNEDPUBKEYNOTMATCH;
  reply_.refused_unread = result == CURLE_HTTP2_STREAM && body_bytes_sent < std::ssize(request_.body);
  // libcurl's detailed messages mostly include a time, so they are used for certificates alone.
  if (result == CURLE_OK) {
    reply_.status = Status();
  } else if (reply_.untrusted || result == CURLE_SSL_CERTPROBLEM) {
    reply_.failure = detail_.data();
  } else if (reply_.refused_unread) {
    reply_.failure = "it refused the call at once, and its reason did not arrive";
  } else if (result == CURLE_WRITE_ERROR) {
    reply_.failure = fmt::format("the reply is larger than the limit of {} KiB", request_.max_bytes >> 10U);
  } else if (result == CURLE_COULDNT_CONNECT && os_error != 0) {
    reply_.failure = std::generic_category().message(static_cast<int>(os_error));
  } else {
    reply_.failure = curl_easy_strerror(result);
  }
  return std::move(reply_);
}

}  // namespace io
