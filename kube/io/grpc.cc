#include "kube/io/grpc.h"

#include <curl/curl.h>

#include "topology/error.h"
#include "topology/text.h"

namespace kube {
namespace {

// A frame is a compression flag, a big-endian length and the message.
constexpr size_t kHeaderBytes = 5;

std::string FrameHeader(size_t size) {
  std::string header(1, '\0');
  for (const unsigned shift : {24U, 16U, 8U, 0U}) header += static_cast<char>((size >> shift) & 0xffU);
  return header;
}

std::string Trailer(const HttpReply& reply, const std::string& name) {
  const auto found = reply.headers.find(name);
  if (found == reply.headers.end()) return "";
  const std::unique_ptr<char, decltype(&curl_free)> text(curl_easy_unescape(nullptr, found->second.c_str(), 0, nullptr),
                                                         curl_free);
  return text ? text.get() : "";
}

}  // namespace

HttpRequest GrpcRequest(const std::string& socket, std::string_view method, std::string_view message) {
  return {.method = "POST",
          .url = fmt::format("http://localhost{}", method),
          .headers = {"content-type: application/grpc", "te: trailers"},
          .body = FrameHeader(message.size()).append(message),
          .unix_socket = socket,
          .http2 = true};
}

std::string_view GrpcMessage(const HttpReply& reply) {
  if (reply.status == 0) Fail("{}", reply.failure);
  const std::string status = Trailer(reply, "grpc-status");
  if (status.empty()) Fail("the reply (HTTP {}) has no gRPC status", reply.status);
  if (status != "0") Fail("gRPC status {}: {}", Excerpt(status), Excerpt(Trailer(reply, "grpc-message"), 200));
  const std::string_view body = reply.body;
  if (body.size() < kHeaderBytes || !body.starts_with(FrameHeader(body.size() - kHeaderBytes))) {
    Fail("the reply is not one uncompressed gRPC message");
  }
  return body.substr(kHeaderBytes);
}

}  // namespace kube
