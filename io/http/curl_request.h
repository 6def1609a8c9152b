#pragma once

#include <curl/curl.h>

#include <array>
#include <memory>
#include <string>
#include <utility>

#include "io/http/http.h"

namespace io {

// One request as a libcurl handle. It only collects what arrives: libcurl forbids most calls inside its callbacks.
class CurlRequest {
 public:
  explicit CurlRequest(HttpRequest request);
  CurlRequest(const CurlRequest&) = delete;
  CurlRequest& operator=(const CurlRequest&) = delete;
  ~CurlRequest() = default;

  CURL* handle() const { return handle_.get(); }
  const HttpRequest& request() const { return request_; }
  size_t received() const { return received_; }

  // Call it before the request starts.
  void AvoidConnectionsOlderThan(std::chrono::seconds age) const;

  // What a stream has brought since the last call, if it has begun or brought anything.
  std::optional<std::string> TakeStreamed();
  HttpReply TakeReply(CURLcode result);

 private:
  using List = std::unique_ptr<curl_slist, decltype(&curl_slist_free_all)>;

  static size_t OnHeader(char* data, size_t /*one*/, size_t size, void* self);
  static size_t OnBody(char* data, size_t /*one*/, size_t size, void* self);
  void SetUpTls();
  long Status() const;

  HttpRequest request_;
  HttpReply reply_;
  size_t received_ = 0;
  bool streaming_ = false;
  bool stream_has_news_ = false;
  std::array<char, CURL_ERROR_SIZE> detail_{};
  List headers_{nullptr, curl_slist_free_all};
  List dial_{nullptr, curl_slist_free_all};
  std::unique_ptr<CURL, decltype(&curl_easy_cleanup)> handle_{curl_easy_init(), curl_easy_cleanup};
};

}  // namespace io
