// What is to be packed, and onto what. It does not change while packings are tried.
#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "estimator/packing/item.h"

namespace estimator {

// A node that exists, or a kind of node of which any number can be added.
struct Site {
  std::shared_ptr<const NodeModel> model;
  NodeState state;  // Before the plan.
  bool is_kind = false;
  bool takes_pods = true;  // One that does not still counts for affinity and spread.
  std::optional<double> price;
};

// Sites that the items' node selectors, tolerations and topology keys cannot tell apart, but by the hostname. Each kind
// is a pool of its own.
struct Pool {
  std::vector<size_t> sites;
  size_t terms = 0;  // Pools with the same number share their fittings.
  // By wide key, the number of its domain. Nothing if its nodes lack that label.
  std::vector<std::optional<size_t>> domains;
};

class Ground {
 public:
  // The items, and `namespaces`, which may be null, must outlive this.
  Ground(std::vector<Site> sites, std::span<const Item> items, const NamespaceLabels* namespaces = nullptr);

  std::span<const Item> items() const { return items_; }
  const NamespaceLabels* namespaces() const { return namespaces_; }
  const std::vector<Site>& sites() const { return sites_; }
  const std::vector<size_t>& kinds() const { return kinds_; }
  bool has_existing_nodes() const { return sites_.size() > kinds_.size(); }
  // Those of the nodes that exist come first.
  const std::vector<Pool>& pools() const { return pools_; }
  size_t PoolOf(size_t site) const { return pool_of_[site]; }
  const Site& FirstSiteOf(size_t pool) const { return sites_[pools_[pool].sites.front()]; }

  // A wide key is a topology key other than the hostname. Gives its number, or nothing for the hostname.
  std::optional<size_t> WideKey(const std::string& topology_key) const;
  size_t WideKeyCount() const { return wide_keys_.size(); }
  size_t DomainCount(size_t wide_key) const { return domain_counts_[wide_key]; }

  const Fitting& FittingOn(size_t pool, size_t item) const;
  // False if no node of the pool would take the item's pod, whatever else were on it.
  bool MayUse(size_t pool, size_t item) const;

 private:
  void FormPools();

  std::vector<Site> sites_;
  std::span<const Item> items_;
  const NamespaceLabels* namespaces_;
  std::vector<size_t> kinds_;
  std::vector<std::string> wide_keys_;  // Sorted.
  std::vector<size_t> domain_counts_;
  std::vector<Pool> pools_;
  std::vector<size_t> pool_of_;
  mutable std::vector<std::vector<std::unique_ptr<Fitting>>> fittings_;  // By terms and item, made when first needed.
};

// Whether they choose among nodes by name or hostname, which tells those of one pool apart.
bool NamesNodes(const kube::Constraints& constraints);

// Those of the pod's required affinity, anti-affinity and spread.
void AddTopologyKeysOf(const kube::Pod& pod, std::set<std::string>& keys);
// Those, and the keys that its node selector and required node affinity look at.
void AddLabelKeysOf(const kube::Pod& pod, std::set<std::string>& keys);

}  // namespace estimator
