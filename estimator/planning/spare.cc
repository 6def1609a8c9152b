#include "estimator/planning/spare.h"

#include <algorithm>
#include <set>
#include <tuple>
#include <utility>

namespace estimator {
namespace {

// Of several nodes at once. Each single node is always tried.
constexpr int64_t kMostCombinations = 5000;
constexpr int64_t kMostPodsMoved = 300'000;
// Adding a node makes new losses possible, and can undo a spread, so the search is repeated until it adds none.
constexpr int64_t kMoreRounds = 3;

using Nodes = std::vector<size_t>;

// It stops counting past the limit.
int64_t Combinations(size_t of, size_t taken) {
  int64_t count = 1;
  for (size_t i = 0; i < std::min(taken, of - taken) && count <= kMostCombinations; ++i)
    count = count * static_cast<int64_t>(of - i) / static_cast<int64_t>(i + 1);
  return count;
}

// Each choice of `taken` of the nodes, the earliest first.
void AddCombinations(std::span<const size_t> nodes, size_t taken, std::vector<Nodes>& losses) {
  std::vector<char> chosen(nodes.size());
  std::fill_n(chosen.begin(), taken, 1);
  do {
    Nodes& loss = losses.emplace_back();
    for (size_t i = 0; i < nodes.size(); ++i) {
      if (chosen[i] != 0) loss.push_back(nodes[i]);
    }
  } while (std::ranges::prev_permutation(chosen).found);
}

class SpareSearcher {
 public:
  SpareSearcher(Packing& packing, size_t at_once, const std::vector<bool>& may_be_lost, const Progress& progress)
      : packing_(packing), board_(packing.board), at_once_(at_once), may_be_lost_(may_be_lost), progress_(progress) {
    const std::vector<size_t> order = OrderOfItems(board_, packing.manner);
    turns_.resize(order.size());
    for (size_t turn = 0; turn < order.size(); ++turn) turns_[order[turn]] = turn;
    for (size_t item = 0; item < order.size(); ++item)
      sizes_.push_back(UsualShare(board_, packing.manner, item).largest);
    board_.ForgetUnplaced();
    first_spare_ = board_.groups().size();
  }

  SpareSearch Run() && {
    for (int64_t round = 0; round < static_cast<int64_t>(at_once_) + kMoreRounds; ++round) {
      result_ = {};
      worst_load_ = -1;
      any_levelled_ = false;
      const size_t groups_before = board_.groups().size();
      const std::vector<Nodes> losses = Losses();
      for (size_t i = 0; i < losses.size(); ++i) {
        if (progress_) progress_(i, losses.size());
        Survive(losses[i]);
      }
      if (board_.groups().size() == groups_before || (at_once_ == 1 && !any_levelled_)) return std::move(result_);
    }
    result_.is_exhaustive = false;
    return std::move(result_);
  }

 private:
  double LoadOf(size_t group) const {
    double load = 0;
    for (const Placement& some : board_.groups()[group].pods)
      load += sizes_[some.item] * static_cast<double>(some.count);
    return load;
  }

  // The fullest first. Nodes of one group are alike, so it stands no more often than can be lost at once.
  Nodes NodesThatMayBeLost() const {
    std::vector<std::pair<double, size_t>> by_load;
    for (size_t id = 0; id < board_.groups().size(); ++id) {
      const NodeGroup& group = board_.groups()[id];
      if (may_be_lost_[group.site])
        by_load.insert(by_load.end(), std::min(static_cast<size_t>(group.count), at_once_), {-LoadOf(id), id});
    }
    std::ranges::sort(by_load);
    Nodes nodes;
    for (const auto& [load, id] : by_load) nodes.push_back(id);
    return nodes;
  }

