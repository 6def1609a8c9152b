#include "estimator/packing/ground.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <utility>

#include "estimator/judge/affinity.h"
#include "estimator/judge/filters.h"

namespace estimator {
namespace {

// All that FittingOf reads of a model.
std::string FittingKey(const NodeModel& model) {
  const Managers& managers = model.managers;
  size_t most_cpus = 0;
  for (const topology::CpuSet& cpus : managers.numa_cpus) most_cpus = std::max(most_cpus, cpus.size());
  std::string key = fmt::format("{} {} {} {:d}{:d}{:d}", TermsOf(model), static_cast<int>(managers.topology.policy),
                                most_cpus, managers.cpu_options.by_socket, model.features.pod_level_resources,
                                model.features.full_pod_level_defaulting);
  for (const DeviceResource& resource : managers.device_resources) key += resource.has_topology ? '1' : '0';
  return key;
}

struct PoolKey {
  std::optional<size_t> kind;
  size_t terms = 0;
  bool takes_pods = false;
  bool cluster_known = false;
  std::vector<kube::Taint> taints;
  StringMap labels;

  auto operator<=>(const PoolKey&) const = default;
};

}  // namespace

bool NamesNodes(const kube::Constraints& constraints) {
  if (!constraints.node_name.empty() || constraints.node_selector.contains(kube::kHostnameLabel)) return true;
  const auto names_one = [](const kube::NodeTerm& term) {
    return !term.fields.empty() || std::ranges::count(term.labels, kube::kHostnameLabel, &kube::LabelRule::key) > 0;
  };
  return constraints.required_node_terms && std::ranges::any_of(*constraints.required_node_terms, names_one);
}

void AddTopologyKeysOf(const kube::Pod& pod, std::set<std::string>& keys) {
  for (const kube::PodTerm& term : pod.anti_affinity) keys.insert(term.topology_key);
  if (!pod.constraints) return;
  for (const kube::PodTerm& term : pod.constraints->affinity) keys.insert(term.topology_key);
  for (const kube::SpreadRule& rule : pod.constraints->spread) keys.insert(rule.topology_key);
}

void AddLabelKeysOf(const kube::Pod& pod, std::set<std::string>& keys) {
  AddTopologyKeysOf(pod, keys);
  for (const auto& [key, value] : pod.constraints->node_selector) keys.insert(key);
  if (!pod.constraints->required_node_terms) return;
  for (const kube::NodeTerm& term : *pod.constraints->required_node_terms) {
    for (const kube::LabelRule& rule : term.labels) keys.insert(rule.key);
  }
}

Ground::Ground(std::vector<Site> sites, std::span<const Item> items, const NamespaceLabels* namespaces)
    : sites_(std::move(sites)), items_(items), namespaces_(namespaces), pool_of_(sites_.size()) {
  std::set<std::string> keys;
  for (const Item& item : items_) AddTopologyKeysOf(item.pod(), keys);
  for (size_t site = 0; site < sites_.size(); ++site) {
    if (sites_[site].is_kind) kinds_.push_back(site);
    for (const kube::Pod* pod : sites_[site].state.pods) AddTopologyKeysOf(*pod, keys);
  }
  keys.erase(kube::kHostnameLabel);
  wide_keys_.assign(keys.begin(), keys.end());
  FormPools();
  for (const std::string& key : wide_keys_) {
    std::map<std::string, size_t> domains;
    for (Pool& pool : pools_) {
      const StringMap& labels = sites_[pool.sites.front()].model->node().labels;
      std::optional<size_t>& domain = pool.domains.emplace_back();
      if (const auto label = labels.find(key); label != labels.end())
        domain = domains.try_emplace(label->second, domains.size()).first->second;
    }
    domain_counts_.push_back(domains.size());
  }
}

void Ground::FormPools() {
  std::set<std::string> label_keys(wide_keys_.begin(), wide_keys_.end());
  for (const Item& item : items_) AddLabelKeysOf(item.pod(), label_keys);
  label_keys.erase(kube::kHostnameLabel);
  std::map<std::string, size_t> terms;
  std::map<PoolKey, std::vector<size_t>> by_key;
  for (size_t i = 0; i < sites_.size(); ++i) {
    const NodeModel& model = *sites_[i].model;
    PoolKey key{.kind = sites_[i].is_kind ? std::optional(i) : std::nullopt,
                .terms = terms.try_emplace(FittingKey(model), terms.size()).first->second,
                .takes_pods = sites_[i].takes_pods,
                .cluster_known = model.cluster_known(),
                .taints = model.node().taints};
    for (const auto& label : model.node().labels) {
      if (label_keys.contains(label.first)) key.labels.insert(label);
    }
    by_key[std::move(key)].push_back(i);
  }
  for (auto& [key, sites] : by_key) {
    for (const size_t site : sites) pool_of_[site] = pools_.size();
    pools_.push_back({.sites = std::move(sites), .terms = key.terms});
  }
  fittings_.resize(terms.size());
}

std::optional<size_t> Ground::WideKey(const std::string& topology_key) const {
  if (topology_key == kube::kHostnameLabel) return std::nullopt;
  return static_cast<size_t>(std::ranges::lower_bound(wide_keys_, topology_key) - wide_keys_.begin());
}

const Fitting& Ground::FittingOn(size_t pool, size_t item) const {
  std::vector<std::unique_ptr<Fitting>>& by_item = fittings_[pools_[pool].terms];
  by_item.resize(items_.size());
  if (!by_item[item])
    by_item[item] = std::make_unique<Fitting>(FittingOf(*FirstSiteOf(pool).model, items_[item].workload.pod));
  return *by_item[item];
}

bool Ground::MayUse(size_t pool, size_t item) const {
  const Site& site = FirstSiteOf(pool);
  if (!site.takes_pods) return false;
  const Demand& demand = FittingOn(pool, item).demand;
  if (NamesNodes(*demand.constraints)) return true;
  const kube::Node& node = site.model->node();
  const auto keeps_off = [&](const kube::Taint& taint) {
    return taint.effect != kube::kPreferNoSchedule && !Tolerates(demand, taint);
  };
  return demand.lacking.empty() && std::ranges::none_of(node.taints, keeps_off) &&
         (!site.model->cluster_known() || SelectsNode(*demand.constraints, node));
}

}  // namespace estimator
