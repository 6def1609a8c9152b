#pragma once

#include <prometheus/metric_family.h>

#include <string>
#include <utility>
#include <vector>

namespace io {

inline constexpr const char* kMetricsContentType = "text/plain; version=0.0.4; charset=utf-8";

// Gathers the samples of one scrape, for Prometheus.
class MetricFamilies {
 public:
  using Labels = std::vector<prometheus::ClientMetric::Label>;

  explicit MetricFamilies(std::string prefix) : prefix_(std::move(prefix)) {}

  // A name that ends in _total is a counter's.
  template <typename Number>
  void Add(const std::string& name, const char* help, Labels labels, Number value) {
    AddNumber(name, help, std::move(labels), static_cast<double>(value));
  }
  void AddHistogram(const std::string& name, const char* help, prometheus::ClientMetric sample);

  std::string Text() const;

 private:
  void AddNumber(const std::string& name, const char* help, Labels labels, double value);
  void AddSample(const std::string& name, const char* help, prometheus::MetricType type,
                 prometheus::ClientMetric sample);

  std::string prefix_;
  std::vector<prometheus::MetricFamily> families_;
};

}  // namespace io
