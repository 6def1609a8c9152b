#include "fleet/vacancy/vacancy_json.h"

#include <algorithm>
#include <utility>

#include "estimator/fit/fit_json.h"
#include "fleet/vacancy/holders.h"

namespace fleet {
namespace {

Json AmountsJson(const Amounts& amounts) {
  std::vector<std::pair<std::string, Json>> members;
  for (const auto& [resource, amount] : amounts)
    members.emplace_back(resource, estimator::AmountJson(resource, amount));
  return Json::Object(std::move(members));
}

Json WithStock(Json json, const Stock& stock) {
  return std::move(json).Add("allocatable", AmountsJson(stock.allocatable)).Add("free", AmountsJson(stock.free));
}

Json NumaVacancyJson(const NumaVacancy& numa) {
  Json json = WithStock(Json::Object().Add("id", Number(numa.id)), numa.stock);
  if (numa.stock.free.contains(kube::kCpu)) json.Add("freeCpus", numa.free_cpus.ToString());
  return json;
}

Json HoldingJson(const PodHolding& holding) {
  return Json::Object()
      .Add("pod", holding.pod)
      .Add("cpus", holding.cpus.ToString())
      .Add("memoryNodes", Json::ArrayOf(holding.memory_nodes, topology::Number<topology::NumaId>))
      .Add("amounts", AmountsJson(holding.amounts));
}

Json VacancyJson(const Vacancy& vacancy) {
  Json json = Json::Object().Add("node", vacancy.name);
  if (!vacancy.unknown.empty()) return json.Add("unknown", vacancy.unknown.Text());
  json.Add("policy", vacancy.policy)
      .Add("scope", vacancy.scope)
      .Add("cordoned", vacancy.cordoned)
      .Add("pinsCpus", vacancy.pins_cpus);
  const auto& largest = vacancy.largest;
  return WithStock(std::move(json), vacancy.stock)
      .Add("numaNodes", Json::ArrayOf(vacancy.numa_nodes, NumaVacancyJson))
      .Add("largestPinnedPod",
           largest ? AmountsJson({{kube::kCpu, 1000 * largest->cpus}, {kube::kMemory, largest->memory}}) : Json())
      .Add("stranded", AmountsJson(vacancy.stranded))
      .Add("caveats", CaveatTextsJson(vacancy.caveats))
      .Add("caveatCodes", CaveatCodesJson(vacancy.caveats));
}

}  // namespace

Json ToJson(const FleetVacancy& all) {
  Json nodes = Json::Array();
  for (const Vacancy& vacancy : all.nodes) {
    Json json = VacancyJson(vacancy);
    if (all.only && all.only->known()) json.Add("holders", Json::ArrayOf(HoldingsOn(*all.only->model), HoldingJson));
    nodes.Push(std::move(json));
  }
  const auto known = std::ranges::count(all.nodes, Problem(), &Vacancy::unknown);
  Json totals = Json::Object().Add("knownNodes", known).Add("unknownNodes", std::ssize(all.nodes) - known);
  return Json::Object()
      .Add("nodes", std::move(nodes))
      .Add("totals", WithStock(std::move(totals), all.stock).Add("stranded", AmountsJson(all.stranded)))
      .Add("notes", Json::ArrayOf(all.notes));
}

}  // namespace fleet
