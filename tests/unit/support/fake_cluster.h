#pragma once

#include <fmt/core.h>

#include <stdexcept>
#include <string>
#include <string_view>

#include "base/format/json.h"
#include "base/format/yaml.h"
#include "kube/client/client.h"
#include "tests/unit/support/fakes.h"

// A client, and the API server's side of its lists and watches. Objects are given in YAML, and `plural` is such as
// "pods".
class FakeCluster {
 public:
  FakeCluster(FakeLoop& loop, FakeTransport& transport)
      : client(loop, transport, {.server = "https://api.test"}), loop_(loop), transport_(transport) {}

  // The latest request that is open and has this in its URL. Null if there is none.
  Exchange* Find(std::string_view part) {
    loop_.Advance();
    Exchange* found = nullptr;
    for (Exchange& exchange : transport_.sent) {
      if (exchange.open && exchange.request.url.find(part) != std::string::npos) found = &exchange;
    }
    return found;
  }

  Exchange& Request(std::string_view part) {
    Exchange* exchange = Find(part);
    if (exchange == nullptr) throw std::logic_error(fmt::format("nobody has asked for {}", part));
    return *exchange;
  }

  // Answers the list, and opens the watch that follows.
  void List(const std::string& plural, std::string_view items = "") {
    const Json list = ParseDocument(fmt::format("{{metadata: {{resourceVersion: '1'}}, items: [{}]}}", items));
    Request("/" + plural).Reply({.status = 200, .body = list.Dump()});
    Request("/" + plural).Stream("");
  }

  void Event(const std::string& plural, std::string_view type, std::string_view object) {
    const Json event = ParseDocument(fmt::format("{{type: {}, object: {}}}", type, object));
    Request("/" + plural).Stream(event.Dump() + "\n");
  }

  // The pod "ns/NAME", whose UID is "uid-NAME" and which the kubelet has acknowledged.
  static std::string Pod(std::string_view name, int version = 1, std::string_view phase = "Running") {
    return fmt::format(
        "{{metadata: {{namespace: ns, name: {0}, uid: uid-{0}, resourceVersion: '{1}'}},"
        " spec: {{containers: [{{name: app}}]}}, status: {{phase: {2}, startTime: '2030-01-01T00:00:00Z'}}}}",
        name, version, phase);
  }

  // The Node "worker".
  static std::string Node(std::string_view status = "") {
    return fmt::format("{{metadata: {{name: worker, resourceVersion: '1'}}, status: {{{}}}}}", status);
  }

  kube::ApiClient client;

 private:
  FakeLoop& loop_;
  FakeTransport& transport_;
};