  // If they are too many: all among the fullest nodes, and each other node together with the very fullest.
  std::vector<Nodes> Losses() {
    const Nodes nodes = NodesThatMayBeLost();
    std::vector<Nodes> losses;
    if (nodes.empty()) return losses;
    const size_t taken = std::min(at_once_, nodes.size());
    size_t fullest = taken;
    int64_t pods = 1;
    for (const size_t group : std::span(nodes).first(taken)) pods += std::ssize(board_.groups()[group].pods);
    const int64_t most = std::min(kMostCombinations, kMostPodsMoved / pods);
    while (taken > 1 && fullest < nodes.size() && Combinations(fullest + 1, taken) <= most) ++fullest;
    result_.is_exhaustive = taken == 1 || fullest == nodes.size();
    AddCombinations(std::span(nodes).first(fullest), taken, losses);
    for (const size_t other : std::span(nodes).subspan(fullest)) {
      Nodes& loss = losses.emplace_back(nodes.begin(), nodes.begin() + static_cast<std::ptrdiff_t>(taken) - 1);
      loss.push_back(other);
    }
    std::set<Nodes> seen;
    std::erase_if(losses, [&](const Nodes& loss) { return !seen.insert(loss).second; });
    return losses;
  }

  // One node at a time, since with it the pods may need fewer than a try without it has opened.
  void Survive(const Nodes& groups) {
    Loss loss{.groups = groups};
    for (int64_t added = 0;; ++added) {
      const std::vector<size_t> opened = Try(loss);
      if (opened.empty()) break;
      if (added == loss.pods) {
        result_.is_exhaustive = false;
        break;
      }
      board_.Open(opened.front(), 1);
    }
    Note(std::move(loss));
  }

  // Sets the loss's figures, and returns the kinds of which it took new nodes. The board stays as it is.
  std::vector<size_t> Try(Loss& loss) {
    const Board::Mark mark = board_.SetMark();
    std::vector<size_t> items;
    loss = {.groups = loss.groups};
    for (const size_t group : loss.groups) {
      for (const Placement& some : board_.Lose(group, 1)) {
        items.push_back(some.item);
        loss.pods += some.count;
      }
    }
    std::ranges::sort(items, {}, [&](size_t item) { return turns_[item]; });
    items.erase(std::ranges::unique(items).begin(), items.end());
    const std::vector<int64_t> before = NewNodesByKind();
    PlaceAll(board_, items, packing_.manner, packing_.findings);
    const std::vector<int64_t> after = NewNodesByKind();
    std::vector<size_t> opened;
    for (size_t i = 0; i < after.size(); ++i) {
      if (after[i] > before[i]) opened.push_back(board_.ground().kinds()[i]);
    }
    for (const size_t item : items) {
      if (board_.Left(item) > 0) loss.homeless[item] = board_.Left(item);
    }
    for (size_t id = first_spare_; id < mark.groups; ++id) loss.spares_used += board_.groups()[id].pods.empty() ? 0 : 1;
    any_levelled_ = any_levelled_ || board_.AnyIsLevelled();
    board_.Undo(mark);
    return opened;
  }

  std::vector<int64_t> NewNodesByKind() const {
    std::vector<int64_t> nodes;
    for (const size_t kind : board_.ground().kinds()) nodes.push_back(board_.Opened(kind));
    return nodes;
  }

  void Note(Loss loss) {
    ++result_.losses_tried;
    for (const auto& [item, pods] : loss.homeless) result_.homeless[item] = std::max(result_.homeless[item], pods);
    double load = 0;
    for (const size_t group : loss.groups) load += LoadOf(group);
    const auto badness = [](const Loss& one, double its_load) {
      return std::tuple(one.homeless.size(), one.spares_used, its_load);
    };
    if (badness(loss, load) <= badness(result_.worst, worst_load_)) return;
    result_.worst = std::move(loss);
    worst_load_ = load;
  }

  Packing& packing_;
  Board& board_;
  size_t at_once_;
  const std::vector<bool>& may_be_lost_;
  const Progress& progress_;
  std::vector<size_t> turns_;  // By item, its place in the order of placing.
  std::vector<double> sizes_;  // By item.
  size_t first_spare_ = 0;     // The groups from here on are spare nodes, one in each.
  SpareSearch result_;
  double worst_load_ = -1;
  bool any_levelled_ = false;
};

}  // namespace

SpareSearch AddSpareNodes(Packing& packing, int64_t at_once, const std::vector<bool>& may_be_lost,
                          const Progress& progress) {
  return SpareSearcher(packing, static_cast<size_t>(at_once), may_be_lost, progress).Run();
}

}  // namespace estimator
