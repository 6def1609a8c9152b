#include "io/metrics/families.h"

#include <prometheus/text_serializer.h>

#include <algorithm>
#include <sstream>

namespace io {

using prometheus::MetricType;

void MetricFamilies::AddNumber(const std::string& name, const char* help, Labels labels, double value) {
  prometheus::ClientMetric sample{.label = std::move(labels)};
  sample.counter.value = value;
  sample.gauge.value = value;
  AddSample(name, help, name.ends_with("_total") ? MetricType::Counter : MetricType::Gauge, std::move(sample));
}

void MetricFamilies::AddHistogram(const std::string& name, const char* help, prometheus::ClientMetric sample) {
  AddSample(name, help, MetricType::Histogram, std::move(sample));
}

void MetricFamilies::AddSample(const std::string& name, const char* help, MetricType type,
                               prometheus::ClientMetric sample) {
  const std::string full_name = prefix_ + name;
  auto family = std::ranges::find(families_, full_name, &prometheus::MetricFamily::name);
  if (family == families_.end()) family = families_.insert(family, {full_name, help, type, {}});
  family->metric.push_back(std::move(sample));
}

std::string MetricFamilies::Text() const {
  std::ostringstream text;
  prometheus::TextSerializer().Serialize(text, families_);
  return text.str();
}

}  // namespace io
