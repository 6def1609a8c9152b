#include "io/http/grpc.h"

#include <curl/curl.h>

#include "base/error.h"
#include "base/text.h"

namespace io {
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
  return text ? Printable(text.get()) : "";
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
  if (reply.status == 0) FailUnavailable("{}", reply.failure);
  const std::string status = Trailer(reply, "grpc-status");
  if (status.empty()) FailUnavailable("the reply (HTTP {}) has no gRPC status", reply.status);
  if (status != "0")
    FailUnavailable("gRPC status {}: {}", Excerpt(status), Excerpt(Trailer(reply, "grpc-message"), 200));
  const std::string_view body = reply.body;
  if (body.size() < kHeaderBytes || !body.starts_with(FrameHeader(body.size() - kHeaderBytes))) {
    Fail("the reply is not one uncompressed gRPC message");
  }
  return body.substr(kHeaderBytes);
}

bool HasGrpcStatus(const HttpReply& reply) { return !Trailer(reply, "grpc-status").empty(); }

bool IsUnimplemented(const HttpReply& reply) { return Trailer(reply, "grpc-status") == "12"; }

bool IsCutOff(const HttpReply& reply) {
  const std::string status = Trailer(reply, "grpc-status");
  return reply.status == 0 || status.empty() || status == "1" || status == "14";  // Cancelled, or unavailable.
}

std::vector<std::string> GrpcFrames::Add(std::string_view data, size_t max_bytes) {
  std::vector<std::string> messages;
  std::string_view rest = partial_.append(data);
  while (rest.size() >= kHeaderBytes) {
    size_t size = 0;
    for (const char byte : rest.substr(1, kHeaderBytes - 1)) size = (size << 8U) | static_cast<unsigned char>(byte);
    if (rest.front() != '\0') Fail("it sends compressed messages, which were not asked for");
    if (size > max_bytes) Fail("it sends a message that is larger than the limit of {} KiB", max_bytes >> 10U);
    if (rest.size() < kHeaderBytes + size) break;
    messages.emplace_back(rest.substr(kHeaderBytes, size));
    rest.remove_prefix(kHeaderBytes + size);
  }
  if (!messages.empty()) std::string(rest).swap(partial_);
  return messages;
}

}  // namespace io
